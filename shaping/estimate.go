package shaping

import (
	"cmp"
	"math"
	"time"

	"snaprelay/adapters"
)

// Rates are in bytes a second.
const (
	lowestRate  = 8_000
	firstRate   = 128_000
	highestRate = 16_000_000

	// trickleBytes is what the lowest rate sends in the time that a path remembers.
	trickleBytes = int(lowestRate * pathSlices * sliceTime / time.Second)
	// cruise is the share of the measured capacity at which probing starts again.
	cruise = 0.92
	// inUse is the share of the rate above which the rate is what limits the sending.
	inUse = 0.8

	// Loss without delay is weaker evidence, and is looked for all the time, so it must be further beyond radioLoss and chance.
	heavyLoss         = 0.27
	heavyChanceLosses = 6
	enoughTries       = 36

	// After a cut the rate grows by firstGain per slice, and the gain itself by gainGrowth.
	firstGain  = 0.002
	gainGrowth = 1.07
	// A limit that has been met only once may have been chance, so the gain grows faster until it is met again.
	tentativeGrowth = 1.25
	// Until a limit has been met, the rate is kept this far above the demand, so that a round leaves as it came.
	headroom       = 16
	capacityMemory = 8 * time.Second
	jitterDecay    = 0.995 // per slice
)

// estimator follows the rate that a player's link can carry without a standing queue.
type estimator struct {
	limit
	path    path
	ceiling float64
	trial   *trial // nil unless a cut awaits its verdict

	holdUntil     time.Time // when the last cut will show in the probes
	measuredAtCut float64
	undisturbed   int // slices since the last trial
	wasSilent     bool
	jitter        time.Duration // fades unless it is seen again
	lateness      time.Duration // a standing delay that went by itself; fades likewise
}

// limit is what a cut changes, and what undoing it restores.
type limit struct {
	rate      float64
	capacity  float64 // as last measured; zero if no limit has been met lately
	tentative bool
	gain      float64
	cutAt     time.Time
}

// newEstimator starts at the configured rate, if there is one, and never passes it.
func newEstimator(now time.Time, configured int) *estimator {
	return &estimator{
		path:    newPath(now),
		ceiling: cmp.Or(float64(configured), highestRate),
		limit:   limit{rate: cmp.Or(float64(configured), firstRate)},
	}
}

// observe returns the rate to send at.
func (e *estimator) observe(now time.Time, probes adapters.Probes) float64 {
	sliced := e.path.observe(now, probes)
	switch {
	case e.path.silent(now):
		// An outage says nothing about capacity. Send just enough to notice its end.
		e.wasSilent = true
		return min(e.rate, lowestRate)
	case e.wasSilent:
		e.wasSilent = false
		e.path.forget()
	case sliced:
		e.adapt(now)
		e.rate = min(max(e.rate, lowestRate), e.ceiling)
	}
	return e.rate
}

func (e *estimator) adapt(now time.Time) {
	p := &e.path
	if p.probes.Sent == 0 {
		e.grow(now) // this transport has no probes
		return
	}
	e.followJitter()
	if p.history[0].roundTrip == never {
		// Rounds or frames may be further apart than slices. Before the first answer, one doubling is risked.
		safe := p.recent(standingSlices).roundTrip-p.base < slowestFrame && e.used() < inUse
		if p.base == never {
			safe = e.rate < 1.9*firstRate
		}
		if e.trial == nil && e.capacity == 0 && safe {
			e.grow(now)
		}
		return
	}
	d, long := p.delay(e.jitter), p.recent(pathSlices)
	// What arrives of a trickle is no measure of the link, and no cut would slow it.
	trickle := long.sent-p.history[0].sent < trickleBytes && e.rate > lowestRate
	// Below what the link is known to carry, a client that has answered late before is taken to do so again.
	below := e.rate < doubtedShare*e.capacity && e.lateness > longQueue
	switch {
	case e.trial != nil:
		e.judge(now, d)
	case now.Before(e.holdUntil):
	case d.stands && (d.sure() || e.capacity > 0 && !e.tentative && !below && d.standing > e.lateness):
		if !trickle && (d.measured || d.lossy || e.capacity > 0) {
			e.beginTrial(now, d)
		}
	case long.answered+long.lost >= enoughTries && long.losesMore(heavyLoss, heavyChanceLosses):
		e.cut(now, long.perSecond(long.arrived), cruise)
		p.forget()
	case e.capacity == 0:
		e.explore(now, d, trickle)
	case d.clear || below || e.tentative || d.standing < e.lateness+e.jitter/2 || now.Sub(e.cutAt) > capacityMemory/2 && !d.stands:
		e.grow(now)
	}
}

