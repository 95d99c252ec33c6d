// Package turn converts between a quaternion and the other ways in which games write a rotation.
package turn

import (
	"math"

	"snaprelay/world"
)

// The axes.
var X, Y, Z = world.Vec3{1, 0, 0}, world.Vec3{0, 1, 0}, world.Vec3{0, 0, 1}

// Length is 1 for a quaternion that is a rotation.
func Length(q world.Quat) float32 {
	return float32(math.Sqrt(float64(q[0]*q[0] + q[1]*q[1] + q[2]*q[2] + q[3]*q[3])))
}

// IsUnit reports whether a quaternion's length is within slack of 1. NaN never is.
func IsUnit(q world.Quat, slack float32) bool { return within(Length(q)-1, slack) }

func within(x, slack float32) bool { return x >= -slack && x <= slack }

// Normalized returns q at length 1.
func Normalized(q world.Quat) world.Quat {
	n := Length(q)
	return world.Quat{q[0] / n, q[1] / n, q[2] / n, q[3] / n}
}

// About returns the rotation by some radians about an axis of length 1.
func About(axis world.Vec3, angle float64) world.Quat {
	sin, cos := math.Sincos(angle / 2)
	s := float32(sin)
	return world.Quat{axis[0] * s, axis[1] * s, axis[2] * s, float32(cos)}
}

// AngleAbout returns the part of a rotation that is about an axis, between −π and π.
func AngleAbout(axis world.Vec3, q world.Quat) float64 {
	return wrap(2 * math.Atan2(float64(axis.Dot(world.Vec3(q[:3]))), float64(q[3])))
}

func wrap(angle float64) float64 { return math.Remainder(angle, 2*math.Pi) }

// FromEuler turns about z, then x, then y.
func FromEuler(angles world.Vec3) world.Quat {
	return About(Y, float64(angles[1])).Mul(About(X, float64(angles[0]))).Mul(About(Z, float64(angles[2])))
}

// ToEuler is the inverse of FromEuler, with x within ±π/2 and the others within ±π.
// It finds the sum and the difference of yaw and roll, which stays accurate when the pitch is vertical.
func ToEuler(q world.Quat) world.Vec3 {
	x, y, z, w := float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3])
	halfSum, halfDifference := math.Atan2(y+z, w-x), math.Atan2(y-z, w+x)
	pitch := 2*math.Atan2(math.Hypot(y-z, w+x), math.Hypot(y+z, w-x)) - math.Pi/2
	return world.Vec3{float32(pitch), float32(wrap(halfSum + halfDifference)), float32(wrap(halfSum - halfDifference))}
}
