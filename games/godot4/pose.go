package godot4

import (
	"math"

	"snaprelay/games/internal/turn"
	"snaprelay/world"
)

// place says which properties of one synchronizer are motion.
type place struct {
	entry *poseEntry // nil if none matches
	// position and rotation are those of a plain entry.
	position, rotation int
	guess              guess
	unturned           bool // the entry's rotation has turned out to be none
}

var unplaced = place{position: nowhere, rotation: nowhere}

// A state's Opaque is two slots and then its Record without the two Variants of the pose.
// A slot is a Variant's type and the offset where it was cut out, or zeros.
const (
	slotBytes   = 3
	opaqueStart = 2 * slotBytes
)

// span is one property within a record.
type span struct{ start, end int }

func (p *place) find(record []byte) (position, rotation span, ok bool) {
	r := reader{rest: record[addressBytes:], offset: addressBytes}
	for i := 0; i <= max(p.position, p.rotation) && !r.failed; i++ {
		start := r.offset
		r.skipPacked()
		switch i {
		case p.position:
			position = span{start, r.offset}
		case p.rotation:
			rotation = span{start, r.offset}
		}
	}
	return position, rotation, p.position != nowhere && !r.failed && r.offset <= math.MaxUint16
}

// holdsPlace reports whether any property could be where a body is, whatever the config says.
func holdsPlace(record []byte) bool {
	for r := (reader{rest: record[addressBytes:]}); len(r.rest) > 0 && !r.failed; r.skipPacked() {
		switch r.rest[0] {
		case typeVector2, typeVector3, typeTransform2D, typeTransform3D:
			return true
		}
	}
	return false
}

// read fills in a state from its Record. A record that has no pose in that place, or one that could
// not be written back, is left without: it then travels as it is whenever it changes.
func (p *place) read(state *world.State) {
	record := state.Record
	*state = world.State{Stamp: state.Stamp, Record: record, Opaque: state.Opaque[:0], Pose: world.Pose{Rotation: world.Identity}}
	state.Pushable = holdsPlace(record)
	position, rotation, ok := p.find(record)
	if !ok || !p.believes(originOf(state), record[position.start:position.end], record[rotation.start:rotation.end]) {
		return
	}
	if p.rotation == nowhere {
		rotation = span{}
	}
	posed := *state
	positionType, rotationType := record[position.start], byte(0)
	if !readPosition(&posed, record[position.start:position.end]) {
		return
	}
	if p.rotation != nowhere {
		rotationType = record[rotation.start]
		if posed.Has&world.HasScale != 0 || !readRotation(&posed, record[rotation.start:rotation.end], axisOf(positionType)) {
			return
		}
	}
	if !finite(&posed) {
		return
	}
	opaque := le.AppendUint16(append(state.Opaque, positionType), uint16(position.start))
	opaque = le.AppendUint16(append(opaque, rotationType), uint16(rotation.start))
	first, second := position, rotation
	if second.start < first.start {
		first, second = second, first
	}
	// An offset counts only the bytes that are kept, since a float's width follows its value.
	slot := 0
	if second == rotation {
		slot = slotBytes
	}
	le.PutUint16(opaque[slot+1:], uint16(second.start-(first.end-first.start)))
	if first == rotation && first.end == second.start {
		opaque[slotBytes] |= rotationFirst
	}
	opaque = append(append(opaque, record[:first.start]...), record[first.end:second.start]...)
	posed.Opaque, posed.Has = append(opaque, record[second.end:]...), posed.Has|world.HasPose
	*state = posed
}

// rotationFirst, in the rotation's type, settles the order when both Variants were cut out at one offset.
const rotationFirst = 0x80

// restore appends the Record of a state that came as a pose and opaque bytes, unless those make no sense.
func restore(dst []byte, state *world.State) []byte {
	if len(state.Opaque) < opaqueStart+addressBytes {
		return dst
	}
	slots, kept := state.Opaque[:opaqueStart], state.Opaque[opaqueStart:]
	positionType, positionAt := slots[0], int(le.Uint16(slots[1:]))
	rotationType, rotationAt := slots[slotBytes]&^rotationFirst, int(le.Uint16(slots[slotBytes+1:]))
	if rotationType == 0 {
		rotationAt = positionAt
	}
	first, second := min(positionAt, rotationAt), max(positionAt, rotationAt)
	if first < addressBytes || second > len(kept) {
		return dst
	}
	positionLeads := positionAt <= rotationAt && slots[slotBytes]&rotationFirst == 0
	for i, before := range [][]byte{kept[:first], kept[first:second]} {
		if dst = append(dst, before...); positionLeads == (i == 0) {
			dst = appendPosition(dst, positionType, state)
		} else {
			dst = appendRotation(dst, rotationType, state, axisOf(positionType))
		}
	}
	return append(dst, kept[second:]...)
}

