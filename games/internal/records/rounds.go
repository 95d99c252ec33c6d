package records

import (
	"bytes"
	"time"

	"snaprelay/world"
)

// ClockRate is the tick rate of a game that has no ticks of its own.
const ClockRate = 1000

// roundGap is the silence that ends a round, unless the period is shorter.
const roundGap = 8 * time.Millisecond

// Rounds finds the rounds in the messages of a game that has no ticks, and times them.
//
// A host steps its physics evenly, but its messages arrive with jitter, which
// would spoil prediction. So ticks advance by whole periods.
type Rounds struct {
	began, heard time.Time
	mean         time.Duration // between rounds
	period       time.Duration // follows the mean, but only when that has really changed
	tick         uint32
	marked       bool // the last round's header differed from the one before
}

// Stamp returns the stamp for a state with some header, and starts a round if
// that is due. again says that the state's object has one in the newest round already.
func (r *Rounds) Stamp(table *world.Table, now time.Time, header []byte, again bool) *world.Stamp {
	newest, silence := table.Newest(), now.Sub(r.heard)
	r.heard = now
	// A header that changes from round to round marks them better than silence does.
	if newest != nil && !again && bytes.Equal(newest.Header, header) && (r.marked || silence < max(roundGap, r.period/3)) {
		return newest
	}
	if newest != nil {
		r.advance(now.Sub(r.began))
		r.marked = !bytes.Equal(newest.Header, header)
	}
	r.began = now
	stamp := &world.Stamp{Header: bytes.Clone(header), Tick: r.tick, Period: r.period}
	table.Advance(stamp, false)
	return stamp
}

func (r *Rounds) advance(elapsed time.Duration) {
	if r.mean == 0 {
		r.mean = min(elapsed, time.Second)
	}
	r.mean += (min(elapsed, 3*r.mean+time.Millisecond) - r.mean) / 16
	if drift := r.mean - r.period; drift.Abs() > r.period/10 || r.period == 0 {
		r.period = max(r.mean.Round(time.Millisecond), time.Millisecond)
	}
	// A late round is more likely than a lost one, until it is well into the next period.
	periods := max((elapsed+r.period/4)/r.period, 1)
	r.tick += uint32(int64(periods) * r.period.Milliseconds())
}
