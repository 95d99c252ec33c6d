package conf

import (
	"encoding/json"

	"snaprelay/games"
	"snaprelay/games/catalog"
)

// Build returns the game, and its settings as they travel to the player's end. For NoGame both are nil.
func (g Game) Build() (games.Game, json.RawMessage, error) {
	if g.Name == NoGame {
		return nil, nil, nil
	}
	var settings json.RawMessage
	if g.Settings != nil {
		var err error
		if settings, err = json.Marshal(g.Settings); err != nil {
			return nil, nil, err
		}
	}
	game, err := catalog.New(g.Name, settings)
	return game, settings, err
}
