package motion

import (
	"cmp"
	"math"
	"slices"

	"snaprelay/games/outline"
	"snaprelay/world"
)

// meaningSet has a bit for each outline.Meaning.
type meaningSet uint16

// order puts each rate before what it helps to predict.
var order = []outline.Meaning{
	outline.Velocity, outline.Position, outline.Spin, outline.Angle, outline.Quaternion, outline.Direction, outline.Basis, outline.Smooth,
}

// recipe is the shape for some values of an outline.
type recipe struct {
	values    []outline.Value
	tolerance world.Deviation
	shape     *shape
}

// shapeFor chooses the coarsest steps that meet a tolerance. The meanings in exact keep every bit.
func shapeFor(known shapes, values []outline.Value, tolerance world.Deviation, exact meaningSet) *shape {
	var wire []byte
	for _, meaning := range order {
		group := slices.DeleteFunc(slices.Clone(values), func(v outline.Value) bool { return v.Meaning != meaning })
		slices.SortStableFunc(group, func(a, b outline.Value) int { return cmp.Compare(a.Axis, b.Axis) })
		axes := 0
		for _, v := range group {
			axes += int(v.Count)
		}
		for _, v := range group {
			f := field{Value: v}
			if exact>>meaning&1 == 0 {
				f.quantize(axes, tolerance)
			}
			if f.form == formRaw && f.Bits > 32 {
				continue // it stays among the exact bytes
			}
			if f.form == formRaw && f.Storage != outline.Float && f.Bits < 31 {
				f.period = 1 << f.Bits
			}
			wire = f.append(wire)
		}
	}
	s, err := known.find(wire)
	if err != nil {
		return noShape // all its bytes are exact then
	}
	return s
}

// quantize sets the form of a field that is part of a vector with so many axes. It leaves it raw where nothing may be lost.
func (f *field) quantize(axes int, tolerance world.Deviation) {
	const coarsestTurn = 0.1
	distance, turn := float64(tolerance.Position), min(float64(tolerance.Rotation), coarsestTurn)
	// The errors of the axes add up as a vector's components do, and each is at most half a step.
	spread := 2 / math.Sqrt(float64(axes))
	switch {
	case distance == 0 || turn == 0:
	case f.Meaning == outline.Position:
		f.stepAtMost(distance * spread)
	case f.Meaning == outline.Velocity:
		f.stepAtMost(distance * spread * outline.RateFactor)
	case f.Meaning == outline.Spin:
		f.stepAtMost(turn * spread * outline.RateFactor)
	case f.Meaning == outline.Angle:
		f.stepAround(2 * turn / float64(axes+1)) // their errors can add up in a line, and one may be a whole step
	case f.Meaning == outline.Quaternion && axes == 3:
		f.stepAtMost(turn / 4) // the fourth is worked out from them, and inherits their errors
	case f.Meaning == outline.Quaternion && axes == 4:
		f.unit(formUnit, 2/turn)
	case f.Meaning == outline.Direction && (axes == 2 || axes == 3):
		f.unit(formUnit, 1/turn)
	case f.Meaning == outline.Basis && axes == int(f.Count) && (axes == 4 || axes == 9) && f.Storage == outline.Float:
		f.unit(formBasis, 2/turn)
	}
}

func (f *field) scale() float64 { return cmp.Or(f.Scale, 1) }

// stepAtMost takes a power of two, so that whole numbers and simple fractions stay exact, and so does whatever a float cannot refine.
func (f *field) stepAtMost(worth float64) {
	_, exponent := math.Frexp(worth / math.Abs(f.scale()))
	if f.Storage != outline.Float {
		exponent = max(exponent, 1)
	}
	f.setStep(math.Ldexp(1, exponent-1))
}

func (f *field) setStep(step float64) {
	if stored := float32(step); stored > 0 && stored < math.MaxFloat32 {
		f.form, f.step, f.worth = formStepped, stored, float32(step*f.scale())
	}
}

// stepAround divides a full turn, so that right angles stay exact.
func (f *field) stepAround(worth float64) {
	full := 2 * math.Pi / math.Abs(f.scale())
	if f.Storage == outline.Float && f.Bits > 16 {
		f.setStep(full / (8 * math.Ceil(2*math.Pi/worth/8-1e-3)))
	} else {
		f.stepAtMost(worth)
	}
	if steps := full / float64(f.step); f.form == formStepped && steps < 1<<30 {
		f.period = int32(math.Round(steps))
	}
}

func (f *field) unit(form form, length float64) {
	// Writing the result to a coarse type rounds it once more.
	grain := math.Abs(f.scale())
	if f.Storage == outline.Float {
		grain = math.Ldexp(1, -11*int(f.Bits)/16)
	}
	if length = math.Ceil(1 / (1/length - grain)); length > 0 && length <= largestUnit && length*grain < 0.5 {
		f.form, f.period, f.worth = form, int32(length), float32(1/length)
		f.step, f.zero = float32(1/length/f.scale()), float32(-f.Offset/f.scale())
	}
}
