package layout

import (
	"encoding/binary"
	"math"

	"snaprelay/games/internal/turn"
	"snaprelay/world"
)

// unitSlack is how far from 1 the length of a coarse quaternion may be.
const unitSlack = 0.05

// zeros blanks the largest field of motion.
var zeros [4 * 8]byte

// motion is a pose as a record has it.
type motion struct {
	position   [3]float64
	quaternion [4]float64
	yaw        [1]float64
}

// components returns the numbers of a pose that a field holds, in the order of the wire.
func (m *motion) components(s *step) []float64 {
	switch s.role {
	case rolePosition:
		return m.position[:s.count]
	case roleX, roleY, roleZ:
		return m.position[s.role-roleX:][:1]
	case roleXYZW, roleWXYZ:
		return m.quaternion[:]
	}
	return m.yaw[:]
}

// split takes a scanned record apart, into its pose and a copy with the pose blanked, which it appends to opaque.
// It fails for a record that a pose cannot stand for to within precision.
func (g *Game) split(c *cells, record, opaque []byte, precision float64) (_ world.Pose, _ []byte, ok bool) {
	var m motion
	pose, copied := world.Pose{Rotation: world.Identity}, 0
	for _, i := range g.record.motion {
		s, found := &g.record.steps[i], &c[i]
		if found.typ == nil {
			if s.role <= roleZ {
				return pose, opaque, false
			}
			continue
		}
		opaque = s.extract(m.components(s), found, record, append(opaque, record[copied:found.start]...))
		copied = found.end
		if s.role > roleZ {
			if pose.Rotation, ok = g.rotation(s, &m); !ok {
				return pose, opaque, false
			}
		}
	}
	for axis, v := range m.position {
		if pose.Position[axis] = float32(v); !(math.Abs(float64(pose.Position[axis])-v) <= precision) {
			return pose, opaque, false
		}
	}
	return pose, append(opaque, record[copied:]...), len(g.record.motion) > 0
}

// extract reads a field of motion, and appends to opaque what stands in its place.
func (s *step) extract(components []float64, found *cell, record, opaque []byte) []byte {
	t, data := found.typ, record[found.start:]
	if s.modulo > 0 {
		part := found.value % s.modulo
		components[0] = float64(part)*s.scale + s.offset
		return t.append(opaque, found.value-part)
	}
	if t.class == float && t.size == 4 && !t.big { // the usual case, and worth its own loop
		for i := range components {
			components[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))*s.scale + s.offset
		}
	} else {
		for i := range components {
			v, size := t.read(data)
			components[i], data = t.toFloat(v)*s.scale+s.offset, data[size:]
		}
	}
	return append(opaque, zeros[:len(components)*max(t.size, 1)]...)
}

func (g *Game) rotation(s *step, m *motion) (_ world.Quat, ok bool) {
	if s.role == roleYaw {
		q := turn.About(g.description.Up, 2*math.Pi*m.yaw[0]/s.turn)
		return q, turn.IsUnit(q, unitSlack)
	}
	q := world.Quat{float32(m.quaternion[0]), float32(m.quaternion[1]), float32(m.quaternion[2]), float32(m.quaternion[3])}
	if s.role == roleWXYZ {
		q = world.Quat{q[1], q[2], q[3], q[0]}
	}
	return turn.Normalized(q), turn.IsUnit(q, unitSlack)
}

// join is the inverse of split: it appends the record for a pose and scanned opaque bytes.
//
// The bits that choose a field's width are among those bytes, so the true value fits
// that width. An estimate that does not is closer to the truth for being clamped.
func (g *Game) join(dst []byte, c *cells, opaque []byte, pose world.Pose) []byte {
	m := motion{position: [3]float64{float64(pose.Position[0]), float64(pose.Position[1]), float64(pose.Position[2])}}
	copied := 0
	for _, i := range g.record.motion {
		s, found := &g.record.steps[i], &c[i]
		if found.typ == nil {
			continue
		}
		dst, copied = append(dst, opaque[copied:found.start]...), found.end
		if s.role > roleZ {
			g.orient(&m, s, found.typ, pose.Rotation)
		}
		for _, component := range m.components(s) {
			v := found.typ.nearest((component - s.offset) / s.scale)
			if s.modulo > 0 {
				v = found.value + min(v, s.modulo-1, found.typ.nearest(math.Inf(1))-found.value)
			}
			dst = found.typ.append(dst, v)
		}
	}
	return append(dst, opaque[copied:]...)
}

// orient puts a rotation into m in the terms of a field.
func (g *Game) orient(m *motion, s *step, t *wireType, q world.Quat) {
	x, y, z, w := float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3])
	if s.role == roleXYZW {
		m.quaternion = [4]float64{x, y, z, w}
		return
	}
	if s.role == roleWXYZ {
		m.quaternion = [4]float64{w, x, y, z}
		return
	}
	yaw := turn.AngleAbout(g.description.Up, q) / (2 * math.Pi) * s.turn
	if t.integer() {
		yaw = math.Round(yaw)
	}
	least := -s.turn / 2
	if t.class == unsigned {
		least = 0
	}
	m.yaw[0] = yaw - s.turn*math.Floor((yaw-least)/s.turn)
}
