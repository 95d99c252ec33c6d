package outline

import (
	"math"

	"snaprelay/games/internal/turn"
	"snaprelay/world"
)

// skew is how far from perpendicular the axes of a Basis may be.
const skew = 5e-4

// Decompose takes a Basis apart. It fails for one that is sheared or flattened.
func (v *Value) Decompose(row []byte) (rotation world.Quat, scale world.Vec3, ok bool) {
	var n [9]float32
	for i := range min(int(v.Count), len(n)) {
		n[i] = float32(v.Stored(v.Raw(row, i)))
	}
	if v.Count == 4 {
		return turn.Basis{{n[0], n[1]}, {n[2], n[3]}, turn.Z}.Decompose(skew)
	}
	return turn.FromRows(n).Decompose(skew)
}

// Compose is the inverse of Decompose.
func (v *Value) Compose(row []byte, rotation world.Quat, scale world.Vec3) {
	b := turn.Compose(rotation, scale)
	n := b.Rows()
	if v.Count == 4 {
		n = [9]float32{b[0][0], b[0][1], b[1][0], b[1][1]}
	}
	for i := range min(int(v.Count), len(n)) {
		v.SetRaw(row, i, v.Nearest(float64(n[i])))
	}
}

// Pose returns where a row of a message puts its object, and whether it has a position. Its values must fit.
// Only an Own row gets a rotation, to tell where the player faces: angles are taken to turn about z, then x, then y, and a lone one about y.
func (r *Row) Pose(message []byte) (pose world.Pose, placed bool) {
	row := message[r.Start:r.End]
	var angles world.Vec3
	pose.Rotation = world.Identity
	for i := range r.Values {
		v := &r.Values[i]
		var into []float32
		switch {
		case v.Meaning == Position:
			into, placed = pose.Position[:], true
		case !r.Own:
		case v.Meaning == Quaternion:
			into = pose.Rotation[:]
		case v.Meaning == Angle && v.Count == 1 && v.Axis == 0 && r.count(Angle) == 1:
			into = angles[1:]
		case v.Meaning == Angle:
			into = angles[:]
		case v.Meaning == Basis:
			pose.Rotation, _, _ = v.Decompose(row)
		}
		for n := range min(int(v.Count), len(into)-int(v.Axis)) {
			into[int(v.Axis)+n] = float32(v.Number(row, n))
		}
	}
	if angles != (world.Vec3{}) {
		pose.Rotation = turn.FromEuler(angles)
	}
	if !turn.IsUnit(pose.Rotation, 0.01) {
		pose.Rotation = world.Identity
	}
	return pose, placed && pose.Position.Length() < math.MaxFloat32
}

func (r *Row) count(meaning Meaning) (numbers int) {
	for _, v := range r.Values {
		if v.Meaning == meaning {
			numbers += int(v.Count)
		}
	}
	return numbers
}
