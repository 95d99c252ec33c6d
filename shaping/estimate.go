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
	firstRate   = 64_000
	highestRate = 16_000_000

	// A queue counts when every probe of standingSlices has met it. That leaves out
	// the bursts of one round, and a client that answers only once a tick.
	standingSlices = 3
	longQueue      = 20 * time.Millisecond
	shortQueue     = 10 * time.Millisecond
	// trickleBytes is what the lowest rate sends in the time that a path remembers.
	trickleBytes = int(lowestRate * pathSlices * sliceTime / time.Second)
	// drainTime is how soon a cut means to empty the queue.
	drainTime = 400 * time.Millisecond
	// cruise is the share of the measured capacity at which probing starts again.
	cruise = 0.92

	// Loss without delay counts only beyond what a bad radio link shows, which
	// is 10% of round trips at 5% each way.
	heavyLoss   = 0.33
	enoughTries = 36

	// After a cut the rate grows by firstGain per slice, and the gain itself by gainGrowth.
	firstGain  = 0.002
	gainGrowth = 1.07
	// Until a limit has been met, the rate is kept this far above the demand, ready for a burst.
	headroom       = 8
	capacityMemory = 8 * time.Second
	// A delay that mostFutileCuts have not shortened is no queue of ours, but a
	// longer route or a busy client. It is then allowed for, less and less as time passes.
	mostFutileCuts = 3
	episodeGap     = 700 * time.Millisecond // between cuts that count together
	allowanceDecay = 0.997                  // per slice
)

// estimator follows the rate that a player's link can carry without a standing queue.
type estimator struct {
	path    path
	ceiling float64
	rate    float64

	capacity      float64 // as last measured; zero if no limit has been met lately
	cutAt         time.Time
	holdUntil     time.Time // when the last cut will show in the probes
	gain          float64
	draining      bool
	wasSilent     bool
	queueAtCut    time.Duration
	longestQueue  time.Duration // since the path was last clear
	allowance     time.Duration
	futileCuts    int
	rateBefore    float64 // the first of those
	firstCapacity float64 // as measured at it
}

// newEstimator starts at the configured rate, if there is one, and never passes it.
func newEstimator(now time.Time, configured int) *estimator {
	return &estimator{
		path:    newPath(now),
		ceiling: cmp.Or(float64(configured), highestRate),
		rate:    cmp.Or(float64(configured), firstRate),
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
	e.allowance = time.Duration(float64(e.allowance) * allowanceDecay)
	base := min(p.base, never/2) + e.allowance
	newest, standing, long := p.history[0], p.recent(standingSlices), p.recent(len(p.history))
	queued := p.queued(base + shortQueue)
	if e.draining && queued.length >= standingSlices*sliceTime && newest.roundTrip != never {
		e.capacity = queued.perSecond(queued.arrived) // the longer the queue has stood, the better the measure
		e.rate = min(e.rate, cruise*e.capacity)
	}
	switch {
	case e.wasMistaken(now, newest.roundTrip-base):
		e.rate, e.capacity, e.draining, e.futileCuts = e.rateBefore, 0, false, 0
	case newest.roundTrip == never || now.Before(e.holdUntil):
	case standing.roundTrip-base > longQueue && standing.answered >= standingSlices-1:
		// What arrives of a trickle is no measure of the link, and no cut would slow it.
		if long.sent-newest.sent >= trickleBytes || e.rate <= lowestRate {
			e.relieveQueue(now, newest.roundTrip-base, queued)
		}
	case long.answered+long.lost >= enoughTries && long.loss() > heavyLoss:
		e.cut(now, long.perSecond(long.arrived), cruise)
		p.forget()
	case p.recent(2).roundTrip-base < shortQueue:
		if e.queueAtCut = 0; now.Sub(e.cutAt) > episodeGap {
			e.longestQueue, e.futileCuts = 0, 0
		}
		if e.draining {
			e.rate, e.draining = max(e.rate, cruise*e.capacity), false
		}
		e.grow(now)
	}
}

// wasMistaken reports whether a queue has gone before the cut could have acted,
// although as much was sent as the link seemed to carry. That was a stall at one end.
func (e *estimator) wasMistaken(now time.Time, queue time.Duration) bool {
	if !e.draining || e.futileCuts != 1 || now.After(e.holdUntil) || queue >= shortQueue {
		return false
	}
	sending := e.path.recent(min(2+int(e.path.base/sliceTime), len(e.path.history)))
	return sending.perSecond(sending.sent) > 0.65*e.capacity && sending.lost == 0
}

func (e *estimator) relieveQueue(now time.Time, queue time.Duration, window slice) {
	if e.futileCuts == 0 || window.loss() > heavyLoss/2 {
		e.futileCuts, e.rateBefore = 0, e.rate
	}
	growing := queue > 2*e.longestQueue
	e.longestQueue = max(e.longestQueue, queue)
	switch {
	case queue < e.queueAtCut-shortQueue:
		e.queueAtCut = queue + shortQueue/2 // it is draining
		return
	case e.futileCuts >= mostFutileCuts && !growing && (e.rate < 0.7*e.firstCapacity || e.rate <= lowestRate):
		e.allowance += e.longestQueue
		e.rate, e.capacity, e.draining, e.futileCuts, e.longestQueue = e.rateBefore, 0, false, 0, 0
		return
	}
	e.queueAtCut = queue
	if e.futileCuts++; e.futileCuts == 1 {
		e.firstCapacity = window.perSecond(window.arrived)
	}
	// While a queue stands, the link is busy, so what arrives is what it can carry.
	e.cut(now, window.perSecond(window.arrived), min(max(1-queue.Seconds()/drainTime.Seconds(), 0.7), cruise))
}

func (e *estimator) cut(now time.Time, capacity, share float64) {
	e.capacity, e.rate = capacity, min(capacity, e.rate)*share
	e.cutAt, e.holdUntil = now, now.Add(e.path.probes.Latest+2*sliceTime)
	e.gain, e.draining = firstGain, true
}

// grow raises the rate while it is in use: gently near a known limit, and ever faster past it.
func (e *estimator) grow(now time.Time) {
	// The fastest is to double in the time that it takes to see a queue.
	lag := 2 * sliceTime
	if e.path.base != never {
		lag += 2 * e.path.base
	}
	fastest := math.Exp2(sliceTime.Seconds()/lag.Seconds()) - 1
	if now.Sub(e.cutAt) > capacityMemory || e.gain >= fastest {
		e.capacity = 0
	}
	window := e.path.recent(2)
	used := window.perSecond(window.sent) / e.rate
	switch {
	case e.capacity == 0 && used > 1.0/headroom:
		e.rate *= 1 + fastest
	case e.capacity > 0 && used > 0.8:
		e.rate *= 1 + e.gain
		e.gain *= gainGrowth
	}
}
