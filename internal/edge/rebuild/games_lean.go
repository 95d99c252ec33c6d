//go:build lean

package rebuild

import (
	"fmt"

	"snaprelay/games"
	"snaprelay/games/tessera"
	"snaprelay/internal/edge/plainjson"
)

// newGame knows the one game that needs rebuilding between ends that both have packets of motion.
func newGame(name string, settings []byte) (games.Game, error) {
	if name != tessera.Entry.Name() {
		return nil, ErrGameLeftOut
	}
	var game tessera.Game
	if len(settings) > 0 {
		if err := plainjson.Unmarshal(settings, &game); err != nil {
			return nil, fmt.Errorf("settings of the game %s: %w", name, err)
		}
	}
	return game, nil
}

func keysAreIDs(name string) bool { return name == tessera.Entry.Name() || name == "layout" }
