package world

import "math"

// Vec3 is a vector in the game's own units and axes.
type Vec3 [3]float32

// Add returns v + w.
func (v Vec3) Add(w Vec3) Vec3 { return Vec3{v[0] + w[0], v[1] + w[1], v[2] + w[2]} }

// Sub returns v − w.
func (v Vec3) Sub(w Vec3) Vec3 { return Vec3{v[0] - w[0], v[1] - w[1], v[2] - w[2]} }

// Scale returns v × s.
func (v Vec3) Scale(s float32) Vec3 { return Vec3{v[0] * s, v[1] * s, v[2] * s} }

// Dot returns the dot product.
func (v Vec3) Dot(w Vec3) float32 { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

// Cross returns the cross product.
func (v Vec3) Cross(w Vec3) Vec3 {
	return Vec3{v[1]*w[2] - v[2]*w[1], v[2]*w[0] - v[0]*w[2], v[0]*w[1] - v[1]*w[0]}
}

// Length returns the Euclidean length.
func (v Vec3) Length() float32 { return length(v[0], v[1], v[2]) }

// Distance returns the length of v − w.
func (v Vec3) Distance(w Vec3) float32 { return length(v[0]-w[0], v[1]-w[1], v[2]-w[2]) }

// Go keeps arrays in memory, so what runs for every object in every round works on scalars.
func length(x, y, z float32) float32 { return float32(math.Sqrt(float64(x*x + y*y + z*z))) }

// Quat is a rotation: x, y, z, w.
type Quat [4]float32

// Identity is no rotation.
var Identity = Quat{0, 0, 0, 1}

// Mul returns the rotation r followed by q.
func (q Quat) Mul(r Quat) Quat {
	return Quat{
		q[3]*r[0] + q[0]*r[3] + q[1]*r[2] - q[2]*r[1],
		q[3]*r[1] - q[0]*r[2] + q[1]*r[3] + q[2]*r[0],
		q[3]*r[2] + q[0]*r[1] - q[1]*r[0] + q[2]*r[3],
		q[3]*r[3] - q[0]*r[0] - q[1]*r[1] - q[2]*r[2],
	}
}

// Rotate returns v turned by q.
func (q Quat) Rotate(v Vec3) Vec3 {
	axis := Vec3(q[:3])
	twice := axis.Cross(v).Scale(2)
	return v.Add(twice.Scale(q[3])).Add(axis.Cross(twice))
}

// TurnTo returns the shortest world-space turn from q to r, as axis × radians.
func (q Quat) TurnTo(r Quat) Vec3 {
	x, y, z, w := between(&q, &r)
	sine := length(x, y, z)
	if sine == 0 {
		return Vec3{}
	}
	scale := angleOf(sine, w) / sine
	if w < 0 {
		scale = -scale
	}
	return Vec3{x * scale, y * scale, z * scale}
}

// Angle returns the angle between two rotations, in radians.
func (q Quat) Angle(r Quat) float32 {
	x, y, z, w := between(&q, &r)
	return angleOf(length(x, y, z), w)
}

// between returns the rotation that takes q to r.
func between(q, r *Quat) (x, y, z, w float32) {
	if *q == *r {
		return 0, 0, 0, 1 // which a fused multiply-add would miss
	}
	return r[0]*q[3] - r[3]*q[0] + r[2]*q[1] - r[1]*q[2],
		r[1]*q[3] - r[3]*q[1] + r[0]*q[2] - r[2]*q[0],
		r[2]*q[3] - r[3]*q[2] + r[1]*q[0] - r[0]*q[1],
		r[3]*q[3] + r[0]*q[0] + r[1]*q[1] + r[2]*q[2]
}

// Below smallAngle, in radians, the short series here are as good as float32.
const smallAngle = 0.125

// angleOf uses the arctangent, which stays accurate for tiny angles where the usual arccosine does not.
func angleOf(halfSine, halfCosine float32) float32 {
	if t := halfSine / halfCosine; t*t < smallAngle*smallAngle {
		return 2 * max(t, -t) * (1 - t*t*(1.0/3-t*t*(1.0/5-t*t/7)))
	}
	return 2 * float32(math.Atan2(float64(halfSine), math.Abs(float64(halfCosine))))
}

// Turn returns q after a world-space turn, given as axis × radians.
func (q Quat) Turn(turn Vec3) Quat {
	x, y, z := turn[0]/2, turn[1]/2, turn[2]/2
	var scale, w float32
	switch square := x*x + y*y + z*z; {
	case square == 0:
		return q
	case square < smallAngle*smallAngle:
		scale, w = 1-square*(1.0/6-square/120), 1-square*(1.0/2-square/24)
	default:
		half := math.Sqrt(float64(square))
		sin, cos := math.Sincos(half)
		scale, w = float32(sin/half), float32(cos)
	}
	x, y, z = x*scale, y*scale, z*scale
	return Quat{
		w*q[0] + x*q[3] + y*q[2] - z*q[1],
		w*q[1] - x*q[2] + y*q[3] + z*q[0],
		w*q[2] + x*q[1] - y*q[0] + z*q[3],
		w*q[3] - x*q[0] - y*q[1] - z*q[2],
	}
}

// Pose is where an object is and how it is turned.
type Pose struct {
	Position Vec3
	Rotation Quat
}

// Toward moves the fraction t of the way to another pose, along a straight
// line and the shortest arc. Outside 0..1 it extrapolates.
func (p Pose) Toward(to Pose, t float32) Pose {
	return Pose{
		Position: p.Position.Add(to.Position.Sub(p.Position).Scale(t)),
		Rotation: p.Rotation.Turn(p.Rotation.TurnTo(to.Rotation).Scale(t)),
	}
}

// Deviation is how far apart two poses are. As a tolerance, zero means exact.
type Deviation struct {
	Position float32 // distance
	Rotation float32 // radians
}

// Deviation returns how far p is from another pose.
func (p Pose) Deviation(from Pose) Deviation {
	a, b := &p.Position, &from.Position
	x, y, z, w := between(&p.Rotation, &from.Rotation)
	return Deviation{length(a[0]-b[0], a[1]-b[1], a[2]-b[2]), angleOf(length(x, y, z), w)}
}

// Within reports whether d meets the tolerance. NaN never does.
func (d Deviation) Within(tolerance Deviation) bool {
	return d.Position <= tolerance.Position && d.Rotation <= tolerance.Rotation
}
