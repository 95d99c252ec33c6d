package policy

import (
	"time"

	"snaprelay/world"
)

// An object enters at the radius and leaves a tenth farther out, so that one
// on the edge is not sent again with every step the player takes.
const exitRadius = 1.1

// relevant applies the distance filter.
func (s *Scheduler) relevant(o *world.Object, e *entry) bool {
	outside := false
	if s.radius > 0 && o.Treatment.DistanceFiltered {
		limit := s.radius
		if e.everSent && !e.outside {
			limit *= exitRadius
		}
		outside = s.distance(o) > limit
	}
	if e.outside && !outside {
		e.forced, e.quiet = true, false
	}
	e.outside = outside
	return !outside
}

// distance returns how far an object is from the player, or zero if that is not known.
func (s *Scheduler) distance(o *world.Object) float32 {
	anchor := s.table.Anchor
	if anchor == nil || o.State.Has&anchor.State.Has&world.HasPose == 0 {
		return 0
	}
	return o.State.Position.Distance(anchor.State.Position)
}

// rateAllows applies an object's least interval between updates.
func (s *Scheduler) rateAllows(now time.Duration, o *world.Object, e *entry) bool {
	interval := o.Treatment.Interval
	if interval == 0 || !e.everSent {
		return true
	}
	if newest := s.table.Newest(); newest != nil && newest.HasTick {
		return newest.Tick-e.sentTick >= interval
	}
	return float32((now-e.sentAt).Seconds())*s.scale.TickRate >= float32(interval)
}
