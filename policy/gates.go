package policy

import (
	"cmp"
	"time"

	"snaprelay/world"
)

// sendClock picks the rounds that are send ticks, and counts them.
type sendClock struct {
	stamp    *world.Stamp
	cadence  world.Cadence
	ticks    uint64
	interval time.Duration
	period   time.Duration
	since    time.Duration // the newest round's start
	closed   bool
}

// open reports whether updates may be planned in the newest round.
func (c *sendClock) open(now time.Duration, newest *world.Stamp, stages Stages) bool {
	// If the host falls silent, time makes the send ticks.
	if newest != c.stamp || now-c.since > 2*c.interval {
		c.stamp, c.since, c.period = newest, now, 0
		if newest != nil {
			c.period = newest.Period
		}
		c.interval = stages.SendInterval(c.period)
		if c.closed = stages.SendRate > 0 && !stages.PacedElsewhere && !c.cadence.Take(now, seconds(1/stages.SendRate)); !c.closed {
			c.ticks++
		}
	}
	return !c.closed
}

// rateAllows applies an object's own limits on how often it is sent.
func (s *Scheduler) rateAllows(now time.Duration, o *world.Object, e *entry) bool {
	return !e.everSent || s.intervalPassed(now, o, e) && s.turnHasCome(o) && s.frequencyAllows(now, o, e)
}

func (s *Scheduler) intervalPassed(now time.Duration, o *world.Object, e *entry) bool {
	interval := o.Treatment.Interval
	if interval == 0 {
		return true
	}
	if newest := s.table.Newest(); newest != nil && newest.HasTick {
		return newest.Tick-e.sentTick >= interval
	}
	return float32((now-e.sentAt).Seconds())*s.scale.TickRate >= float32(interval)
}

// turnHasCome spreads the objects that share a divisor over its send ticks.
func (s *Scheduler) turnHasCome(o *world.Object) bool {
	divisor := s.divisor(o)
	return divisor <= 1 || (s.clock.ticks+uint64(o.Key))%uint64(divisor) == 0
}

// divisor returns the player's override, or else the larger of the object's own and its band's.
func (s *Scheduler) divisor(o *world.Object) uint32 {
	if override := s.overrides[o].Divisor; override != 0 {
		return override
	}
	divisor := o.Treatment.Divisor
	if len(s.settings.Bands) > 0 {
		distance, _ := s.bearing(o)
		for _, band := range s.settings.Bands {
			if distance > band.Beyond {
				divisor = max(divisor, band.Divisor)
			}
		}
	}
	return divisor
}

// An object with a MinFrequency slows to it over slowingTime, once nothing has been sent for idleTime.
const (
	idleTime    = 2 * time.Second
	slowingTime = 5 * time.Second
)

// waits returns the shortest and longest time between an object's updates, by its frequencies. Zero is no limit.
func (s *Scheduler) waits(o *world.Object) (shortest, longest time.Duration) {
	if frequency := cmp.Or(o.Treatment.Frequency, s.stages.Frequency); frequency > 0 {
		shortest = seconds(1 / frequency)
	}
	if least := o.Treatment.MinFrequency; least > 0 {
		return shortest, max(shortest, seconds(1/least))
	}
	return shortest, shortest
}

func (s *Scheduler) frequencyAllows(now time.Duration, o *world.Object, e *entry) bool {
	shortest, longest := s.waits(o)
	if longest == 0 {
		return true
	}
	t := s.timings.For(o)
	// An idle object is not polled, so its next turn is worked out when it wakes.
	if idle := now - e.sentAt - idleTime; idle > 0 && longest > shortest && now == e.owedSince {
		wait := shortest + time.Duration(float64(longest-shortest)*min(idle.Seconds()/slowingTime.Seconds(), 1))
		t.nextAt = now + time.Duration(s.random.Float64()*float64(wait))
	}
	if now < t.nextAt {
		return false
	}
	// The jitter keeps objects with one frequency from falling due together.
	t.nextAt = now + min(max(t.wait, shortest), longest) + time.Duration(s.random.Float64()*float64(s.clock.period))
	return true
}

// adaptFrequency aims a little under the gap that an object's updates really have.
func (s *Scheduler) adaptFrequency(now time.Duration, o *world.Object, e *entry) {
	if o.Treatment.MinFrequency > 0 && e.everSent {
		s.timings.For(o).wait = (now - e.sentAt) * 7 / 10
	}
}
