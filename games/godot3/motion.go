package godot3

import (
	"math"

	wire "snaprelay/games/godot3/internal/godot3wire"
	"snaprelay/games/internal/turn"
	"snaprelay/world"
)

const (
	// skew is how far from perpendicular two axes may be, or from 1 a length, through rounding alone.
	skew = 1e-4
	// steepestPitch keeps Euler angles away from the poles, near which a rotation does not determine them.
	steepestPitch = 1.5
)

// pivot returns the axis of a lone angle: z beside a 2D position, and otherwise y.
func (ps places) pivot() world.Vec3 {
	if v, _ := ps.find(wordPosition, wordTransform); v.Type() == wire.Vector2 || v.Type() == wire.Transform2D {
		return turn.Z
	}
	return turn.Y
}

// motion reads an object's motion. The state has none if the values could not be rebuilt from it.
func (ps places) motion() world.State {
	s := world.State{Pose: world.Pose{Rotation: world.Identity}, Scale: turn.Unscaled}
	for _, p := range ps {
		ok := true
		switch {
		case p.word == wordVelocity:
			s.Velocity, s.Has = vectorAt(p.Variant, 0), s.Has|world.HasVelocity
		case p.word == wordSpin && p.Type() == wire.Vector3:
			s.Spin, s.Has = vectorAt(p.Variant, 0), s.Has|world.HasVelocity
		case p.word == wordSpin:
			s.Spin, s.Has = ps.pivot().Scale(float32(number(p.Variant))), s.Has|world.HasVelocity
		case p.word == wordPosition:
			s.Position, s.Has = vectorAt(p.Variant, 0), s.Has|world.HasPose
		case p.word.isMotion():
			ok, s.Has = ps.readPose(p.Variant, &s), s.Has|world.HasPose
		}
		if !ok {
			return world.State{}
		}
	}
	if s.Scale != turn.Unscaled {
		s.Has |= world.HasScale
	}
	return s
}

// readPose reads a transform or a rotation.
func (ps places) readPose(v wire.Variant, s *world.State) (ok bool) {
	switch v.Type() {
	case wire.Transform:
		s.Position = vectorAt(v, 9)
		s.Rotation, s.Scale, ok = basisOf(v).Decompose(skew)
	case wire.Basis:
		s.Rotation, s.Scale, ok = basisOf(v).Decompose(skew)
	case wire.Transform2D:
		s.Position = vectorAt(v, 4)
		s.Rotation, s.Scale, ok = turn.Basis{vectorAt(v, 0), vectorAt(v, 2), turn.Z}.Decompose(skew)
	case wire.Quat:
		s.Rotation, ok = world.Quat{v.Float(0), v.Float(1), v.Float(2), v.Float(3)}, true
	case wire.Vector3:
		angles := vectorAt(v, 0)
		s.Rotation, ok = turn.FromEuler(angles), math.Abs(float64(angles[0])) < steepestPitch
	default:
		s.Rotation, ok = turn.About(ps.pivot(), math.Remainder(number(v), 2*math.Pi)), true
	}
	return ok && turn.IsUnit(s.Rotation, skew) // not so for an angle that is NaN
}

func number(v wire.Variant) float64 {
	if v.Type() == wire.Int {
		return float64(v.Int())
	}
	return v.Real()
}

func vectorAt(v wire.Variant, first int) world.Vec3 {
	if t := v.Type(); t == wire.Vector2 || t == wire.Transform2D {
		return world.Vec3{v.Float(first), v.Float(first + 1)}
	}
	return world.Vec3{v.Float(first), v.Float(first + 1), v.Float(first + 2)}
}

func basisOf(v wire.Variant) turn.Basis {
	var rows [9]float32
	for i := range rows {
		rows[i] = v.Float(i)
	}
	return turn.FromRows(rows)
}

// appendBlank appends a value with its motion zeroed. Numbers become the same whatever their width.
func appendBlank(dst []byte, p place) []byte {
	switch t := p.Type(); {
	case !p.word.isMotion():
		return append(dst, p.Data...)
	case t == wire.Real || t == wire.Int:
		return wire.AppendReal(dst, 0)
	default:
		return append(wire.AppendFloats(dst, t), make([]byte, len(p.Data)-wire.TagBytes)...)
	}
}

// appendMotion appends a value of the same type as p, taken from a state if it is motion.
func (ps places) appendMotion(dst []byte, p place, s *world.State) []byte {
	t := p.Type()
	switch {
	case !p.word.isMotion():
		return append(dst, p.Data...)
	case p.word == wordPosition:
		return appendVector(dst, t, s.Position)
	case p.word == wordVelocity:
		return appendVector(dst, t, s.Velocity)
	case p.word == wordSpin && t == wire.Vector3:
		return appendVector(dst, t, s.Spin)
	case p.word == wordSpin:
		return wire.AppendFloats(dst, wire.Real, ps.pivot().Dot(s.Spin))
	}
	rotation, scale, at := turn.Normalized(s.Rotation), turn.Unscaled, s.Position
	if s.Has&world.HasScale != 0 {
		scale = s.Scale
	}
	switch b := turn.Compose(rotation, scale); t {
	case wire.Transform:
		return wire.AppendFloats(dst, t, b[0][0], b[1][0], b[2][0], b[0][1], b[1][1], b[2][1], b[0][2], b[1][2], b[2][2], at[0], at[1], at[2])
	case wire.Basis:
		return wire.AppendFloats(dst, t, b[0][0], b[1][0], b[2][0], b[0][1], b[1][1], b[2][1], b[0][2], b[1][2], b[2][2])
	case wire.Transform2D:
		return wire.AppendFloats(dst, t, b[0][0], b[0][1], b[1][0], b[1][1], at[0], at[1])
	case wire.Quat:
		return wire.AppendFloats(dst, t, rotation[:]...)
	case wire.Vector3:
		return appendVector(dst, t, turn.ToEuler(rotation))
	default:
		return wire.AppendFloats(dst, wire.Real, float32(turn.AngleAbout(ps.pivot(), rotation)))
	}
}

func appendVector(dst []byte, t wire.Type, v world.Vec3) []byte {
	if t == wire.Vector2 {
		return wire.AppendFloats(dst, t, v[0], v[1])
	}
	return wire.AppendFloats(dst, t, v[:]...)
}