// explore sets the rate on a link that has shown no limit, while no delay is sure to be a queue.
func (e *estimator) explore(now time.Time, d delay, trickle bool) {
	suspect, limiting := d.stands && e.path.surging(), e.used() > inUse
	switch {
	case limiting && d.newest > shortQueue+d.doubt+d.spread:
		// The rate may have doubled past the link. That is cheap to take back, and dear to keep until the queue is measured.
		e.rate = max(e.rate/2, min(e.rate, firstRate/2))
	case suspect && !limiting && !trickle:
		// The delay came with more traffic. Pacing that spreads the probes over the client's frame, so that they can tell.
		window := e.path.recent(standingSlices)
		e.rate = min(e.rate, window.perSecond(window.sent))
	case !suspect && d.standing <= longQueue+d.doubt:
		e.grow(now)
	}
}

// followJitter remembers how far the round trip falls by itself. On a full link,
// the time that one packet takes explains some of that.
func (e *estimator) followJitter() {
	e.jitter = time.Duration(float64(e.jitter) * jitterDecay)
	e.lateness = time.Duration(float64(e.lateness) * jitterDecay)
	if e.undisturbed++; e.trial != nil {
		e.undisturbed = 0
	}
	// Near a known limit, swings that frames explain must not hide a queue.
	if swing := e.path.swing(); swing > slowestFrame || swing > longQueue && (e.capacity == 0 || e.rate < 2*lowestRate) {
		e.jitter = max(e.jitter, min(2*swing, mostJitter))
	}
	if e.path.burst() > longQueue {
		return // what falls may be the queue of our own burst, such as that of a join
	}
	scatter := e.path.scatter(e.undisturbed)
	if e.capacity > 0 {
		scatter -= shortQueue + time.Duration(MaxPacketBytes/max(e.capacity, lowestRate)*float64(time.Second))
	} else if long := e.path.recent(pathSlices); long.perSecond(long.arrived) < slowRate {
		scatter -= 2 * longQueue // the link may be that slow, for all that it has shown
	}
	e.jitter = max(e.jitter, min(scatter, mostJitter))
}

func (e *estimator) cut(now time.Time, capacity, share float64) {
	e.limit = limit{rate: min(capacity, e.rate) * share, capacity: capacity, gain: firstGain, cutAt: now}
	e.measuredAtCut, e.holdUntil = capacity, now.Add(e.path.probes.Latest+2*sliceTime)
}

// used returns the share of the rate that has just been sent.
func (e *estimator) used() float64 {
	window := e.path.recent(2)
	return window.perSecond(window.sent) / e.rate
}

// grow raises the rate while it is in use: gently near a known limit, and ever faster past it.
func (e *estimator) grow(now time.Time) {
	// The fastest is to double in the time that it takes to see a queue.
	lag := 2 * sliceTime
	if e.path.base != never {
		lag += e.path.base
	}
	fastest := math.Exp2(sliceTime.Seconds()/lag.Seconds()) - 1
	if now.Sub(e.cutAt) > capacityMemory || e.gain >= fastest {
		e.capacity, e.tentative = 0, false
	}
	used := e.used()
	switch {
	case e.capacity == 0 && used > 1.0/headroom:
		e.rate *= 1 + fastest
	case e.tentative:
		e.rate *= 1 + e.gain
		e.gain *= tentativeGrowth
	case e.capacity > 0 && used > inUse:
		e.rate *= 1 + e.gain
		e.gain *= gainGrowth
	}
}
