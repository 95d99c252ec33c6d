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
