package protocol

import (
	"time"

	"snaprelay/adapters/enet/internal/wire"
)

const (
	throttleOpen = 32
	throttleStep = 7 // spreads the drops out
)

// throttle discards some unreliable messages as a stock sender would: while the round
// trip is above its recent best, or more is offered than the receiver's bandwidth.
type throttle struct {
	settings      wire.Throttle
	bandwidth     uint32
	value, limit  int64
	counter       int64
	offered       int64 // bytes since offeredSince
	offeredSince  time.Duration
	intervalSince time.Duration
	// In milliseconds: the estimate, its extremes in this interval, and those of the one before.
	present, extreme, baseline estimate
}

type estimate struct{ mean, variance int64 }

func newThrottle(now time.Duration, settings wire.Throttle, bandwidth uint32) throttle {
	return throttle{settings: settings, bandwidth: bandwidth, value: throttleOpen, limit: throttleOpen, offeredSince: now, intervalSince: now}
}

func (t *throttle) sample(now, roundTrip time.Duration) {
	sample := max(roundTrip.Milliseconds(), 1)
	if t.present.mean == 0 {
		t.present = estimate{sample, (sample + 1) / 2}
		t.extreme, t.baseline = t.present, t.present
		return
	}
	switch {
	case t.baseline.mean <= t.baseline.variance:
		t.value = throttleOpen
	case sample <= t.baseline.mean:
		t.value = min(t.value+int64(t.settings.Acceleration), throttleOpen)
	case sample > t.baseline.mean+2*t.baseline.variance:
		t.value = max(t.value-int64(t.settings.Deceleration), 0)
	}
	off := sample - t.present.mean
	t.present = estimate{t.present.mean + off/8, t.present.variance - t.present.variance/4 + max(off, -off)/4}
	t.extreme = estimate{min(t.extreme.mean, t.present.mean), max(t.extreme.variance, t.present.variance, 1)}
	if (now - t.intervalSince).Milliseconds() >= int64(t.settings.Interval) {
		t.baseline, t.extreme, t.intervalSince = t.extreme, t.present, now
	}
}

// offer counts a message of any kind against the receiver's bandwidth.
func (t *throttle) offer(now time.Duration, bytes int) {
	if elapsed := now - t.offeredSince; elapsed >= time.Second {
		t.limit = throttleOpen
		if allowed := int64(t.bandwidth) * min(elapsed, time.Minute).Milliseconds() / 1000; t.bandwidth != 0 && t.offered > allowed {
			t.limit = max(throttleOpen*allowed/t.offered, 1)
		}
		t.offered, t.offeredSince = 0, now
	}
	t.offered += int64(bytes)
}

func (t *throttle) passes() bool {
	t.counter = (t.counter + throttleStep) % throttleOpen
	return t.counter <= min(t.value, t.limit)
}

// Throttled returns the share of unreliable messages that is being discarded.
func (p *Peer) Throttled() float64 {
	if p.config.HoldThrottle || p.state != Open {
		return 0
	}
	return float64(max(throttleOpen-1-min(p.throttle.value, p.throttle.limit), 0)) / throttleOpen
}
