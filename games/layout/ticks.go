package layout

import (
	"bytes"
	"time"

	"snaprelay/world"
)

// ticks turns a header's tick, which may be narrow, wrap or start again, into the table's rounds.
type ticks struct {
	rate int64
	last uint64 // as written in the newest round's header
	step int64  // the usual number of ticks between rounds
}

// stamp returns the stamp for a message's records, and starts a round unless the tick is an old one.
func (t *ticks) stamp(table *world.Table, tick *cell, header []byte) *world.Stamp {
	newest := table.Newest()
	spare := 64 - tick.typ.bits()
	ahead := int64(tick.value-t.last) << spare >> spare
	if newest != nil && ahead == 0 {
		return newest
	}
	stamp := &world.Stamp{Header: bytes.Clone(header), Tick: uint32(tick.value), HasTick: true}
	if newest != nil {
		switch {
		case ahead < 0 && ahead > -t.rate:
			stamp.Tick = newest.Tick + uint32(ahead)
			return stamp
		case ahead < 0 || ahead > 60*t.rate: // the host has started again
			ahead = t.rate
		case t.step == 0 || ahead <= 2*t.step:
			t.step = ahead
		default:
			t.step *= 2 // a pause must not pass for the period
		}
		stamp.Tick, stamp.Period = newest.Tick+uint32(ahead), time.Duration(t.step)*time.Second/time.Duration(t.rate)
	}
	t.last = tick.value
	table.Advance(stamp, false)
	return stamp
}

// before compares stamps across the wrap of their ticks.
func before(a, b *world.Stamp) bool { return int32(a.Tick-b.Tick) < 0 }
