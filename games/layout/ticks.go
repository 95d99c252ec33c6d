package layout

import (
	"bytes"
	"time"

	"snaprelay/games/internal/records"
	"snaprelay/world"
)

// ticks turns a header's tick into the table's rounds. Their ticks only ever
// rise, whatever the host's does, and the client gets the host's in the header.
type ticks struct {
	host records.Ticks
	rate int64
	step int64 // the usual number of ticks between rounds
}

func (t *ticks) duration(ticks int64) time.Duration {
	return time.Duration(ticks) * time.Second / time.Duration(t.rate)
}

// stamp returns the stamp for a message's records, and starts a round if that is due.
func (t *ticks) stamp(table *world.Table, now time.Time, tick records.Tick, header []byte) *world.Stamp {
	newest := table.Newest()
	tick.Period, tick.Reach = t.duration(max(t.step, 1)), t.rate
	move, ahead := t.host.Judge(now, tick)
	if move == records.Stayed {
		return newest
	}
	stamp := &world.Stamp{Header: bytes.Clone(header), Tick: uint32(tick.Value), HasTick: true}
	if newest != nil {
		switch {
		case move == records.Late:
			stamp.Tick = newest.Tick + uint32(ahead)
			return stamp
		case ahead <= -t.rate:
			records.Restart(table)
			ahead = t.rate
		case ahead > 60*t.rate:
			ahead = t.rate
		case move != records.Advanced:
			periods := min(t.host.Age(now)+tick.Period/2, time.Second) / tick.Period
			ahead = max(t.step, 1) * max(int64(periods), 1)
		case t.step == 0:
			t.step = min(ahead, t.rate)
		default:
			t.step = min(ahead, 2*t.step) // a silence or a jump must not pass for the period
		}
		stamp.Tick, stamp.Period = newest.Tick+uint32(ahead), t.duration(t.step)
	}
	t.host.Begin(now, tick.Value)
	table.Advance(stamp, false)
	return stamp
}

// before compares stamps across the wrap of their ticks.
func before(a, b *world.Stamp) bool { return int32(a.Tick-b.Tick) < 0 }
