package tessera

import (
	"time"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// laterHabits describes the later client. In each second in which its view passes the newest key of
// anything moving, it shows everything half a round later. And it counts on hearing of its Predicted bodies in every round.
var laterHabits = world.Habits{Interpolates: true, MindsGaps: true, Recheck: 100 * time.Millisecond}

// GoesAhead implements games.Usher. The client replays other players' input when the
// round's own records arrive, so a Forward that comes after them is a round late.
func (s *session) GoesAhead() bool { return s.sawForward }

// EditInput implements games.InputEditor. The host would answer a report of loss by
// sending less, though the loss was beyond the relay, which needs all the states to choose from.
func (s *session) EditInput(m *world.Message) {
	if !s.passing {
		m.Data = wire.WithoutLoss(m.Data)
	}
}
