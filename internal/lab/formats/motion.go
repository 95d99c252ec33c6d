package formats

import (
	"math"

	"snaprelay/games/outline"
	"snaprelay/world"
)

// farthest is more than any body of a trace goes from the origin, in metres.
const farthest = 128

// vector returns parts that hold scale times some numbers. Unsigned ones have zero in their middle.
func (m maker) vector(name string, kind Kind, storage outline.Storage, bits, count int, scale float64, of func(moment, int) float64) (parts []Part) {
	middle := 0.0
	if storage == outline.Unsigned {
		middle = (math.Ldexp(1, bits) - 1) / 2
	}
	for i := range count {
		parts = append(parts, m.part(name, kind, storage, bits, func(at moment) float64 { return of(at, i)*scale + middle }))
	}
	return parts
}

// position returns one group, or one for each axis.
func (m maker) position() (groups [][]Part) {
	storage, bits := outline.Float, pick(m, 32, 32, 32, 32, 64, 16)
	m.PerMetre = pick[float64](m, 1, 1, 1, 100, 32)
	if m.chance(35) {
		storage, bits = pick(m, outline.Signed, outline.Signed, outline.Unsigned), pick(m, 16, 16, 16, 24, 32, 32, 18, 21)
		for m.PerMetre = math.Inf(1); m.PerMetre*farthest > math.Ldexp(1, bits-1); {
			m.PerMetre = pick[float64](m, 100, 128, 256, 512, 1000, 1024, 4096, 10000, 65536)
		}
	}
	var origin [3]float64
	if bits >= 32 && m.chance(25) {
		origin = [3]float64{400 * m.Float64(), 20 * m.Float64(), -400 * m.Float64()}
	}
	parts := m.vector("position", Position, storage, bits, len(m.axes), m.PerMetre, func(at moment, i int) float64 {
		if m.flat && m.axes[i] == 1 {
			return 0.5
		}
		return origin[m.axes[i]] + float64(at.Position[m.axes[i]])
	})
	if bits%8 != 0 || m.chance(85) {
		return [][]Part{parts}
	}
	for _, p := range parts {
		groups = append(groups, []Part{p})
	}
	return groups
}

func (m maker) velocity() (groups [][]Part) {
	storage, bits, scale := outline.Float, pick(m, 32, 32, 16), min(m.PerMetre, 100)
	if m.chance(30) {
		storage, bits, scale = outline.Signed, 16, 256
	}
	if m.chance(35) {
		groups = append(groups, m.vector("velocity", Motion, storage, bits, len(m.axes), scale, func(at moment, i int) float64 {
			if m.flat && m.axes[i] == 1 {
				return 0
			}
			return float64(at.Velocity[m.axes[i]])
		}))
	}
	if m.chance(15) {
		groups = append(groups, m.vector("spin", Motion, storage, bits, 3, scale, func(at moment, i int) float64 { return float64(at.Spin[i]) }))
	}
	return groups
}

func (m maker) rotation() [][]Part {
	storage, bits, unit := outline.Float, pick(m, 32, 32, 32, 16, 64), 1.0
	turn := pick(m, 2*math.Pi, 360)
	if m.chance(35) {
		storage, bits, unit, turn = outline.Signed, 16, 32767, 65535
	}
	switch first := pick(m, 0, 3); m.IntN(9) {
	case 0, 1, 2:
		return [][]Part{m.vector("quaternion", Motion, storage, bits, 4, unit, func(at moment, i int) float64 { return float64(at.Rotation[(first+i)%4]) })}
	case 3, 4:
		return [][]Part{m.smallestThree()}
	case 5:
		return [][]Part{m.vector("euler", Motion, storage, bits, 3, turn/(2*math.Pi), func(at moment, i int) float64 { return euler(at.Rotation)[i] })}
	case 6:
		return [][]Part{m.vector("yaw", Motion, storage, bits, 1, turn/(2*math.Pi), func(at moment, _ int) float64 { return euler(at.Rotation)[1] })}
	case 7:
		return [][]Part{m.vector("direction", Motion, storage, bits, 3, unit, func(at moment, i int) float64 { return forward(at.Rotation)[i] })}
	}
	return nil
}

func forward(q world.Quat) [3]float64 {
	x, y, z, w := float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3])
	return [3]float64{2 * (x*z + w*y), 2 * (y*z - w*x), 1 - 2*(x*x+y*y)}
}

// euler returns the pitch, the yaw and the roll.
func euler(q world.Quat) [3]float64 {
	x, y, z, w := float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3])
	f := forward(q)
	return [3]float64{math.Asin(min(max(-f[1], -1), 1)), math.Atan2(f[0], f[2]), math.Atan2(2*(x*y+w*z), 1-2*(x*x+z*z))}
}

func (m maker) smallestThree() []Part {
	largest := func(at moment) (index int) {
		for i, v := range at.Rotation {
			if math.Abs(float64(v)) > math.Abs(float64(at.Rotation[index])) {
				index = i
			}
		}
		return index
	}
	bits, indexBits := pick(m, 10, 10, 9, 15, 16), 2
	if bits == 16 {
		indexBits = 8
	}
	scale := math.Sqrt2 * (math.Ldexp(1, bits-1) - 1)
	three := m.vector("smallest", Motion, pick(m, outline.Unsigned, outline.Signed), bits, 3, scale, func(at moment, i int) float64 {
		index := largest(at)
		if i >= index {
			i++
		}
		return float64(at.Rotation[i]) * math.Copysign(1, float64(at.Rotation[index]))
	})
	if index := m.whole("largest", indexBits, largest); m.chance(50) {
		return append(index, three...)
	}
	return append(three, m.whole("largest", indexBits, largest)...)
}
