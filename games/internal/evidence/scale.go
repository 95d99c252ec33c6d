package evidence

import "math"

// Fall is how things fall.
type Fall struct {
	Axis int
	// Acceleration is along that axis, in units a second squared. Up is the other way.
	Acceleration float64
}

// Gravity tests whether positions often accelerate at one rate along one axis.
func Gravity(position Series) (Fall, Verdict) {
	all := position.accelerations()
	var best Fall
	most := 0
	for axis := range position.Width {
		var along []float64
		for _, a := range all {
			if math.Abs(a[axis]) > 0.95*a.length() {
				along = append(along, a[axis])
			}
		}
		for _, share := range []float64{0.25, 0.5, 0.75} {
			typical, near := quantile(along, share), []float64(nil)
			for _, a := range along {
				if math.Abs(a-typical) < 0.15*math.Abs(typical) {
					near = append(near, a)
				}
			}
			if len(near) > most {
				best, most = Fall{axis, quantile(near, 0.5)}, len(near)
			}
		}
	}
	if most < leastSteps || percent(most, len(all)) < 30 {
		return Fall{}, no("it shows no steady fall")
	}
	return best, yes("it falls at %.3g units/s² on axis %d, in %d%% of its curves", best.Acceleration, best.Axis, percent(most, len(all)))
}

// accelerations are measured over long enough for jitter to matter little, and only where the path clearly curves.
func (s Series) accelerations() (all []Vector) {
	const half = 0.12
	for _, t := range s.Tracks {
		var spaced []Point
		for _, p := range t.Points {
			if len(spaced) == 0 || p.At-spaced[len(spaced)-1].At >= half {
				spaced = append(spaced, p)
			}
		}
		for i := 2; i < len(spaced); i++ {
			a, b, c := spaced[i-2], spaced[i-1], spaced[i]
			first, second, change := b.Value.minus(a.Value), c.Value.minus(b.Value), make(Vector, s.Width)
			for axis := range change {
				change[axis] = (second[axis]/(c.At-b.At) - first[axis]/(b.At-a.At)) * 2 / (c.At - a.At)
			}
			if change.length()*(c.At-b.At)*(c.At-b.At) > 0.1*max(first.length(), second.length()) {
				all = append(all, change)
			}
		}
	}
	return all
}

// UnitsPerMetre guesses the scale of a position. It errs toward too few, which makes a tolerance finer.
// The verdict holds if there is reason to think that the units are not metres.
func UnitsPerMetre(position Series) (float64, Verdict) {
	const (
		earth = 9.8
		// In metres: a brisk speed for a sprite, and the least that a 2D world spans.
		brisk, smallestWorld = 2, 5
		mostPixels           = 100
	)
	fall, falls := Gravity(position)
	gravity := math.Abs(fall.Acceleration)
	span, speed := position.Span(), quantile(speeds(position.moves()), 0.75)
	units := min(speed/brisk, span/smallestWorld, mostPixels)
	if position.Width > 2 {
		// Only gravity tells a large world from small units, and games make it up to a few times too strong.
		units = min(units, gravity/(3*earth))
	} else if falls.Holds {
		units = min(1.1*gravity/earth, span/smallestWorld, mostPixels)
	}
	seen := yes("it spans %.4g units, at about %.3g a second", span, speed)
	if falls.Holds {
		seen = yes("%s, and falls at %.3g a second squared", seen.Why, gravity)
	}
	for _, round := range []float64{100, 50, 20, 10} {
		if units >= round {
			return round, seen
		}
	}
	return 1, no("%s", seen.Why)
}
