package bundle

import (
	"slices"
	"time"
)

// An acknowledgement rides on whatever leaves. On its own it costs a datagram, so it waits: only
// briefly when it frees a reliable entry or gives the coder much fresher references, and otherwise for long.
const (
	reliableWait = 40 * time.Millisecond // since the last one
	freshWait    = 25 * time.Millisecond // likewise
	codedWait    = 200 * time.Millisecond
	plainWait    = time.Second
	// worthAnAck is how many coded bytes make an acknowledgement cheap beside them, and
	// mostUnacknowledged how many with reliable entries would soon close the sender's window.
	worthAnAck, mostUnacknowledged = 256, window / 8
	// companyWait is how long one waits for traffic that has been leaving within companyTime.
	companyWait, companyTime = 20 * time.Millisecond, 40 * time.Millisecond
	// Once a path has reordered, a bundle that was overtaken gets some time to arrive before it is reported missing.
	// That is as long as one has taken, within these. Any longer, and its sender would time out.
	leastPatience, mostPatience = 15 * time.Millisecond, reliableWait
	// firstBundles are acknowledged promptly whatever they are, so that the coder soon has a history.
	firstBundles = 16
)

// acks is what a receiver has to report.
type acks struct {
	newest   uint64
	newestAt time.Duration
	gaps     []hole // past the other end's point, oldest first
	told     uint64 // the newest that has been reported; the gaps up to it are final

	owed      bool
	due       time.Duration
	bytes     int // since the last report, of those that are worth it
	reliable  int // likewise
	toldAt    time.Duration
	timedAt   time.Duration
	trafficAt time.Duration // when entries last left
	patience  time.Duration // zero until the path has reordered
	listed    []gap         // the room of the last report's
}

// hole is a gap, with when it was noticed and when the bundle before it arrived.
type hole struct {
	gap
	since, beforeAt time.Duration
}

func (a *acks) ackDue() time.Duration {
	if !a.owed {
		return Never
	}
	return a.due
}

func (a *acks) dueBy(at time.Duration) {
	if !a.owed || at < a.due {
		a.owed, a.due = true, at
	}
}

// owe notes a bundle with entries. Prompt says that its sender gains from hearing soon.
func (a *acks) owe(now time.Duration, size int, reliable, prompt bool) {
	soon := now
	if now-a.trafficAt < companyTime {
		soon += companyWait
	}
	if a.dueBy(now + plainWait); prompt {
		a.dueBy(now + codedWait)
		a.bytes += size
	}
	if a.bytes >= worthAnAck || a.newest <= firstBundles {
		a.dueBy(max(soon, a.toldAt+freshWait))
	}
	if reliable {
		a.dueBy(max(soon, a.toldAt+reliableWait))
		a.reliable += size
	}
	if a.reliable >= mostUnacknowledged {
		a.dueBy(now)
	}
	// What is missing may be reliable. A gap among bare acknowledgements is no reason for another.
	if i := slices.IndexFunc(a.gaps, func(g hole) bool { return g.last > a.told }); i >= 0 {
		a.dueBy(max(now, a.gaps[i].since+a.patience))
	}
}

// arrive notes a bundle that is the newest yet.
func (a *acks) arrive(now time.Duration, number uint64) {
	if number > a.newest+1 {
		a.gaps = append(a.gaps, hole{gap{a.newest + 1, number - 1}, now, a.newestAt})
	}
	a.newest, a.newestAt = number, now
}

func (a *acks) holeOf(number uint64) int {
	return slices.IndexFunc(a.gaps, func(g hole) bool { return g.first <= number && number <= g.last })
}

// overtaken notes how late a bundle is.
func (a *acks) overtaken(now time.Duration, number uint64) {
	late := mostPatience
	if i := a.holeOf(number); i >= 0 {
		late = now - a.gaps[i].since
	}
	a.patience = min(max(a.patience, late+late/4, leastPatience), mostPatience)
}

// fill takes a late bundle out of its gap, and reports false if that gap is final, or there are too many to split one.
func (a *acks) fill(now time.Duration, number uint64) bool {
	i := a.holeOf(number)
	if number <= a.told || i < 0 || len(a.gaps) >= remembered {
		return false
	}
	parts := []hole{a.gaps[i], a.gaps[i]}
	parts[0].last, parts[1].first, parts[1].beforeAt = number-1, number+1, now
	a.gaps = slices.Replace(a.gaps, i, i+1, slices.DeleteFunc(parts, func(g hole) bool { return g.first > g.last })...)
	return true
}

// forget drops the gaps that the other end knows of.
func (a *acks) forget(point uint64) {
	a.gaps = slices.DeleteFunc(a.gaps, func(g hole) bool { return g.last <= point })
}

// report returns an acknowledgement for an end that is at some point. It stops short of a gap that may yet fill.
func (a *acks) report(now time.Duration, point uint64) ack {
	r := ack{present: true, newest: a.newest, gaps: a.listed[:0], delay: now - a.newestAt}
	for _, g := range a.gaps {
		if len(r.gaps) == mostGaps || a.awaits(now, g) {
			r.newest, r.delay = g.first-1, now-g.beforeAt
			break
		}
		r.gaps = append(r.gaps, g.gap)
	}
	a.listed = r.gaps
	r.long = r.newest-point >= ackReach
	r.timed = r.newest > a.told && (now >= a.ackDue() || a.bytes >= worthAnAck || now-a.timedAt >= codedWait)
	return r
}

func (a *acks) reported(now time.Duration, r *ack) {
	owed := a.owed
	a.told, a.toldAt, a.owed, a.bytes, a.reliable = max(a.told, r.newest), now, false, 0, 0
	if r.timed {
		a.timedAt = now
	}
	if next := len(r.gaps); owed && next < len(a.gaps) && a.awaits(now, a.gaps[next]) {
		a.dueBy(a.gaps[next].since + a.patience)
	}
}

func (a *acks) awaits(now time.Duration, g hole) bool {
	return g.last > a.told && now < g.since+a.patience
}
