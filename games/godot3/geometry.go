package godot3

import (
	"math"

	"snaprelay/world"
)

// skew is how far from perpendicular two axes may be, or from 1 a length, through rounding alone.
const skew = 1e-4

var (
	axisX, axisY, axisZ = world.Vec3{1, 0, 0}, world.Vec3{0, 1, 0}, world.Vec3{0, 0, 1}
	unscaled            = world.Vec3{1, 1, 1}
)

// basis holds the images of the three axes, which are the columns of Godot's matrix.
type basis [3]world.Vec3

// decompose splits a basis into a rotation and a scale. It fails for shear, a flattened axis and NaN.
// A mirror image becomes a negative scale on y, which keeps a 2D rotation in its plane.
func (b basis) decompose() (rotation world.Quat, scale world.Vec3, ok bool) {
	for i := range b {
		scale[i] = b[i].Length()
	}
	if b[0].Cross(b[1]).Dot(b[2]) < 0 {
		scale[1] = -scale[1]
	}
	for i := range b {
		b[i] = b[i].Scale(1 / scale[i])
		if small(scale[i] - 1) {
			scale[i] = 1
		}
	}
	ok = small(b[0].Dot(b[1])) && small(b[1].Dot(b[2])) && small(b[2].Dot(b[0])) && small(b[0].Cross(b[1]).Dot(b[2])-1)
	return b.quat(), scale, ok
}

func small(x float32) bool { return x > -skew && x < skew }

// quat returns the rotation of an orthonormal basis, working from its largest component for accuracy.
func (b basis) quat() world.Quat {
	x, y, z := b[0], b[1], b[2]
	multiples := [4]world.Quat{
		{1 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2], y[2] - z[1]},
		{x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1], z[0] - x[2]},
		{z[0] + x[2], y[2] + z[1], 1 - x[0] - y[1] + z[2], x[1] - y[0]},
		{y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]},
	}
	best := 0
	for i := range multiples {
		if multiples[i][i] > multiples[best][best] {
			best = i
		}
	}
	return normalized(multiples[best])
}

func length(q world.Quat) float32 {
	return float32(math.Sqrt(float64(q[0]*q[0] + q[1]*q[1] + q[2]*q[2] + q[3]*q[3])))
}

func normalized(q world.Quat) world.Quat {
	n := length(q)
	return world.Quat{q[0] / n, q[1] / n, q[2] / n, q[3] / n}
}

func compose(rotation world.Quat, scale world.Vec3) basis {
	x, y, z, w := rotation[0], rotation[1], rotation[2], rotation[3]
	return basis{
		world.Vec3{1 - 2*(y*y+z*z), 2 * (x*y + z*w), 2 * (x*z - y*w)}.Scale(scale[0]),
		world.Vec3{2 * (x*y - z*w), 1 - 2*(x*x+z*z), 2 * (y*z + x*w)}.Scale(scale[1]),
		world.Vec3{2 * (x*z + y*w), 2 * (y*z - x*w), 1 - 2*(x*x+y*y)}.Scale(scale[2]),
	}
}

// steepestPitch keeps Euler angles away from the poles, near which a rotation does not determine them.
const steepestPitch = 1.5

// fromEuler follows Godot's order: z, then x, then y.
func fromEuler(angles world.Vec3) world.Quat {
	return world.Identity.Turn(axisZ.Scale(angles[2])).Turn(axisX.Scale(angles[0])).Turn(axisY.Scale(angles[1]))
}

func toEuler(rotation world.Quat) world.Vec3 {
	b := compose(rotation, unscaled)
	pitch := float32(math.Asin(float64(min(max(-b[2][1], -1), 1))))
	return world.Vec3{pitch, atan2(b[2][0], b[2][2]), atan2(b[0][1], b[1][1])}
}

// angleAbout returns the part of a rotation that is about an axis, between -π and π.
func angleAbout(axis world.Vec3, q world.Quat) float32 {
	sine, cosine := axis.Dot(world.Vec3(q[:3])), q[3]
	return atan2(2*sine*cosine, cosine*cosine-sine*sine)
}

func atan2(y, x float32) float32 { return float32(math.Atan2(float64(y), float64(x))) }
