package godot4

import (
	"math"

	"snaprelay/world"
)

// roundingError is how far from unit length or from square a game's rotations are allowed to have drifted.
const roundingError = 1e-3

// basis is a matrix, row by row. Its columns are a node's axes.
type basis [9]float32

func compose(rotation world.Quat, scale world.Vec3) basis {
	q := normalized(rotation)
	x, y, z, w := q[0], q[1], q[2], q[3]
	b := basis{
		1 - 2*(y*y+z*z), 2 * (x*y - z*w), 2 * (x*z + y*w),
		2 * (x*y + z*w), 1 - 2*(x*x+z*z), 2 * (y*z - x*w),
		2 * (x*z - y*w), 2 * (y*z + x*w), 1 - 2*(x*x+y*y),
	}
	for i := range b {
		b[i] *= scale[i%3]
	}
	return b
}

// decompose sets a state's rotation and scale. It fails for a matrix that mirrors, shears or flattens.
func (b basis) decompose(s *world.State) bool {
	for axis := range s.Scale {
		s.Scale[axis] = world.Vec3{b[axis], b[3+axis], b[6+axis]}.Length()
	}
	for i := range b {
		b[i] /= s.Scale[i%3]
	}
	// Each row is the quaternion times four times one of its own components. The largest is the most accurate.
	rows := [4]world.Quat{
		{1 + b[0] - b[4] - b[8], b[1] + b[3], b[2] + b[6], b[7] - b[5]},
		{b[1] + b[3], 1 - b[0] + b[4] - b[8], b[5] + b[7], b[2] - b[6]},
		{b[2] + b[6], b[5] + b[7], 1 - b[0] - b[4] + b[8], b[3] - b[1]},
		{b[7] - b[5], b[2] - b[6], b[3] - b[1], 1 + b[0] + b[4] + b[8]},
	}
	best := 0
	for i := range rows {
		if rows[i][i] > rows[best][best] {
			best = i
		}
	}
	s.Rotation, s.Has = normalized(rows[best]), s.Has|world.HasScale
	for i, again := range compose(s.Rotation, world.Vec3{1, 1, 1}) {
		if !(max(again-b[i], b[i]-again) < roundingError) {
			return false
		}
	}
	return true
}

func normalized(q world.Quat) world.Quat {
	length := float32(math.Sqrt(float64(q[0]*q[0] + q[1]*q[1] + q[2]*q[2] + q[3]*q[3])))
	return world.Quat{q[0] / length, q[1] / length, q[2] / length, q[3] / length}
}

func about(axis int, angle float64) (q world.Quat) {
	sin, cos := math.Sincos(angle / 2)
	q[axis], q[3] = float32(sin), float32(cos)
	return q
}

// angleAbout returns an angle between −π and π.
func angleAbout(axis int, q world.Quat) float32 {
	return float32(math.Remainder(2*math.Atan2(float64(q[axis]), float64(q[3])), 2*math.Pi))
}

// fromEuler uses the engine's default order, YXZ.
func fromEuler(angles world.Vec3) world.Quat {
	return about(1, float64(angles[1])).Mul(about(0, float64(angles[0]))).Mul(about(2, float64(angles[2])))
}

// toEuler finds the sum and the difference of yaw and roll, which stays accurate when the pitch is vertical.
func toEuler(q world.Quat) world.Vec3 {
	x, y, z, w := float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3])
	halfSum, halfDifference := math.Atan2(y+z, w-x), math.Atan2(y-z, w+x)
	pitch := 2*math.Atan2(math.Hypot(y-z, w+x), math.Hypot(y+z, w-x)) - math.Pi/2
	yaw, roll := math.Remainder(halfSum+halfDifference, 2*math.Pi), math.Remainder(halfSum-halfDifference, 2*math.Pi)
	return world.Vec3{float32(pitch), float32(yaw), float32(roll)}
}
