package pipeline

import (
	"sync"

	"github.com/rs/zerolog"

	"snaprelay/games"
)

// mostWarnings bounds what the process remembers having logged, through any number of reloads.
const mostWarnings = 4096

var warned = struct {
	sync.Mutex
	of map[string]bool
}{of: map[string]bool{}}

// logWarnings logs what a session or an outliner has found wrong with the config, unless another player's already has.
func logWarnings(log zerolog.Logger, decoder any) {
	warner, ok := decoder.(games.Warner)
	if !ok {
		return
	}
	for _, warning := range warner.Warnings() {
		warned.Lock()
		if len(warned.of) >= mostWarnings {
			clear(warned.of)
		}
		known := warned.of[warning]
		warned.of[warning] = true
		if warned.Unlock(); !known {
			log.Warn().Msg(warning)
		}
	}
}
