package pipeline

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/rs/zerolog"
)

// ErrPanic is why a connection ends after Contain has logged a panic.
var ErrPanic = errors.New("a fault in the relay ended this connection")

// Contain runs one step of a player's work, and logs a panic in it instead of ending the process.
// Each step of closing has its own, since the state that caused one panic may cause the next.
func Contain(log zerolog.Logger, step func()) (panicked bool) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error().Str("panic", fmt.Sprint(cause)).Bytes("stack", debug.Stack()).Msg("recovered from a panic; please report it")
			panicked = true
		}
	}()
	step()
	return false
}
