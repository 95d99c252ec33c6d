// Package godot3 reads the high-level multiplayer API of Godot 3. The engine does
// not say which calls are state, so the settings do, by writing them as a script would.
package godot3

import (
	"time"

	"snaprelay/games/internal/godot/calls"
)

// Settings describes one game. What it does not name passes untouched.
type Settings struct {
	// State lists the calls and properties of which only the newest matters.
	State []Rule `json:"state,omitempty"`
	// Spawn and Despawn list the calls that create and remove objects, or that name the player's own.
	Spawn   []Rule `json:"spawn,omitempty"`
	Despawn []Rule `json:"despawn,omitempty"`

	// UnitsPerMetre converts the config's distances. Zero means 1.
	UnitsPerMetre float32 `json:"units_per_metre,omitempty"`
	// Dimensions is 2 for a flat game, in which y points down. Zero means 3.
	Dimensions int `json:"dimensions,omitempty"`
	// LongestSilence is how long the client lets an object go without an update. Zero: for ever.
	LongestSilence time.Duration `json:"longest_silence,omitempty"`
	// AlwaysOrdered says that the host has always_ordered on, which a fragmented message does not show.
	AlwaysOrdered bool `json:"always_ordered,omitempty"`
}

// Rule names a method or a property, and says what its values mean. Its fields are Node, Call,
// Set, Split, Group and Layout, as the config's keys. docs/games/godot.md has the language.
type Rule = calls.Rule
