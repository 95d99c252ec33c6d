package policy

import (
	"math"
	"time"

	"snaprelay/world"
)

// viewer is where the player is and looks.
type viewer struct {
	position, facing world.Vec3
	known            bool
}

func (s *Scheduler) findViewer() viewer {
	anchor := s.table.Anchor
	if anchor == nil || anchor.State.Has&world.HasPose == 0 {
		return viewer{}
	}
	facing := s.table.Facing
	if facing == (world.Vec3{}) {
		if facing = s.scale.Forward; facing == (world.Vec3{}) {
			facing = world.Vec3{0, 0, 1}
		}
		facing = anchor.State.Rotation.Rotate(facing)
	}
	return viewer{anchor.State.Position, facing, true}
}

// bearing returns how many metres an object is from the player, and how many of them are ahead.
// Both are zero if that is not known.
func (s *Scheduler) bearing(o *world.Object) (distance, ahead float32) {
	if !s.viewer.known || o.State.Has&world.HasPose == 0 {
		return 0, 0
	}
	offset := o.State.Position.Sub(s.viewer.position).Scale(1 / s.scale.UnitsPerMetre)
	if distance = offset.Length(); !(distance < math.MaxFloat32) {
		return 0, 0
	}
	return distance, offset.Dot(s.viewer.facing)
}

// relevant applies the distance filter. Its margin keeps an object on the edge
// from being sent again with every step that the player takes.
func (s *Scheduler) relevant(now time.Duration, o *world.Object, e *entry) bool {
	outside := false
	if limit := s.settings.Radius; limit > 0 && o.Treatment.DistanceFiltered && !o.Parting() && !o.Steered {
		inside := e.everSent && !e.outside
		if inside {
			limit *= s.stages.Margin
		}
		if distance, _ := s.bearing(o); distance <= limit {
			s.timings.For(o).insideAt = now
		} else {
			outside = !inside || now-s.timings.For(o).insideAt >= s.stages.Linger
		}
	}
	if e.outside && !outside {
		e.forced, e.quiet = true, false
	}
	e.outside = outside
	return !outside
}

// weight returns the factor on the rank of an object at some bearing.
func (f Facing) weight(distance, ahead float32) float32 {
	const near = 5 // metres, within which the player can turn to anything at once
	switch {
	case f == FacingSmooth && distance > near:
		return 0.75 + 0.25*ahead/distance
	case f != FacingTable:
		return 1
	case ahead < 0 && distance > 20:
		return 0.2
	case ahead < 0 && distance > near:
		return 0.4
	case ahead > 0 && distance < 80 && ahead*ahead > distance*distance/2:
		return 2
	case ahead >= 0 && distance > 31.62:
		return 0.4
	}
	return 1
}