// axisOf returns what a single angle turns about: Z in 2D, and Y in 3D.
func axisOf(positionType byte) world.Vec3 {
	if positionType == typeVector2 {
		return turn.Z
	}
	return turn.Y
}

func finite(s *world.State) bool {
	sum := float64(s.Position.Length() + s.Scale.Length() + s.Velocity.Length() + s.Spin.Length() + s.Rotation[0] + s.Rotation[1] + s.Rotation[2] + s.Rotation[3])
	return !math.IsNaN(sum) && !math.IsInf(sum, 0)
}

// open returns a Variant's whole header, so that one of double precision matches no type, and its first floats.
func open(variant []byte) (header uint32, f [12]float32) {
	if len(variant) < headerBytes {
		return 0, f
	}
	for i := range min(len(f), len(variant)/4-1) {
		f[i] = math.Float32frombits(le.Uint32(variant[headerBytes+4*i:]))
	}
	return le.Uint32(variant), f
}

// numbers returns the type of a Variant that holds floats of either width, and the first of them.
func numbers(variant []byte) (kind byte, f [12]float32) {
	header, f := open(variant)
	for i := 0; header&wideFlag != 0 && i < len(f); i++ {
		if f[i] = 0; len(variant) >= headerBytes+8*(i+1) {
			f[i] = float32(math.Float64frombits(le.Uint64(variant[headerBytes+8*i:])))
		}
	}
	return byte(header), f
}

func readPosition(s *world.State, variant []byte) bool {
	switch header, f := open(variant); header {
	case typeVector2, typeVector3:
		s.Position = world.Vec3(f[:3])
		return true
	case typeTransform2D:
		s.Position = world.Vec3{f[4], f[5]}
		return readBasis(s, turn.Basis{{f[0], f[1]}, {f[2], f[3]}, turn.Z})
	case typeTransform3D:
		s.Position = world.Vec3(f[9:])
		return readBasis(s, turn.FromRows([9]float32(f[:9])))
	}
	return false
}

// roundingError is how far from square a game's rotations are allowed to have drifted.
const roundingError = 1e-3

// readBasis sets a state's rotation and scale. It fails for a matrix that mirrors, shears or flattens.
func readBasis(s *world.State, b turn.Basis) (ok bool) {
	s.Rotation, s.Scale, ok = b.Decompose(roundingError)
	s.Has |= world.HasScale
	return ok && s.Scale[1] > 0
}

func readRotation(s *world.State, variant []byte, axis world.Vec3) bool {
	switch header, f := open(variant); header {
	case typeFloat:
		s.Rotation = turn.About(axis, float64(f[0]))
	case typeFloat | wideFlag:
		s.Rotation = turn.About(axis, math.Float64frombits(le.Uint64(variant[4:])))
	case typeVector3:
		s.Rotation = turn.FromEuler(world.Vec3(f[:3]))
	case typeQuaternion:
		s.Rotation = world.Quat(f[:4])
		return turn.IsUnit(s.Rotation, roundingError/2)
	case typeBasis:
		return readBasis(s, turn.FromRows([9]float32(f[:9])))
	default:
		return false
	}
	return true
}

func appendFloats(dst []byte, floats ...float32) []byte {
	for _, f := range floats {
		dst = le.AppendUint32(dst, math.Float32bits(f))
	}
	return dst
}

func appendPosition(dst []byte, kind byte, s *world.State) []byte {
	dst, p := le.AppendUint32(dst, uint32(kind)), s.Position
	switch kind {
	case typeVector2:
		return appendFloats(dst, p[:2]...)
	case typeTransform2D:
		b := turn.Compose(turn.About(turn.Z, turn.AngleAbout(turn.Z, s.Rotation)), s.Scale)
		return appendFloats(dst, b[0][0], b[0][1], b[1][0], b[1][1], p[0], p[1])
	case typeTransform3D:
		b := turn.Compose(s.Rotation, s.Scale).Rows()
		dst = appendFloats(dst, b[:]...)
	}
	return appendFloats(dst, p[:]...)
}

func appendRotation(dst []byte, kind byte, s *world.State, axis world.Vec3) []byte {
	switch kind {
	case typeFloat:
		return appendFloats(le.AppendUint32(dst, typeFloat), float32(turn.AngleAbout(axis, s.Rotation)))
	case typeVector3:
		angles := turn.ToEuler(s.Rotation)
		return appendFloats(le.AppendUint32(dst, typeVector3), angles[:]...)
	case typeQuaternion:
		q := turn.Normalized(s.Rotation)
		return appendFloats(le.AppendUint32(dst, typeQuaternion), q[:]...)
	case typeBasis:
		b := turn.Compose(s.Rotation, s.Scale).Rows()
		return appendFloats(le.AppendUint32(dst, typeBasis), b[:]...)
	}
	return dst
}
