// Package catalog lists the games. A new one is wired in here and nowhere else.
// It needs no cgo, so the browser client has it too.
package catalog

import (
	"encoding/json"
	"fmt"

	"snaprelay/games"
	"snaprelay/games/godot3"
	"snaprelay/games/godot4"
	"snaprelay/games/layout"
	"snaprelay/games/tessera"
)

// builders make each game from its settings, which travel to the player's end as JSON.
var builders = map[string]func(settings json.RawMessage) (games.Game, error){
	"godot3":  from(godot3.New),
	"godot4":  from(godot4.New),
	"layout":  from(func(s layout.Settings) (games.Game, error) { return layout.New(s) }),
	"tessera": from(func(g tessera.Game) (games.Game, error) { return g, nil }),
}

func from[Settings any](build func(Settings) (games.Game, error)) func(json.RawMessage) (games.Game, error) {
	return func(text json.RawMessage) (games.Game, error) {
		var settings Settings
		if len(text) > 0 {
			if err := json.Unmarshal(text, &settings); err != nil {
				return nil, err
			}
		}
		return build(settings)
	}
}

// New returns a game. The settings may come from the network, so every game checks its own.
func New(name string, settings json.RawMessage) (games.Game, error) {
	build, known := builders[name]
	if !known {
		return nil, fmt.Errorf("the game %q is not known to this version", name)
	}
	game, err := build(settings)
	if err != nil {
		return nil, fmt.Errorf("settings of the game %s: %w", name, err)
	}
	return game, nil
}
