package godot4

import (
	"snaprelay/games/internal/turn"
	"snaprelay/world"
)

// readMotion sets the parts of a state that some properties have. HasPose says that they have a position.
// It reports whether each rotation among them is one.
func readMotion(s *world.State, properties []property, body []byte) (ok bool) {
	var angles world.Vec3
	var yaw float32
	if ok = true; s.Rotation == (world.Quat{}) {
		s.Rotation = world.Identity
	}
	flat := false
	for i := range properties {
		p := &properties[i]
		if !p.isMotion() {
			continue
		}
		kind, f := numbers(body[p.start:p.end])
		axes := f[p.shape.basis:][:p.shape.count]
		switch {
		case p.slot.role == position:
			copy(s.Position[p.slot.axis:], axes)
			s.Has, flat = s.Has|world.HasPose, int(p.slot.axis)+len(axes) < mostAxes
		case p.slot.role == velocity:
			copy(s.Velocity[p.slot.axis:], axes)
		case p.slot.role == spin:
			copy(s.Spin[p.slot.axis:], axes)
		case kind == typeQuaternion:
			s.Rotation = world.Quat(axes)
			ok = turn.IsUnit(s.Rotation, roundingError/2) && ok
		case kind == typeFloat && !p.slot.alone:
			yaw = axes[0]
		case kind != typeBasis:
			copy(angles[p.slot.axis:], axes)
		}
		switch kind {
		case typeTransform2D:
			ok = readBasis(s, turn.Basis{{f[0], f[1]}, {f[2], f[3]}, turn.Z}) && ok
		case typeTransform3D, typeBasis:
			ok = readBasis(s, turn.FromRows([9]float32(f[:9]))) && ok
		}
	}
	switch {
	case yaw != 0 && flat:
		s.Rotation = turn.About(turn.Z, float64(yaw))
	case yaw != 0:
		s.Rotation = turn.About(turn.Y, float64(yaw))
	case angles != world.Vec3{}:
		s.Rotation = turn.FromEuler(angles)
	}
	return ok
}

// measured marks a state whose motion has been read in full, with or without a position.
const measured = world.HasVelocity

// measure fills in the motion of a state, unless that makes no sense. It is then sent whenever it changes.
func measure(s *world.State, properties []property, body []byte) bool {
	read := *s
	if ok := readMotion(&read, properties, body); !ok || !finite(&read) {
		s.Rotation = world.Identity
		return false
	}
	*s = read
	s.Has |= measured
	return true
}

// read fills in a synchronizer's state from its Record. Opaque is what has not been taken for motion.
func (d *directory) read(sync *synchronizer, state *world.State) {
	p, body := &sync.place, state.Record[addressBytes:]
	if p.entry == nil || p.entry.isPlain() {
		if !sync.audited {
			sync.audited = true
			d.record(p, sync.origin, body)
		}
		p.read(state)
		return
	}
	*state = world.State{Stamp: state.Stamp, Record: state.Record, Opaque: state.Opaque[:0], Pushable: holdsPlace(state.Record)}
	properties := d.record(p, sync.origin, body)
	if !measure(state, properties, body) {
		return
	}
	end := 0
	for i := range properties {
		if f := &properties[i]; f.isMotion() {
			// The type stays, to tell which bytes were cut out.
			state.Opaque, end = append(state.Opaque, body[end:f.start+1]...), f.end
		}
	}
	state.Opaque = append(state.Opaque, body[end:]...)
}
