package calls

import (
	"math"

	"snaprelay/games/internal/godot/variant"
	"snaprelay/games/internal/turn"
	"snaprelay/games/outline"
	"snaprelay/world"
)

const (
	// skew is how far from perpendicular two axes may be, or from 1 a length, through rounding alone.
	skew = 1e-4
	// steepestPitch keeps Euler angles away from the poles, near which a rotation does not determine them.
	steepestPitch = 1.5
	// farthest is beyond any real position, and short of an infinite one.
	farthest = 1e18
)

// pivot returns the axis of a lone angle: z beside a 2D position, and otherwise y.
func (ps places) pivot() world.Vec3 {
	if p := ps.find(wordPosition, wordTransform); p != nil && p.isFlat() {
		return turn.Z
	}
	if ps.find(wordY) != nil && ps.find(wordZ) == nil {
		return turn.Z
	}
	return turn.Y
}

func (p *place) isFlat() bool {
	return p.kind == variant.Vector2 || p.kind == variant.Vector2i || p.kind == variant.Transform2D
}

// holdPosition reports whether the places say where their object is.
func (ps places) holdPosition() bool {
	return ps.find(wordTransform, wordPosition, wordX, wordY, wordZ) != nil
}

func (ps places) position(data []byte) (at world.Vec3) {
	for i := range ps {
		switch p := &ps[i]; {
		case p.word == wordPosition:
			return p.vector(data, 0)
		case p.word == wordTransform && p.isFlat():
			return p.vector(data, 4)
		case p.word == wordTransform:
			return p.vector(data, 9)
		case p.word >= wordX && p.word <= wordZ:
			at[p.word-wordX] = float32(p.number(data, 0))
		}
	}
	return at
}

// motion reads an object's motion. The state has none if the values could not be rebuilt from it.
func (ps places) motion(data []byte) world.State {
	s := world.State{Pose: world.Pose{Position: ps.position(data), Rotation: world.Identity}, Scale: turn.Unscaled}
	var angles world.Vec3
	for i := range ps {
		p, has := &ps[i], world.HasPose
		switch meaning, axis, single := p.word.axis(); {
		case !p.isRounded():
			has = 0
		case p.word == wordVelocity:
			s.Velocity, has = p.vector(data, 0), world.HasVelocity
		case p.word == wordSpin && p.kind == variant.Vector3:
			s.Spin, has = p.vector(data, 0), world.HasVelocity
		case p.word == wordSpin:
			s.Spin, has = ps.pivot().Scale(float32(p.number(data, 0))), world.HasVelocity
		case p.word == wordTransform || p.word == wordRotation:
			if !ps.readRotation(data, p, &s) {
				return world.State{}
			}
		case single && meaning == outline.Velocity:
			s.Velocity[axis], has = float32(p.number(data, 0)), world.HasVelocity
		case single && meaning == outline.Quaternion:
			s.Rotation[axis] = float32(p.number(data, 0))
		case single && meaning == outline.Angle:
			angles[axis] = float32(p.number(data, 0))
			s.Rotation = turn.FromEuler(angles)
		}
		s.Has |= has
	}
	if s.Scale != turn.Unscaled {
		s.Has |= world.HasScale
	}
	if s.Has == world.HasVelocity { // how far it leads in a moment is judged as a pose is
		s.Position, s.Rotation, s.Has = s.Velocity.Scale(1.0/outline.RateFactor), turn.FromEuler(s.Spin.Scale(1.0/outline.RateFactor)), world.HasPose
		s.Velocity, s.Spin = world.Vec3{}, world.Vec3{}
	}
	if !turn.IsUnit(s.Rotation, skew) { // as it is for an angle that is NaN
		return world.State{}
	}
	return s
}

// isRounded reports whether a small change to a place need not be sent natively. A direction may be any vector, so it is not.
func (p *place) isRounded() bool { return p.word.isMotion() && p.word != wordDirection }

