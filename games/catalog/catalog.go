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

// Entry is all that a game's folder offers. Outside the browser's build it has
// further methods, such as those for its config keys, which callers find by type assertion.
type Entry interface {
	// Name is the value of game.name.
	Name() string
	// New makes the game from its settings, which travel to the player's end as JSON.
	New(settings json.RawMessage) (games.Game, error)
}

// All returns the games.
func All() []Entry {
	return []Entry{
		tessera.Entry,
		layout.Entry,
		godot3.Entry,
		godot4.Entry,
	}
}

// Find returns the game with a name, or nil.
func Find(name string) Entry {
	for _, e := range All() {
		if e.Name() == name {
			return e
		}
	}
	return nil
}

// New returns a game. The settings may come from the network, so every game checks its own.
func New(name string, settings json.RawMessage) (games.Game, error) {
	e := Find(name)
	if e == nil {
		return nil, fmt.Errorf("the game %q is not known to this version", name)
	}
	game, err := e.New(settings)
	if err != nil {
		return nil, fmt.Errorf("settings of the game %s: %w", name, err)
	}
	return game, nil
}
