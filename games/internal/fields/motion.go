package fields

import (
	"encoding/binary"
	"math"

	"snaprelay/games/internal/turn"
	"snaprelay/world"
)

// unitSlack is how far from 1 the length of a coarse quaternion or direction may be.
const unitSlack = 0.05

// motion is what a record says of an object's, in the order of the wire.
type motion struct {
	position, velocity, spin [3]float64
	rotation                 [4]float64
	form                     *step // of the rotation
}

func (m *motion) components(s *step) []float64 {
	axis := meanings[s.role].axis
	switch {
	case s.role <= z:
		return m.position[axis:][:s.count]
	case s.role == spin:
		return m.spin[:s.count]
	case s.role >= velocity:
		return m.velocity[axis:][:s.count]
	}
	m.form = s
	return m.rotation[axis:][:s.count]
}

// alone returns the cells of a record that stands by itself, if data is exactly one.
func (r *Reader) alone(f *Format, data []byte) ([]cell, bool) {
	r.prepare(f, data)
	if f.record.width > 0 {
		return f.record.cells, r.whole(&f.record, 0, 8*len(data)) == 8*len(data)
	}
	r.tracing, r.trace = true, r.trace[:0]
	end := r.whole(&f.record, 0, 8*len(data))
	return r.trace, end == 8*len(data)
}

// IsRecord reports whether data is exactly one record.
func (r *Reader) IsRecord(f *Format, data []byte) bool {
	_, fits := r.alone(f, data)
	return fits
}

// Split puts a record's motion into its state, and appends to opaque a copy with the motion blanked.
// It leaves alone the state of a record that a pose cannot stand for to within precision.
func (r *Reader) Split(f *Format, state *world.State, up world.Vec3, precision float64, opaque []byte) []byte {
	var m motion
	var seen roleSet
	cells, _ := r.alone(f, state.Record)
	shrunk := 0 // in bits, by varints that became a single zero
	opaque = append(opaque, state.Record...)
	for i := range cells {
		if c := &cells[i]; c.role.motion() && !c.nested {
			seen |= 1 << c.role
			opaque = c.extract(m.components(c.step), state.Record, opaque, c.start-shrunk)
			shrunk = 8 * (len(state.Record) - len(opaque))
		}
	}
	if axes := f.record.within & setOf(x, y, z); !seen.has(position) && (axes == 0 || seen&axes != axes) {
		return opaque
	}
	rotation, unit := m.quaternion(up)
	at := narrowed(m.position)
	for axis, v := range m.position {
		unit = unit && math.Abs(float64(at[axis])-v) <= precision
	}
	if unit {
		state.Pose, state.Opaque, state.Has = world.Pose{Position: at, Rotation: rotation}, opaque, world.HasPose
		state.Velocity, state.Spin = narrowed(m.velocity), narrowed(m.spin)
	}
	return opaque
}

func narrowed(v [3]float64) world.Vec3 {
	return world.Vec3{float32(v[0]), float32(v[1]), float32(v[2])}
}

// extract reads a field of motion, and blanks it at some bit of opaque.
func (c *cell) extract(components []float64, record, opaque []byte, at int) []byte {
	t, from := c.typ, c.start
	if t.class == float && t.width == 32 && !t.codec.BigEndian && from%8 == 0 { // the usual case, and worth its own loop
		for i := range components {
			components[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(record[from/8+4*i:])))*c.scale + c.offset
		}
		clear(opaque[at/8:][:4*len(components)])
		return opaque
	}
	var kept uint64
	for i := range components {
		v, size := t.read(record, from, c.end)
		if c.modulo > 0 {
			kept, v = v-v%c.modulo, v%c.modulo
		}
		components[i], from = t.toFloat(v)*c.scale+c.offset, from+size
	}
	if t.width == 0 {
		opaque = opaque[:at/8]
		for range components {
			opaque = t.append(opaque, kept)
		}
		return append(opaque, record[c.end/8:]...)
	}
	for i := range components {
		t.set(opaque, at+i*t.width, kept)
	}
	return opaque
}

// quaternion returns a rotation that changes by as much as the record's does.
func (m *motion) quaternion(up world.Vec3) (_ world.Quat, unit bool) {
	if m.form == nil {
		return world.Identity, true
	}
	v := m.rotation
	q := world.Quat{float32(v[0]), float32(v[1]), float32(v[2]), float32(v[3])}
	switch m.form.role {
	case xyzw:
	case wxyz:
		q = world.Quat{q[1], q[2], q[3], q[0]}
	case smallestThree:
		q[3] = float32(math.Sqrt(1 - v[0]*v[0] - v[1]*v[1] - v[2]*v[2]))
	case direction:
		return turn.FromEuler(narrowed([3]float64{math.Atan2(v[2], math.Hypot(v[0], v[1])), math.Atan2(v[1], v[0])})), turn.IsUnit(q, unitSlack)
	case euler:
		q = turn.FromEuler(world.Vec3(q[:3]))
	default:
		if q = turn.About(up, v[1]); v[0] != 0 || v[2] != 0 {
			q = q.Mul(turn.About(world.Vec3{up[1], up[2], up[0]}, v[0])).Mul(turn.About(world.Vec3{up[2], up[0], up[1]}, v[2]))
		}
		return q, turn.IsUnit(q, unitSlack)
	}
	return turn.Normalized(q), turn.IsUnit(q, unitSlack)
}

// Join undoes Split, for what version 1 of frames can carry: a position, and a quaternion or a yaw, in whole bytes.
// It appends nothing for bytes that are not a record's.
//
// The bits that choose a field's width are among the opaque bytes, so the true value fits
// that width. An estimate that does not is closer to the truth for being clamped.
func (r *Reader) Join(f *Format, dst, opaque []byte, pose world.Pose, up world.Vec3) []byte {
	cells, fits := r.alone(f, opaque)
	if !fits {
		return dst
	}
	m := motion{position: [3]float64{float64(pose.Position[0]), float64(pose.Position[1]), float64(pose.Position[2])}}
	copied := 0
	for i := range cells {
		c := &cells[i]
		if !c.role.motion() {
			continue
		}
		dst, copied = append(dst, opaque[copied:c.start/8]...), c.end/8
		q := pose.Rotation
		if c.role == wxyz {
			q = world.Quat{q[3], q[0], q[1], q[2]}
		}
		m.rotation = [4]float64{float64(q[0]), float64(q[1]), float64(q[2]), float64(q[3])}
		for _, component := range m.components(c.step) {
			stored := (component - c.offset) / c.scale
			if c.role == yaw {
				stored = c.wrap(turn.AngleAbout(up, q) / (2 * math.Pi) * c.turn)
			}
			v := c.typ.nearest(stored)
			if c.modulo > 0 {
				kept, _ := c.typ.read(opaque, c.start, c.end)
				v = kept + min(v, c.modulo-1, c.typ.nearest(math.Inf(1))-kept)
			}
			dst = c.typ.append(dst, v)
		}
	}
	return append(dst, opaque[copied:]...)
}

// wrap brings an angle into the range of its field.
func (c *cell) wrap(angle float64) float64 {
	if c.typ.integer() {
		angle = math.Round(angle)
	}
	least := -c.turn / 2
	if c.typ.class == unsigned {
		least = 0
	}
	return angle - c.turn*math.Floor((angle-least)/c.turn)
}
