//go:build !js

package godot3

import (
	"snaprelay/games/draft"
	"snaprelay/games/godot3/internal/drafting"
)

// Drafter is how relay inspect reads the game.
func (entry) Drafter() draft.Drafter {
	return draft.Drafter{Title: "Godot 3", Strictness: 30, FlushesEachMessage: true, NewReader: drafting.NewReader, NewSpeller: drafting.NewSpeller}
}
