package evidence

import (
	"math"

	"snaprelay/games/internal/turn"
	"snaprelay/world"
)

// leastTurn, in radians, is more than a tremor.
const leastTurn = 1e-4

func isUnit(v Vector) bool { return math.Abs(v.length()-1) <= slack }

// holdsNearlyAlways allows for values that have yet to be set.
func (s Series) holdsNearlyAlways(what string, test func(Vector) bool) Verdict {
	pass, all := s.count(test)
	if all < leastSteps || percent(pass, all) < 98 {
		return no("it %s in only %d of %d samples", what, pass, all)
	}
	return yes("it %s in %d of %d samples", what, pass, all)
}

// Quaternion tests whether four numbers have length 1.
func Quaternion(s Series) Verdict {
	return s.holdsNearlyAlways("has four axes and length 1", func(v Vector) bool { return len(v) == 4 && isUnit(v) })
}

// Direction tests whether a vector has length 1 and sweeps round. One that jumps, as input from keys does, is best left exact.
func Direction(s Series) Verdict {
	unit := s.holdsNearlyAlways("has length 1", isUnit)
	if !unit.Holds {
		return unit
	}
	flows := flow(s.steps(leastTurn, Vector.minus))
	if !flows.Holds {
		return flows
	}
	return yes("%s, and %s", unit.Why, flows.Why)
}

// Basis tests whether two vectors of two, or three of three, are perpendicular and have length 1.
func Basis(s Series) Verdict {
	n := int(math.Sqrt(float64(s.Width)))
	return s.holdsNearlyAlways("has perpendicular axes of length 1", func(v Vector) bool {
		for i := range n {
			if axis, next := v[i*n:][:n], v[(i+1)%n*n:][:n]; !isUnit(axis) || math.Abs(axis.dot(next)) > slack {
				return false
			}
		}
		return n > 1 && n*n == len(v)
	})
}

// turned is the difference of angles, the short way round.
func turned(to, from Vector) Vector {
	change := to.minus(from)
	for i := range change {
		change[i] = math.Remainder(change[i], 2*math.Pi)
	}
	return change
}

// Wraps tests whether angles in radians run smoothly off one end of a full turn and on at the other. Little else does.
func Wraps(s Series) Verdict {
	if !s.always(func(v Vector) bool { return v.reach() <= 2*math.Pi+slack }) {
		return no("it goes beyond a full turn")
	}
	steps := s.steps(leastTurn, turned)
	var wraps, jumps int
	for _, step := range steps {
		if step.to.Value.minus(step.from.Value).reach() > 1.5*math.Pi {
			if jumps++; step.flows {
				wraps++
			}
		}
	}
	if flows := flow(steps); !flows.Holds {
		return flows
	}
	if wraps == 0 || 2*wraps < jumps {
		return no("it does not wrap around at a full turn")
	}
	return yes("it turns smoothly, and wraps around at a full turn %d times", wraps)
}

// Angle tests whether one number is an angle in radians, or three are Euler angles.
// Those that never wrap can only be told from timers and gauges, so ask only about numbers that stand beside a position.
func Angle(s Series) Verdict {
	const fastest = 8 * math.Pi
	if wraps := Wraps(s); wraps.Holds {
		return wraps
	}
	steps := s.steps(leastTurn, Vector.minus)
	flows, rates := flow(steps), speeds(steps)
	withinHalf := s.always(func(v Vector) bool { return v.reach() <= math.Pi+slack })
	switch typical := quantile(rates, 0.5); {
	case !flows.Holds:
		return flows
	case s.always(func(v Vector) bool { return v.reach() <= 1+slack }):
		return no("it stays within ±1, as an input or a share does")
	case typical > fastest || keepsTime(steps):
		return no("it changes by %.3g a second, as a timer or a distance does", typical)
	case withinHalf && s.swings(steps):
		return yes("it swings both ways within ±π: %s", flows.Why)
	case windsUp(steps) && quantile(rates, 0.9) > 1.3*quantile(rates, 0.1):
		return yes("it grows from zero, at a steady rate for each object, typically %.2g a second", typical)
	}
	return no("it neither wraps around, nor swings within ±π, nor grows steadily")
}

// swings reports whether some axis takes both signs, and flows both ways.
func (s Series) swings(steps []step) bool {
	for axis := range s.Width {
		below, all := s.count(func(v Vector) bool { return v[axis] < -0.1 })
		above, _ := s.count(func(v Vector) bool { return v[axis] > 0.1 })
		if 20*min(below, above) > all && len(steps) > 0 && !oneWay(s.Axis(axis).moves()) {
			return true
		}
	}
	return false
}

// windsUp reports whether several objects each move away from zero at a rate of their own, and never jump back.
func windsUp(steps []step) bool {
	rates, outward, jumps := map[uint64][]float64{}, 0, 0
	all := runs(steps)
	for _, r := range all {
		if rates[r.object] = append(rates[r.object], r.length/r.seconds); r.end.length() > r.start.length() || r.end.reach() < 2*math.Pi {
			outward++
		}
	}
	for _, s := range steps {
		if s.change.reach() > 1 && !s.flows {
			jumps++
		}
	}
	steady := 0
	for _, own := range rates {
		if quantile(own, 0.8) < 1.25*quantile(own, 0.2) {
			steady++
		}
	}
	return len(rates) >= 3 && percent(steady, len(rates)) >= 80 && percent(outward, len(all)) >= 98 && 4*jumps <= len(rates)
}

// Spin tests whether a series is the turn of a rotation in each second, in radians. The rotation is an angle,
// Euler angles, a quaternion, or a basis: in 2D by columns, and in 3D by rows.
func Spin(spin, rotation Series) Verdict {
	if spin.Width == 1 && rotation.Width == 4 {
		rotation = rotation.mapped(1, func(v Vector) Vector { return Vector{math.Atan2(v[1], v[0])} })
	}
	verdict := no("it has %d axes, and the rotation has %d numbers", spin.Width, rotation.Width)
	if spin.Width == rotation.Width {
		verdict = rateOf(spin, rotation.steps(leastTurn, turned), "rotation")
	}
	if w := rotation.Width; verdict.Holds || spin.Width != 3 || w != 3 && w != 4 && w != 9 {
		return verdict
	}
	return rateOf(spin, rotation.steps(leastTurn, func(to, from Vector) Vector {
		by := quatOf(from).TurnTo(quatOf(to))
		return Vector{float64(by[0]), float64(by[1]), float64(by[2])}
	}), "rotation")
}

func quatOf(v Vector) world.Quat {
	var numbers [9]float32
	for i, x := range v {
		numbers[i] = float32(x)
	}
	switch len(v) {
	case 3:
		return turn.FromEuler(world.Vec3(numbers[:3]))
	case 4:
		return world.Quat(numbers[:4])
	}
	q, _, _ := turn.FromRows(numbers).Decompose(slack)
	return q
}
