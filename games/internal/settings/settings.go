// Package settings reads a game's settings as they travel to the player's end.
package settings

import (
	"encoding/json"

	"snaprelay/games"
)

// Build makes a game from its settings in JSON. No text stands for the zero settings.
func Build[Settings any, Game games.Game](text json.RawMessage, build func(Settings) (Game, error)) (games.Game, error) {
	var s Settings
	if len(text) > 0 {
		if err := json.Unmarshal(text, &s); err != nil {
			return nil, err
		}
	}
	game, err := build(s)
	if err != nil {
		return nil, err
	}
	return game, nil
}
