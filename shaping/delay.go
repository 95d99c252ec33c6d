package shaping

import (
	"slices"
	"time"
)

const (
	// A queue counts when every probe of standingSlices has met it. That leaves out the bursts of one round.
	standingSlices = 3
	longQueue      = 20 * time.Millisecond
	shortQueue     = 10 * time.Millisecond
	// slowestFrame is how late a client that reads once a frame is expected to answer.
	slowestFrame = 50 * time.Millisecond
	// Beside a delay, loss counts beyond that of a bad radio link, with a few more for chance.
	// A probe crosses the link twice, so 10% each way loses 19% of them.
	radioLoss    = 0.2
	chanceLosses = 3
	// mostJitter bounds what is put down to jitter.
	mostJitter = 80 * time.Millisecond
)

// delay is what the probes show beyond the path's base round trip.
type delay struct {
	newest, standing      time.Duration
	doubt                 time.Duration // how much of it late answers or jitter could explain
	spread                time.Duration // how far jitter may take a single answer beyond that
	climbing              bool          // from slice to slice, and faster than a frame drifts
	stands, clear, rising bool
	lossy                 bool    // it comes with the loss of a full buffer
	arriving              float64 // bytes a second, while it has lasted
	measured              bool    // that is long enough to tell
}

// sure reports whether late answers cannot explain the delay. On a steady path one answer may show that.
func (d delay) sure() bool {
	return d.lossy || d.stands && d.climbing || d.standing > longQueue+d.doubt || d.stands && d.newest > shortQueue+d.doubt+d.spread
}

// delay needs an answer in the newest slice.
func (p *path) delay(jitter time.Duration) delay {
	base := p.base + jitter/2
	// A client answers all that has arrived, so its newest answer is late by less than the gap between probes.
	// The gaps that count are those from when the answered probes left.
	asked := p.recent(min(standingSlices+1+int(p.probes.Latest/sliceTime), pathSlices))
	doubt := min(asked.gap, slowestFrame) + jitter/2
	newest, standing := p.history[0].roundTrip-base, p.recent(standingSlices)
	queued := p.queued(base + max(shortQueue, min(newest/2, doubt)))
	h, step := &p.history, shortQueue/2+jitter/2
	climbing := h[1].roundTrip != never && h[0].roundTrip-h[1].roundTrip > step && h[1].roundTrip-h[2].roundTrip > step
	if climbing {
		queued = p.queued(base + shortQueue)
	}
	return delay{
		climbing: climbing,
		newest:   newest,
		standing: standing.roundTrip - base,
		doubt:    doubt,
		spread:   2 * jitter,
		rising:   climbing || p.history[0].roundTrip-queued.roundTrip > doubt,
		stands:   standing.roundTrip-base > longQueue && standing.answered >= standingSlices-1,
		clear:    p.recent(2).roundTrip-base < shortQueue,
		lossy:    queued.losesMore(radioLoss, chanceLosses),
		arriving: queued.arriving(),
		measured: queued.length >= standingSlices*(sliceTime-time.Millisecond),
	}
}

// scatter returns the round trip's largest recent fall from one slice to the next. A queue that builds up shows none.
func (p *path) scatter(newest int) (fall time.Duration) {
	later := never
	for _, s := range p.history[:min(newest, pathSlices/2)] {
		if s.roundTrip != never {
			fall, later = max(fall, s.roundTrip-later), s.roundTrip
		}
	}
	return fall
}

// swing returns how far the round trip has fallen at least three separate times of late. A queue that drains falls once.
func (p *path) swing() time.Duration {
	var falls [pathSlices]time.Duration
	n, later := 0, never
	for _, s := range p.history {
		switch {
		case s.roundTrip == never:
			continue
		case s.roundTrip > later:
			falls[n] += s.roundTrip - later
		case falls[n] > 0:
			n++
		}
		later = s.roundTrip
	}
	slices.Sort(falls[:])
	return falls[pathSlices-3]
}

// burst returns the longest queue that recent sending would have left on a link that carries twice what is usually sent.
func (p *path) burst() time.Duration {
	all, newest := p.recent(pathSlices), p.recent(standingSlices)
	rate := max(2*min(all.perSecond(all.sent), newest.perSecond(newest.sent)), lowestRate)
	var queued, most float64
	for _, s := range slices.Backward(p.history[:]) {
		queued = max(queued+float64(s.sent)-rate*max(s.length, sliceTime).Seconds(), 0)
		most = max(most, queued)
	}
	return time.Duration(most / rate * float64(time.Second))
}
