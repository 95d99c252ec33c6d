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
func (v Vec3) Length() float32 { return float32(math.Sqrt(float64(v.Dot(v)))) }

// Distance returns the length of v − w.
func (v Vec3) Distance(w Vec3) float32 { return v.Sub(w).Length() }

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
	if q == r {
		return Vec3{}
	}
	d := r.Mul(Quat{-q[0], -q[1], -q[2], q[3]})
	axis := Vec3{d[0], d[1], d[2]}
	sine := axis.Length()
	if sine == 0 {
		return Vec3{}
	}
	// The arctangent stays accurate for tiny angles, where the usual arccosine does not.
	angle := 2 * float32(math.Atan2(float64(sine), math.Abs(float64(d[3]))))
	if d[3] < 0 {
		angle = -angle
	}
	return axis.Scale(angle / sine)
}

// Angle returns the angle between two rotations, in radians.
func (q Quat) Angle(r Quat) float32 { return q.TurnTo(r).Length() }

// Turn returns q after a world-space turn, given as axis × radians.
func (q Quat) Turn(turn Vec3) Quat {
	angle := turn.Length()
	if angle == 0 {
		return q
	}
	sin, cos := math.Sincos(float64(angle) / 2)
	axis := turn.Scale(float32(sin) / angle)
	return Quat{axis[0], axis[1], axis[2], float32(cos)}.Mul(q)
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
	return Deviation{p.Position.Distance(from.Position), p.Rotation.Angle(from.Rotation)}
}

// Within reports whether d meets the tolerance. NaN never does.
func (d Deviation) Within(tolerance Deviation) bool {
	return d.Position <= tolerance.Position && d.Rotation <= tolerance.Rotation
}
