package motion

import (
	"math"

	"snaprelay/games/outline"
	"snaprelay/world"
)

const (
	largestSample = 1 << 29
	// lengthSlack is how far from 1 the length of a unit vector may be.
	lengthSlack = 2e-3
	// scaleNoise is how many low bits of a scale are dropped, since working it out from a matrix leaves noise there.
	scaleNoise = 7
)

// read fills in the sample of a row. It returns the meanings that the row's numbers do not bear out.
func (s *shape) read(row []byte, sample []int32) (failed meaningSet) {
	var steps [mostNumbers]float64 // unrounded
	for i := range s.fields {
		f := &s.fields[i]
		if !f.read(row, sample[f.first:], steps[f.first:]) {
			failed |= 1 << f.Meaning
		}
	}
	for i := range s.parts {
		if p := &s.parts[i]; p.form == formUnit && !roundUnit(steps[p.first:][:p.n], sample[p.first:][:p.n], p.length) {
			failed |= 1 << p.meaning
		}
	}
	return failed
}

func (f *field) read(row []byte, sample []int32, steps []float64) bool {
	if f.form == formBasis {
		rotation, scale, ok := f.Decompose(row)
		for i, c := range rotation {
			steps[i] = float64(c) * float64(f.period)
		}
		for i, c := range scale {
			sample[len(rotation)+i] = int32((math.Float32bits(c) + 1<<(scaleNoise-1)) >> scaleNoise)
		}
		return ok
	}
	for i := range int(f.Count) {
		raw := f.Raw(row, i)
		if f.form == formRaw {
			sample[i] = f.ordered(raw)
			continue
		}
		if steps[i] = (f.Stored(raw) - float64(f.zero)) / float64(f.step); !(math.Abs(steps[i]) < largestSample) {
			return false
		}
		sample[i] = int32(math.RoundToEven(steps[i]))
		// An angle that is just short of the end of its range must not reach it.
		if half := f.period / 2; f.form == formStepped && half > 0 && sample[i]%half == 0 && math.Abs(float64(sample[i]))-math.Abs(steps[i]) > 1e-3 {
			sample[i] = int32(steps[i])
		}
	}
	return true
}

// ordered returns an integer that rises with the number that some bits stand for.
func (f *field) ordered(raw uint64) int32 {
	if f.Storage == outline.Unsigned {
		return int32(raw)
	}
	unused := 32 - f.Bits
	n := int32(raw) << unused >> unused
	if f.Storage == outline.Float && n < 0 {
		n ^= 1<<(f.Bits-1) - 1
	}
	return n
}

// roundUnit rounds a unit vector. Where that is close enough, it gives the largest component the value that the others imply.
func roundUnit(steps []float64, sample []int32, length int64) bool {
	square := 0.0
	for _, c := range steps {
		square += c * c
	}
	if !(math.Abs(math.Sqrt(square)/float64(length)-1) < lengthSlack) {
		return false
	}
	for i, c := range steps {
		sample[i] = int32(math.RoundToEven(c))
	}
	top := largest(sample)
	rounded, miss := sample[top], 0.0
	sample[top] = implied(sample, top, length, rounded < 0)
	for i, c := range steps {
		miss += (c - float64(sample[i])) * (c - float64(sample[i]))
	}
	if miss > float64(len(steps))/4 {
		sample[top] = rounded
	}
	return true
}

func largest(vector []int32) (index int) {
	for i, c := range vector {
		if abs(int64(c)) > abs(int64(vector[index])) {
			index = i
		}
	}
	return index
}

// implied returns the component that gives a vector its length.
func implied(vector []int32, index int, length int64, negative bool) int32 {
	rest := length * length
	for i, c := range vector {
		if c := min(abs(int64(c)), length); i != index {
			rest -= c * c
		}
	}
	c := int32(root(max(rest, 0)))
	if negative {
		return -c
	}
	return c
}

// root returns the nearest square root. IEEE 754 fixes each step, so every platform agrees.
func root(square int64) int64 { return int64(math.RoundToEven(math.Sqrt(float64(square)))) }

func abs(n int64) int64 { return max(n, -n) }

// write puts a sample into a row that the shape fits.
func (s *shape) write(row []byte, sample []int32) {
	var steps [mostNumbers]float64
	for i := range s.parts {
		p, square := &s.parts[i], 0.0
		for j := p.first; j < p.first+p.n; j++ {
			steps[j] = float64(sample[j])
			square += steps[j] * steps[j]
		}
		if p.form == formUnit && square > 0 {
			for j := p.first; j < p.first+p.n; j++ {
				steps[j] /= math.Sqrt(square)
			}
		}
	}
	for i := range s.fields {
		f := &s.fields[i]
		f.write(row, sample[f.first:], steps[f.first:])
	}
}

func (f *field) write(row []byte, sample []int32, steps []float64) {
	if f.form == formBasis {
		var scale world.Vec3
		for i := range scale {
			scale[i] = math.Float32frombits(uint32(sample[4+i]) << scaleNoise)
		}
		f.Compose(row, world.Quat{float32(steps[0]), float32(steps[1]), float32(steps[2]), float32(steps[3])}, scale)
		return
	}
	step := float64(f.step)
	if f.form == formUnit {
		step = float64(float32(step * float64(f.period)))
		if math.Abs(step-1) < 1e-6 {
			step = 1
		}
	}
	for i := range int(f.Count) {
		if f.form == formRaw {
			f.SetRaw(row, i, uint64(uint32(f.ordered(uint64(uint32(sample[i])))))&(1<<f.Bits-1)) // ordering undoes itself
		} else {
			f.SetRaw(row, i, f.Nearest(steps[i]*step+float64(f.zero)))
		}
	}
}

// blank zeroes the numbers that a sample stands for.
func (s *shape) blank(row []byte) {
	for i := range s.fields {
		for n := range int(s.fields[i].Count) {
			s.fields[i].SetRaw(row, n, 0)
		}
	}
}

// deviation returns how far apart two samples look. A number that keeps every bit has no measure, so any difference is infinite.
func (s *shape) deviation(a, b []int32) (d world.Deviation) {
	for i := range s.parts {
		p, sign := &s.parts[i], int32(1)
		if p.meaning == outline.Smooth {
			break
		}
		if p.flips() && dot(a[p.first:][:p.n], b[p.first:][:p.n]) < 0 {
			sign = -1
		}
		var square float32
		for j := p.first; j < p.first+p.n; j++ {
			steps := difference(a[j], sign*b[j], s.numbers[j].period)
			if p.form == formRaw && steps != 0 {
				square = math.MaxFloat32
				break
			}
			square += float32(steps) * float32(steps) * s.numbers[j].worth * s.numbers[j].worth
		}
		switch distance := float32(math.Sqrt(float64(square))); p.meaning {
		case outline.Position:
			d.Position = max(d.Position, distance)
		case outline.Velocity:
			d.Position = max(d.Position, distance/outline.RateFactor)
		case outline.Spin:
			d.Rotation = max(d.Rotation, distance/outline.RateFactor)
		case outline.Quaternion, outline.Basis:
			d.Rotation = max(d.Rotation, min(2*distance, math.Pi))
		default:
			d.Rotation = max(d.Rotation, min(distance, math.Pi))
		}
	}
	return d
}
