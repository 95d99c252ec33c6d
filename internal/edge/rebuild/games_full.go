//go:build !lean

package rebuild

import "snaprelay/games/catalog"

var newGame = catalog.New

func keysAreIDs(name string) bool {
	game, ok := catalog.Find(name).(interface{ KeysAreIDs() bool })
	return ok && game.KeysAreIDs()
}
