package evidence

import (
	"math"
	"slices"
)

// slack is how far rounding may take a length from 1.
const slack = 2e-3

func (s Series) moves() []step { return s.steps(1e-5*s.Span(), Vector.minus) }

// Position tests whether a series moves like a position, or like one axis of it.
// A velocity that changes smoothly does so too: ask Velocity first where there are several candidates.
func Position(s Series) Verdict {
	steps := s.moves()
	flows := flow(steps)
	switch {
	case !flows.Holds:
		return flows
	case s.always(func(v Vector) bool { return v.reach() <= 1+slack }):
		return no("it stays within ±1, as an input, a direction or a colour does")
	case s.Width > 1 && s.always(func(v Vector) bool { return slices.Min(v) == slices.Max(v) }):
		return no("its axes are always equal, as those of a scale are")
	case onlyCounts(s):
		return no("it changes at one fixed rate, as a timer or a gauge does")
	}
	return yes("it moves smoothly over %.4g units: %s", s.Span(), flows.Why)
}

// Axes is Position for numbers that only stand next to each other, so that any of them could be something else.
// The first and the last must each move like a position. One between them may stay level.
func Axes(s Series) Verdict {
	for i := range s.Width {
		axis := s.Axis(i)
		steps, inner := axis.moves(), i > 0 && i < s.Width-1
		if inner && (len(steps) == 0 || flow(steps).Holds && !keepsTime(steps)) {
			continue
		}
		if v := Position(axis); !v.Holds {
			return v
		} else if v := Wraps(axis); v.Holds {
			return no("%s", v.Why)
		}
	}
	return Position(s)
}

// onlyCounts reports whether every axis that changes is a timer, or the one axis is a counter or a gauge.
func onlyCounts(s Series) bool {
	for axis := range s.Width {
		steps := s.Axis(axis).moves()
		if len(steps) >= leastSteps && (!oneWay(steps) || s.Width != 1 && !keepsTime(steps)) {
			return false
		}
	}
	return true
}

// oneWay reports whether a number only ever flows up, or only down. It may jump back.
func oneWay(steps []step) bool {
	var up, down int
	for _, s := range steps {
		if s.flows && s.change[0] > 0 {
			up++
		} else if s.flows {
			down++
		}
	}
	return 50*min(up, down) <= up+down
}

// Velocity tests whether a series is the change of a position in each second. They may come from different samples.
func Velocity(velocity, position Series) Verdict {
	if velocity.Width != position.Width {
		return no("it has %d axes, and the position has %d", velocity.Width, position.Width)
	}
	return rateOf(velocity, position.moves(), "position")
}

// rateOf tests whether a series points the way of some steps, and adds up to them.
func rateOf(rate Series, steps []step, of string) Verdict {
	const leastAgreement, mostCompared = 75, 4096
	var compared, agree int
	var stepped, expected float64
	for _, s := range steps[:min(len(steps), mostCompared)] {
		v, known := rate.valueAt(s.object, s.to.At)
		if !known || !s.flows {
			continue
		}
		if compared++; v.dot(s.change) > 0.8*v.length()*s.change.length() {
			agree, stepped, expected = agree+1, stepped+s.change.length(), expected+v.length()*s.seconds()
		}
	}
	// A busy host's time runs slow, which is why the ratio has so much room.
	switch share, ratio := percent(agree, compared), stepped/expected; {
	case compared < leastSteps:
		return no("it was seen with only %d of the %s's steps", compared, of)
	case share < leastAgreement:
		return no("it points the way of only %d%% of the %s's steps", share, of)
	case !(ratio > 0.4 && ratio < 1.5):
		return no("it points the way, but the %s changes %.3g times as fast", of, ratio)
	default:
		return yes("it matches %d%% of %d steps of the %s, which add up to %.2f times it", share, compared, of, ratio)
	}
}

// Stamp tests whether one number rises with every round, and is the same for all objects in it.
func Stamp(s Series) Verdict {
	const together = 0.004 // seconds within which the messages of one round arrive
	var rises, falls, all, compared, shared int
	for i, t := range s.Tracks {
		for j := 1; j < len(t.Points); j++ {
			step := t.Points[j].Value[0] - t.Points[j-1].Value[0]
			if step == 0 && t.Points[j].At-t.Points[j-1].At < together {
				continue
			}
			if all++; step < 0 {
				falls++
			} else if step > 0 {
				rises++
			}
			if i == 0 || step <= 0 {
				continue
			}
			if other, known := (Series{Tracks: s.Tracks[i-1 : i]}).valueAt(s.Tracks[i-1].Object, t.Points[j].At); known {
				if compared++; math.Abs(other[0]-t.Points[j].Value[0]) <= 2.5*step {
					shared++
				}
			}
		}
	}
	switch {
	case rises < leastSteps/3 || 3*rises < all:
		return no("it rises in only %d of %d snapshots", rises, all)
	case 50*falls > rises:
		return no("it falls %d times", falls)
	case percent(shared, compared) < 80 && compared > 0:
		return no("it differs between objects in %d%% of snapshots", 100-percent(shared, compared))
	}
	return yes("it rises in %d%% of %d snapshots, for all objects alike", percent(rises, all), all)
}
