package tessera

import (
	"encoding/json"

	"snaprelay/games"
	"snaprelay/games/internal/settings"
)

// Entry is the game's line in games/catalog.
var Entry entry

type entry struct{}

func (entry) Name() string { return "tessera" }

func (entry) New(text json.RawMessage) (games.Game, error) {
	return settings.Build(text, func(g Game) (Game, error) { return g, nil })
}
