//go:build !js

package godot4

import (
	"snaprelay/games/draft"
	"snaprelay/games/godot4/internal/drafting"
)

// Drafter is how relay inspect reads the game.
func (entry) Drafter() draft.Drafter {
	return draft.Drafter{Title: "Godot 4", Strictness: 20, FlushesEachMessage: true, NewReader: drafting.NewReader, NewSpeller: newSpeller}
}
