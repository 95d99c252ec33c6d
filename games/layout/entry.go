package layout

import (
	"encoding/json"

	"snaprelay/games"
	"snaprelay/games/internal/settings"
)

// Entry is the game's line in games/catalog.
var Entry entry

type entry struct{}

func (entry) Name() string { return "layout" }

// KeysAreIDs says that an object's key is its id in the game, so a player can name it.
func (entry) KeysAreIDs() bool { return true }

func (entry) New(text json.RawMessage) (games.Game, error) {
	return settings.Build(text, New)
}
