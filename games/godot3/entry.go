package godot3

import (
	"encoding/json"

	"snaprelay/games"
	"snaprelay/games/internal/settings"
)

// Entry is the game's line in games/catalog.
var Entry entry

type entry struct{}

func (entry) Name() string { return "godot3" }

func (entry) New(text json.RawMessage) (games.Game, error) {
	return settings.Build(text, New)
}
