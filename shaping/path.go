package shaping

import (
	"time"

	"snaprelay/adapters"
)

const (
	// sliceTime is the step in which the path is observed.
	sliceTime = 50 * time.Millisecond
	// pathSlices is how many steps are remembered.
	pathSlices = 16
	// baseMemory is how long the lowest round trip is trusted, at least.
	baseMemory = 10 * time.Second
	never      = time.Duration(1<<63 - 1)
)

// slice is what happened on the path in one step.
type slice struct {
	length         time.Duration
	roundTrip      time.Duration // the lowest, or never
	gap            time.Duration // the longest between two probes
	span           time.Duration // in which the arrived bytes came, from answer to answer
	sent, arrived  int           // bytes
	answered, lost int           // probes
}

// path turns a transport's probes into recent history.
type path struct {
	history [pathSlices]slice // the newest first
	current slice
	began   time.Time

	probes     adapters.Probes
	total      int                // bytes sent
	totalAt    [256]int           // as each recent probe left
	leftAt     [256]time.Duration // and when, since start
	answeredAt time.Duration      // of the newest answer, since start
	start      time.Time
	probedAt   time.Time
	unanswered time.Time // when the first probe after the last answer left
	sentBefore uint64    // probes, at that answer

	base, nextBase time.Duration
	baseSince      time.Time
}

func newPath(now time.Time) path {
	p := path{start: now, began: now, probedAt: now, baseSince: now, base: never, nextBase: never}
	p.forget()
	return p
}

func (p *path) forget() {
	p.current = slice{roundTrip: never}
	for i := range p.history {
		p.history[i] = p.current
	}
}

// forgetLoss keeps loss that has been acted on from counting again.
func (p *path) forgetLoss() {
	for i := range p.history {
		p.history[i].lost = 0
	}
}

func (p *path) spend(bytes int) {
	p.total += bytes
	p.current.sent += bytes
}

// observe takes in the transport's counts, and reports whether a slice has been completed.
func (p *path) observe(now time.Time, probes adapters.Probes) bool {
	ring := uint64(len(p.totalAt))
	for n := max(p.probes.Sent, probes.Sent-min(probes.Sent, ring)); n < probes.Sent; n++ {
		p.totalAt[(n+1)%ring], p.leftAt[(n+1)%ring] = p.total, now.Sub(p.start)
	}
	if probes.Sent > p.probes.Sent {
		p.current.gap, p.probedAt = max(p.current.gap, now.Sub(p.probedAt)), now
	}
	if answered := int(probes.Answered - p.probes.Answered); answered > 0 {
		lost := int(probes.Lost - p.probes.Lost)
		carried := p.totalAt[(probes.Answered+probes.Lost)%ring] - p.totalAt[(p.probes.Answered+p.probes.Lost)%ring]
		p.current.arrived += max(carried, 0) * answered / (answered + lost)
		at := max(p.leftAt[(probes.Answered+probes.Lost)%ring]+probes.Latest, p.answeredAt)
		if probes.Sent-probes.Answered-probes.Lost >= ring {
			at = max(now.Sub(p.start), p.answeredAt) // the ring has lost that probe
		}
		p.current.span, p.answeredAt = p.current.span+at-p.answeredAt, at
		p.current.answered += answered
		p.current.lost += lost
		p.current.roundTrip = min(p.current.roundTrip, probes.Latest)
		p.base, p.nextBase = min(p.base, probes.Latest), min(p.nextBase, probes.Latest)
		p.unanswered, p.sentBefore = time.Time{}, probes.Sent
	} else {
		probes.Lost = p.probes.Lost // they are counted with the answer that follows
	}
	if p.unanswered.IsZero() && probes.Sent > p.sentBefore {
		p.unanswered = now
	}
	p.probes = probes

	if p.current.length = now.Sub(p.began); p.current.length < sliceTime-time.Millisecond {
		return false
	}
	copy(p.history[1:], p.history[:])
	p.history[0], p.current, p.began = p.current, slice{roundTrip: never}, now
	if now.Sub(p.baseSince) > baseMemory && p.nextBase != never {
		p.rebase(now, p.nextBase)
	}
	return true
}

func (p *path) rebase(now time.Time, base time.Duration) {
	p.base, p.nextBase, p.baseSince = base, never, now
}

// known reports whether the whole history has been observed.
func (p *path) known() bool { return p.history[pathSlices-1].length > 0 }

// surging reports whether far more is being sent than a moment ago.
func (p *path) surging() bool {
	newer, all := p.recent(pathSlices/2), p.recent(pathSlices)
	return p.known() && 2*newer.sent > 3*(all.sent-newer.sent)
}

// inFlight returns the bytes sent since the newest answered probe.
func (p *path) inFlight() int {
	return p.total - p.totalAt[(p.probes.Answered+p.probes.Lost)%uint64(len(p.totalAt))]
}

// silent reports whether the other end has stopped answering.
func (p *path) silent(now time.Time) bool {
	const enough = 4 // fewer may simply have been lost
	return p.probes.Sent-p.sentBefore >= enough && p.base != never && now.Sub(p.unanswered) > 2*p.probes.Latest+6*sliceTime
}

// recent sums the newest slices.
func (p *path) recent(slices int) slice {
	sum := slice{roundTrip: never}
	for _, s := range p.history[:slices] {
		sum.length += s.length
		sum.roundTrip = min(sum.roundTrip, s.roundTrip)
		sum.gap = max(sum.gap, s.gap)
		sum.span += s.span
		sum.sent += s.sent
		sum.arrived += s.arrived
		sum.answered += s.answered
		sum.lost += s.lost
	}
	return sum
}

// queued sums the newest slices in which every probe took longer than least.
func (p *path) queued(least time.Duration) slice {
	const most = 8 // older ones may be from before the link changed
	slices := 0
	for i, s := range p.history[:most] {
		if s.roundTrip <= least {
			break
		}
		if s.roundTrip != never {
			slices = i + 1
		}
	}
	return p.recent(slices)
}

func (s slice) perSecond(bytes int) float64 {
	return float64(bytes) / max(s.length, sliceTime).Seconds()
}

// arriving returns the bytes a second that came through. A slice holds few answers, so its own length is too coarse a measure.
func (s slice) arriving() float64 {
	return float64(s.arrived) / max(min(s.span, s.length+sliceTime), sliceTime).Seconds()
}

// losesMore reports whether more probes were lost than a share of them, and a few besides.
func (s slice) losesMore(share, few float64) bool {
	return float64(s.lost) > few+share*float64(s.answered+s.lost)
}
