package inference

import (
	"fmt"
	"math"
	"slices"
)

const earthGravity = 9.81

// World is what the positions show of the game's space.
type World struct {
	// UnitsPerMetre errs toward too few, which makes the tolerance finer.
	UnitsPerMetre float64
	// Up is an axis such as y or -z, and Gravity is in units a second squared. They are set only if things fall.
	Up      string
	Gravity float64
	// Known says that the units are no mere guess, and Integers that the position's scale holds them.
	Known, Integers bool
	// Why gives the evidence for the units, or says that there is none.
	Why string
}

// fall is an acceleration that a number keeps coming back to.
type fall struct {
	acceleration float64
	steps        int
}

func (f fall) found() bool { return f.steps > 0 }

// findFall looks for one steady acceleration that has no opposite, over longer and longer steps for coarse numbers.
func findFall(t *table, s *series) fall {
	for _, gap := range []int{1, 2, 4, 8} {
		// The doubt from rounding is a share of it.
		acceleration := func(i int) (_, doubt float64) {
			a, b, c := i-2*gap, i-gap, i
			bend := (s.values[c]-s.values[b])/(t.times[c]-t.times[b]) - (s.values[b]-s.values[a])/(t.times[b]-t.times[a])
			return 2 * bend / (t.times[c] - t.times[a]), s.quantum(s.values[b]) / math.Abs(bend*(t.times[c]-t.times[b]))
		}
		var steady []float64
		for i := range s.values {
			if t.follows[i] >= 3*gap && math.Abs(s.step(t, i)) > s.pace/20 {
				before, _ := acceleration(i - gap)
				if now, doubt := acceleration(i); doubt < 0.1 && math.Abs(before/now-1) < 0.02+doubt {
					steady = append(steady, now)
				}
			}
		}
		slices.Sort(steady)
		near := func(a, within float64) []float64 {
			from, _ := slices.BinarySearch(steady, a-within*math.Abs(a))
			to, _ := slices.BinarySearch(steady, a+within*math.Abs(a))
			return steady[from:to]
		}
		var most []float64
		for _, a := range spread(steady, 32) {
			if len(near(a, 0.05)) > len(most) {
				most = near(a, 0.05)
			}
		}
		if n := len(most); n >= 2*leastSteps && 4*n >= len(steady) && 4*len(near(-most[n/2], 0.75)) < n {
			return fall{most[n/2], n}
		}
		if s.isFloat() && s.bits > 16 && gap > 1 {
			break
		}
	}
	return fall{}
}

// findWorld returns the world of a position, and the scale of its numbers.
func findWorld(axes []*series) (w World, scale float64) {
	// exactSteps, to a metre, are coarser than the tolerance, so that such integers are not rounded at all.
	const exactSteps = 500
	span, falling := 0.0, filter(axes, func(s *series) bool { return s.fall.found() })
	for _, s := range axes {
		span = max(span, s.span())
	}
	perMetre := min(1, roundDown(span/2))
	if w.Why = fmt.Sprintf("Nothing was seen to fall, so the units are not known. The positions span %.4g", span); !axes[0].isFloat() {
		perMetre = exactSteps
	}
	if len(falling) == 1 {
		f, axis := falling[0].fall, slices.Index(axes, falling[0])
		if w.Up, w.Gravity = "xyz"[axis:axis+1], math.Abs(f.acceleration); f.acceleration > 0 {
			w.Up = "-" + w.Up
		}
		w.Why = fmt.Sprintf("Things fall at %.4g a second squared in %d steps", w.Gravity, f.steps)
		// Games often make gravity up to three times too strong, and no world is much smaller than two metres.
		safe := roundDown(w.Gravity / (3 * earthGravity))
		if round, is := nearRound(w.Gravity / earthGravity); is && round <= span/2 && round != 2 {
			perMetre, w.Known, w.Why = round, true, fmt.Sprintf("%s, as on Earth with %g to a metre", w.Why, round)
		} else if w.Why += ", which gives the units only roughly"; w.Gravity < earthGravity/3 || safe > perMetre {
			perMetre = min(safe, roundDown(span/2))
		}
	}
	if axes[0].isFloat() {
		w.UnitsPerMetre = perMetre
		return w, 0
	}
	// So fine a scale in so few bits is more likely a field that was read from the wrong bit, and rounding it would save little.
	if axes[0].bits < 24 && perMetre > 1024 {
		perMetre, w.Known = exactSteps, false
	}
	w.UnitsPerMetre, w.Gravity, w.Integers = 1, w.Gravity/perMetre, true
	return w, 1 / perMetre
}

// nearRound returns the power of two or of ten that a number is within a few hundredths of.
func nearRound(x float64) (float64, bool) {
	ten, two := math.Pow(10, math.Round(math.Log10(x))), math.Exp2(math.Round(math.Log2(x)))
	if math.Abs(x/two-1) < math.Abs(x/ten-1)-0.01 {
		ten = two
	}
	return ten, math.Abs(x/ten-1) < 0.04
}

// roundDown returns 1, 2 or 5 times a power of ten.
func roundDown(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(max(x, 1e-6))))
	for _, digit := range []float64{5, 2} {
		if x >= digit*power {
			return digit * power
		}
	}
	return power
}

// InUnits returns the format for a game whose units are known from elsewhere. Floats are taken to be in those units already.
func (f *Format) InUnits(perMetre float64) *Format {
	scaled := *f
	scaled.Record = slices.Clone(f.Record)
	for i := range scaled.Record {
		if field := &scaled.Record[i]; f.World.Integers && slices.Contains([]string{"position", "x", "y", "z", "velocity", "vx", "vy", "vz"}, field.Role) {
			field.Scale, field.Offset = field.Scale*perMetre, field.Offset*perMetre
		}
	}
	return &scaled
}
