package policy

import (
	"time"

	"snaprelay/world"
)

const (
	// reach, in metres, is how far from the player a client may push a body that the host leaves at rest.
	reach = 3
	// shortageMemory is how long the budget is taken to stay short after a correction has missed its round.
	shortageMemory = time.Second
)

// rechecked reports whether the client's own simulation of an object must be checked, however right it seems.
func (s *Scheduler) rechecked(o *world.Object) bool {
	return o.Role == world.Simulated && s.table.Habits.Recheck > 0
}

// owesRecheck reports whether an unchanged state is due: the host has repeated it, or the player could have pushed the object.
func (s *Scheduler) owesRecheck(now time.Duration, o *world.Object, e *entry) bool {
	if !s.rechecked(o) {
		return false
	}
	if newest := s.table.Newest(); o.State.Stamp == newest && e.sentTick != newest.Tick {
		return true
	}
	distance, _ := s.bearing(o)
	return o.State.Asleep && s.viewer.known && distance <= reach && now-e.sentAt >= s.table.Habits.Recheck-s.clock.period/2
}

// owesStop reports whether the client still takes an object that has left the radius to be moving.
func (s *Scheduler) owesStop(o *world.Object, e *entry) bool {
	if !s.table.Habits.MindsGaps || !e.everSent || o.Role != world.Watched {
		return false
	}
	view := s.receiver.View(o)
	return !view.Barred && (!view.Settled || view.Missing)
}

// foreseeGap marks an update that the next may not follow within a round, for a client that minds.
func (s *Scheduler) foreseeGap(now time.Duration, u *world.Update, e *entry, n need) {
	if !s.table.Habits.MindsGaps {
		return
	}
	if e.pending && n <= needCorrection && e.plannedIn != uint32(s.clock.ticks) {
		s.shortUntil = now + shortageMemory
	}
	e.plannedIn = uint32(s.clock.ticks)
	o, period := u.Object, s.clock.period
	_, longest := s.waits(o)
	interval := seconds(float32(o.Treatment.Interval) / s.scale.TickRate)
	u.Sparse = now < s.shortUntil || s.divisor(o) > 1 || longest > 0 || max(interval, s.clock.interval) > period+period/8
}
