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
	// reorderWait lets a bundle that was overtaken arrive before it is reported missing.
	reorderWait = 15 * time.Millisecond
	// firstBundles are acknowledged promptly whatever they are, so that the coder soon has a history.
	firstBundles = 16
)

// acks is what a receiver has to report.
type acks struct {
	newest   uint64
	newestAt time.Duration
	gaps     []gap  // past the other end's point, oldest first
	told     uint64 // the newest that has been reported; the gaps up to it are final

	owed      bool
	due       time.Duration
	bytes     int // since the last report, of those that are worth it
	reliable  int // likewise
	toldAt    time.Duration
	timedAt   time.Duration
	trafficAt time.Duration // when entries last left
	gapUntil  time.Duration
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
	if len(a.gaps) > 0 && a.gaps[len(a.gaps)-1].last > a.told {
		a.dueBy(max(now, a.gapUntil))
	}
}

func (a *acks) miss(now time.Duration, g gap, reorders bool) {
	if a.gaps = append(a.gaps, g); reorders && a.gapUntil < now {
		a.gapUntil = now + reorderWait
	}
}

// fill takes a late bundle out of its gap, and reports false if that gap is final, or there are too many to split one.
func (a *acks) fill(number uint64) bool {
	i := slices.IndexFunc(a.gaps, func(g gap) bool { return g.first <= number && number <= g.last })
	if number <= a.told || i < 0 || len(a.gaps) >= remembered {
		return false
	}
	parts := []gap{{a.gaps[i].first, number - 1}, {number + 1, a.gaps[i].last}}
	a.gaps = slices.Replace(a.gaps, i, i+1, slices.DeleteFunc(parts, func(g gap) bool { return g.first > g.last })...)
	return true
}

// forget drops the gaps that the other end knows of.
func (a *acks) forget(point uint64) {
	a.gaps = slices.DeleteFunc(a.gaps, func(g gap) bool { return g.last <= point })
}

// report returns an acknowledgement for an end that is at some point.
func (a *acks) report(now time.Duration, point uint64) ack {
	r := ack{present: true, newest: a.newest, gaps: a.gaps, delay: now - a.newestAt}
	if len(r.gaps) > mostGaps {
		r.newest, r.gaps = r.gaps[mostGaps].first-1, r.gaps[:mostGaps]
	}
	r.long = r.newest-point >= ackReach
	r.timed = r.newest == a.newest && r.newest > a.told && (now >= a.ackDue() || a.bytes >= worthAnAck || now-a.timedAt >= codedWait)
	return r
}

func (a *acks) reported(now time.Duration, r *ack) {
	a.told, a.toldAt, a.owed, a.bytes, a.reliable = max(a.told, r.newest), now, false, 0, 0
	if r.timed {
		a.timedAt = now
	}
}
