// Package flow decides when a sender of reliable data may send, and when it should take something for lost.
// It has no clock: times are durations since any fixed moment.
//
// Loss alone does not slow it down, since a game's traffic seldom causes the loss that it meets.
// Loss beside a standing queue does, and so does silence.
package flow

import "time"

const (
	firstTimeout = 500 * time.Millisecond
	// leastMargin covers a receiver that answers once a frame, before the variance has shown it.
	leastMargin    = 20 * time.Millisecond
	longestBackoff = time.Second
	// standingQueue is how far the quickest recent answer must lag the quickest of all.
	standingQueue = 25 * time.Millisecond
	// A link with a short queue never shows that much. Less counts while a window that is in use loses a heavy share.
	shortQueue, heavyLoss = 3 * time.Millisecond, 0.2
	baseMemory            = 10 * time.Second

	// In datagrams: the smallest window, what a timeout may resend whatever the window, and what leaves unpaced.
	leastWindow, timeoutCredit, burst = 4, 2, 16
	// A whole window leaves within this part of the shortest round trip.
	paceDivisor = 4
)

// Flow is the state of one direction of a connection.
type Flow struct {
	datagram, ceiling int
	window, inFlight  int
	credit            int
	loss              float64 // the recent share

	smoothed, variance, latest time.Duration
	base, recent               lowest

	pacedUntil time.Duration // when all that was sent will have left, at the pace
	cutAt      time.Duration
	silences   int // timeouts since the last acknowledgement
	silentAt   time.Duration
}

// New returns a flow that sends datagrams of some size, and has at most ceiling bytes in flight.
func New(datagram, ceiling int) Flow {
	return Flow{datagram: datagram, ceiling: ceiling, window: ceiling}
}

// SetCeiling changes the most that may be in flight.
func (f *Flow) SetCeiling(bytes int) { f.ceiling, f.window = bytes, min(f.window, bytes) }

// Sample takes in the round trip of an acknowledgement.
func (f *Flow) Sample(now, roundTrip time.Duration) {
	roundTrip = max(roundTrip, time.Microsecond)
	if f.smoothed == 0 {
		f.smoothed, f.variance = roundTrip, roundTrip/2
	} else {
		f.variance += ((roundTrip - f.smoothed).Abs() - f.variance) / 4
		f.smoothed += (roundTrip - f.smoothed) / 8
	}
	f.latest = roundTrip
	f.base.note(now, roundTrip, baseMemory)
	f.recent.note(now, roundTrip, f.smoothed/2)
}

// RoundTrip returns the smoothed round trip, or zero before the first sample.
func (f *Flow) RoundTrip() time.Duration { return f.smoothed }

// Timeout returns how long to wait for an acknowledgement when no other comes.
func (f *Flow) Timeout() time.Duration {
	if f.smoothed == 0 {
		return firstTimeout
	}
	timeout := f.smoothed + max(4*f.variance, leastMargin)
	return max(timeout, min(timeout<<min(max(f.silences-1, 0), 6), longestBackoff))
}

// Patience returns how long to wait for an acknowledgement once something later has had its own.
func (f *Flow) Patience() time.Duration {
	return max(f.smoothed, f.latest) + max(f.smoothed/8, f.variance, time.Millisecond)
}

// Room reports whether the window lets anything more be sent.
func (f *Flow) Room() bool {
	if f.silences > 0 {
		return f.inFlight < min(f.window, leastWindow*f.datagram) || f.credit > 0
	}
	return f.inFlight < f.window || f.credit > 0
}

// PacedAt returns the moment from which the pace lets anything more be sent.
func (f *Flow) PacedAt() time.Duration {
	return f.pacedUntil - max(f.atPace(burst*f.datagram), 2*time.Millisecond) // timers are no finer
}

func (f *Flow) atPace(bytes int) time.Duration {
	return f.base.value() * time.Duration(bytes) / time.Duration(paceDivisor*f.window)
}

// Sent counts bytes as in flight, until Acknowledged or Lost.
func (f *Flow) Sent(now time.Duration, bytes int) {
	f.inFlight, f.credit = f.inFlight+bytes, max(f.credit-bytes, 0)
	f.pacedUntil = max(f.pacedUntil, now) + f.atPace(bytes)
}

// Acknowledged says that an acknowledgement has come, for so many of the bytes in flight.
func (f *Flow) Acknowledged(bytes int) {
	f.inFlight, f.silences, f.credit = f.inFlight-bytes, 0, 0
	f.loss -= f.loss * f.weight(bytes)
	if f.queued() {
		bytes = bytes * f.datagram / f.window
	}
	f.window = min(f.window+bytes, f.ceiling)
}

// Lost takes bytes out of flight. Unanswered says that nothing at all has been acknowledged since they were sent.
func (f *Flow) Lost(now time.Duration, bytes int, unanswered bool) {
	f.inFlight -= bytes
	f.loss += (1 - f.loss) * f.weight(bytes)
	if f.queued() && now-f.cutAt > f.smoothed {
		f.window, f.cutAt = min(max(f.window*7/10, leastWindow*f.datagram), f.ceiling), now
	}
	if unanswered && (f.silences == 0 || now-f.silentAt >= f.Timeout()) {
		f.silences, f.silentAt, f.credit = f.silences+1, now, timeoutCredit*f.datagram
	}
}

// weight makes the share of loss an average over about one full window.
func (f *Flow) weight(bytes int) float64 { return min(float64(bytes)/float64(f.ceiling), 1) }

func (f *Flow) queued() bool {
	queue := f.recent.value() - f.base.value()
	return queue > standingQueue || queue > shortQueue && f.loss > heavyLoss && f.inFlight >= f.window/2
}

// lowest is the least of the samples of the last one or two periods.
type lowest struct{ current, former, since time.Duration }

func (l *lowest) note(now, sample, period time.Duration) {
	switch {
	case l.current == 0:
		*l = lowest{sample, sample, now}
	case now-l.since > period:
		*l = lowest{sample, l.current, now}
	default:
		l.current = min(l.current, sample)
	}
}

func (l *lowest) value() time.Duration { return min(l.current, l.former) }
