//go:build !js

package tessera

import (
	"snaprelay/games/draft"
	"snaprelay/games/tessera/internal/drafting"
)

// Drafter is how relay inspect reads the game.
func (entry) Drafter() draft.Drafter {
	return draft.Drafter{Title: "Tessera", Strictness: 10, NewReader: drafting.NewReader, NewSpeller: drafting.NewSpeller}
}
