package codec

import (
	"math"

	"snaprelay/world"
)

// Prediction is integer arithmetic throughout, so that every machine agrees.
// Overflow wraps, at both ends alike.
const (
	timeBits     = 16 // seconds
	spinBits     = 16 // radians a second
	rotationBits = 30 // quaternion components
	one          = 1 << rotationBits
)

type vec struct{ x, y, z int64 }

func (v vec) add(w vec) vec   { return vec{v.x + w.x, v.y + w.y, v.z + w.z} }
func (v vec) sub(w vec) vec   { return vec{v.x - w.x, v.y - w.y, v.z - w.z} }
func (v vec) dot(w vec) int64 { return v.x*w.x + v.y*w.y + v.z*w.z }

// scale returns v × n / 2^shift, rounded down.
func (v vec) scale(n int64, shift uint) vec {
	return vec{v.x * n >> shift, v.y * n >> shift, v.z * n >> shift}
}

// size is the sum of the magnitudes.
func (v vec) size() uint64 { return magnitude(v.x) + magnitude(v.y) + magnitude(v.z) }

func magnitude(n int64) uint64 { return uint64((n ^ n>>63) - n>>63) }

func toFixed(v world.Vec3, perUnit float64) vec {
	return vec{int64(float64(v[0]) * perUnit), int64(float64(v[1]) * perUnit), int64(float64(v[2]) * perUnit)}
}

func (v vec) toFloat(unit float64) world.Vec3 {
	return world.Vec3{float32(float64(v.x) * unit), float32(float64(v.y) * unit), float32(float64(v.z) * unit)}
}

// steps returns the whole numbers of steps nearest to v. Only the encoder needs it.
func (v vec) steps(step int64) vec {
	per := 1 / float64(step)
	return nearest(float64(v.x)*per, float64(v.y)*per, float64(v.z)*per)
}

func nearest(x, y, z float64) vec {
	return vec{int64(math.RoundToEven(x)), int64(math.RoundToEven(y)), int64(math.RoundToEven(z))}
}

type quat struct {
	v vec
	w int64
}

var identity = quat{w: one}

// after returns the rotation r followed by q.
func (q quat) after(r quat) quat {
	a, b := q.v, r.v
	return quat{vec{
		(q.w*b.x + r.w*a.x + a.y*b.z - a.z*b.y) >> rotationBits,
		(q.w*b.y + r.w*a.y + a.z*b.x - a.x*b.z) >> rotationBits,
		(q.w*b.z + r.w*a.z + a.x*b.y - a.y*b.x) >> rotationBits,
	}, (q.w*r.w - a.dot(b)) >> rotationBits}
}

// normalized takes one Newton step toward unit length, which is enough to keep rounding from adding up.
func (q quat) normalized() quat {
	factor := (3*one - (q.v.dot(q.v)+q.w*q.w)>>rotationBits) >> 1
	return quat{q.v.scale(factor, rotationBits), q.w * factor >> rotationBits}
}

// spun returns q after it has spun for a time. The turn is halved until a short series is exact, and then squared back.
func (q quat) spun(spin vec, elapsed int64) quat {
	if spin == (vec{}) {
		return q
	}
	half, halvings := spin.scale(elapsed, spinBits+timeBits-rotationBits+1), 0
	for ; half.size() > one/2; halvings++ {
		half = half.scale(1, 1)
	}
	x := half.dot(half) >> rotationBits
	x2 := x * x >> rotationBits
	x3 := x2 * x >> rotationBits
	turn := quat{half.scale(one-x/6+x2/120-x3/5040, rotationBits), one - x/2 + x2/24 - x3/720}
	for range halvings {
		turn = quat{turn.v.scale(turn.w, rotationBits-1), turn.w*turn.w>>(rotationBits-1) - one}
	}
	return turn.after(q)
}

// corrected returns q after a turn given as axis × tan(angle / 4). That form
// reaches every rotation with no square root, and its steps are finest where turns are largest.
func (q quat) corrected(u vec) quat {
	if u == (vec{}) {
		return q
	}
	limit := func(n int64) int64 { return min(max(n, -3*one/2), 3*one/2) }
	u = vec{limit(u.x), limit(u.y), limit(u.z)}
	square := u.dot(u) >> rotationBits
	inverse := one * one / (one + square)
	return quat{u.scale(inverse, rotationBits-1), (one - square) * inverse >> rotationBits}.after(q)
}

// correctionTo returns the steps with which corrected comes nearest to a target. Only the encoder needs it.
func (q quat) correctionTo(target quat, step int64) vec {
	turn := target.after(quat{q.v.scale(-1, 0), q.w})
	per := one / (float64(step) * float64(one+magnitude(turn.w)))
	if turn.w < 0 {
		per = -per
	}
	return nearest(float64(turn.v.x)*per, float64(turn.v.y)*per, float64(turn.v.z)*per)
}

func quatToFixed(q world.Quat) quat {
	return quat{toFixed(world.Vec3(q[:3]), one), int64(float64(q[3]) * one)}
}

func (q quat) toFloat() world.Quat {
	v := q.v.toFloat(1.0 / one)
	return world.Quat{v[0], v[1], v[2], float32(float64(q.w) * (1.0 / one))}
}
