package godot4

import (
	"time"

	"snaprelay/games/internal/records"
)

// clock turns one peer's network time into one that rises with each of its polls, even if that stands still or starts again.
type clock struct {
	records.Ticks
	shift uint16
}

func (c *clock) read(now time.Time, sent uint16, period time.Duration) uint16 {
	move, ahead := c.Judge(now, records.Tick{Value: uint64(sent), Bits: 16, Period: period})
	if move == records.Paused || move == records.Rewound {
		c.shift += uint16(1 - ahead)
	}
	if move >= records.Advanced {
		c.Begin(now, uint64(sent))
	}
	return sent + c.shift
}