// readRotation reads a transform's or a rotation's.
func (ps places) readRotation(data []byte, p *place, s *world.State) (ok bool) {
	switch p.kind {
	case variant.Transform, variant.Basis:
		var rows [9]float32
		for i := range rows {
			rows[i] = float32(p.number(data, i))
		}
		s.Rotation, s.Scale, ok = turn.FromRows(rows).Decompose(skew)
	case variant.Transform2D:
		s.Rotation, s.Scale, ok = turn.Basis{p.vector(data, 0), p.vector(data, 2), turn.Z}.Decompose(skew)
	case variant.Quat:
		v := p.vector(data, 0)
		s.Rotation, ok = world.Quat{v[0], v[1], v[2], float32(p.number(data, 3))}, true
	case variant.Vector3:
		angles := p.vector(data, 0)
		s.Rotation, ok = turn.FromEuler(angles), math.Abs(float64(angles[0])) < steepestPitch
	default:
		s.Rotation, ok = turn.About(ps.pivot(), math.Remainder(p.number(data, 0), 2*math.Pi)), true
	}
	return ok
}

func (p *place) vector(data []byte, first int) world.Vec3 {
	v := world.Vec3{float32(p.number(data, first)), float32(p.number(data, first+1))}
	if !p.isFlat() {
		v[2] = float32(p.number(data, first+2))
	}
	return v
}

// appendBlank appends a value with its motion, or a row's stamp, zeroed. Numbers become the same whatever their width.
func appendBlank(dst, data []byte, p *place) []byte {
	switch {
	case !p.isRounded() && p.word != wordStamp:
		return append(dst, p.bytes(data)...)
	case p.kind == variant.Real || p.kind == variant.Int:
		return variant.AppendReal(dst, 0)
	default:
		return append(appendFloats(dst, p.kind), make([]byte, p.end-p.at)...)
	}
}

// appendFloats is for Godot 3, since only its records are ever rebuilt from their motion.
func appendFloats(dst []byte, t variant.Type, components ...float32) []byte {
	return variant.Godot3.AppendFloats(dst, t, components...)
}

// appendMotion appends a value of the same type as p, taken from a state if it is motion.
func (ps places) appendMotion(dst, data []byte, p *place, s *world.State) []byte {
	t := p.kind
	switch {
	case !p.word.isMotion():
		return append(dst, p.bytes(data)...)
	case p.word == wordPosition:
		return appendVector(dst, t, s.Position)
	case p.word == wordVelocity:
		return appendVector(dst, t, s.Velocity)
	case p.word == wordSpin && t == variant.Vector3:
		return appendVector(dst, t, s.Spin)
	case p.word == wordSpin:
		return appendFloats(dst, variant.Real, ps.pivot().Dot(s.Spin))
	}
	rotation, scale, at := turn.Normalized(s.Rotation), turn.Unscaled, s.Position
	if s.Has&world.HasScale != 0 {
		scale = s.Scale
	}
	switch b := turn.Compose(rotation, scale); t {
	case variant.Transform:
		return appendFloats(dst, t, b[0][0], b[1][0], b[2][0], b[0][1], b[1][1], b[2][1], b[0][2], b[1][2], b[2][2], at[0], at[1], at[2])
	case variant.Basis:
		return appendFloats(dst, t, b[0][0], b[1][0], b[2][0], b[0][1], b[1][1], b[2][1], b[0][2], b[1][2], b[2][2])
	case variant.Transform2D:
		return appendFloats(dst, t, b[0][0], b[0][1], b[1][0], b[1][1], at[0], at[1])
	case variant.Quat:
		return appendFloats(dst, t, rotation[:]...)
	case variant.Vector3:
		return appendVector(dst, t, turn.ToEuler(rotation))
	default:
		return appendFloats(dst, variant.Real, float32(turn.AngleAbout(ps.pivot(), rotation)))
	}
}

func appendVector(dst []byte, t variant.Type, v world.Vec3) []byte {
	if t == variant.Vector2 {
		return appendFloats(dst, t, v[0], v[1])
	}
	return appendFloats(dst, t, v[:]...)
}
