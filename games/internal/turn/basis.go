package turn

import "snaprelay/world"

// Unscaled is the scale that changes nothing.
var Unscaled = world.Vec3{1, 1, 1}

// rounding is how far from 1 the length of an unscaled axis may be.
const rounding = 1e-4

// Basis holds the images of the three axes, which are the columns of a matrix.
type Basis [3]world.Vec3

// FromRows reads a matrix that is written row by row.
func FromRows(rows [9]float32) (b Basis) {
	for i, f := range rows {
		b[i%3][i/3] = f
	}
	return b
}

// Rows is the inverse of FromRows.
func (b Basis) Rows() (rows [9]float32) {
	for i := range rows {
		rows[i] = b[i%3][i/3]
	}
	return rows
}

// Compose returns the basis that scales and then rotates.
func Compose(rotation world.Quat, scale world.Vec3) Basis {
	q := Normalized(rotation)
	x, y, z, w := q[0], q[1], q[2], q[3]
	return Basis{
		world.Vec3{1 - 2*(y*y+z*z), 2 * (x*y + z*w), 2 * (x*z - y*w)}.Scale(scale[0]),
		world.Vec3{2 * (x*y - z*w), 1 - 2*(x*x+z*z), 2 * (y*z + x*w)}.Scale(scale[1]),
		world.Vec3{2 * (x*z + y*w), 2 * (y*z - x*w), 1 - 2*(x*x+y*y)}.Scale(scale[2]),
	}
}

// Decompose is the inverse of Compose. It fails for a flattened axis, NaN, and axes that are more than skew from perpendicular.
// A mirror image becomes a negative scale on y, which keeps a 2D rotation in its plane.
func (b Basis) Decompose(skew float32) (rotation world.Quat, scale world.Vec3, ok bool) {
	for i := range b {
		scale[i] = b[i].Length()
	}
	if b.volume() < 0 {
		scale[1] = -scale[1]
	}
	for i := range b {
		b[i] = b[i].Scale(1 / scale[i])
		if within(scale[i]-1, rounding) {
			scale[i] = 1
		}
	}
	ok = within(b[0].Dot(b[1]), skew) && within(b[1].Dot(b[2]), skew) && within(b[2].Dot(b[0]), skew) && within(b.volume()-1, skew)
	return b.quat(), scale, ok
}

func (b Basis) volume() float32 { return b[0].Cross(b[1]).Dot(b[2]) }

// quat returns the rotation of an orthonormal basis, working from its largest component for accuracy.
func (b Basis) quat() world.Quat {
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
	return Normalized(multiples[best])
}
