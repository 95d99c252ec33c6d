// Package tesserawire reads and writes the bytes of the Tessera engine's
// network protocol. It keeps no state and decides nothing.
//
// As in the engine, bytes left over at the end of a message are ignored.
package tesserawire

import (
	"encoding/binary"
	"fmt"
	"math"

	"snaprelay/world"
)

// The first byte of a message. Types from 16 up exist only in the later engine.
const (
	TypeWelcome    = 1
	TypeSpawn      = 2
	TypeDespawn    = 3
	TypeInput      = 4
	TypeSnapshot   = 5
	TypeCustom     = 6
	TypeOwner      = 7
	TypePart       = 8
	TypeCompressed = 9
	TypeResume     = 18
	TypeLink       = 20
	TypeDelta      = 21
	TypeHide       = 22
	TypeForward    = 23
)

const poseSize = 28

var le = binary.LittleEndian

// reader walks one message. After its first failure every read yields zeros,
// so a parser checks err once, at the end.
type reader struct {
	name   string
	msg    []byte
	offset int
	err    error
}

// zeros stands in for a field that could not be read. None is longer.
var zeros [math.MaxUint8]byte

// open starts reading a message that must be of the given type.
func open(name string, messageType byte, msg []byte) reader {
	r := reader{name: name, msg: msg}
	if got := r.u8("type"); got != messageType {
		r.fail("type", 0, fmt.Sprintf("is %d, not %d", got, messageType))
	}
	return r
}

func (r *reader) fail(field string, offset int, problem string) {
	if r.err == nil {
		r.err = fmt.Errorf("%s: %s at offset %d %s", r.name, field, offset, problem)
	}
}

func (r *reader) take(field string, n int) []byte {
	if r.err != nil {
		return zeros[:n]
	}
	end := r.offset + n
	if end > len(r.msg) {
		r.fail(field, r.offset, fmt.Sprintf("runs past the end of the %d-byte message", len(r.msg)))
		return zeros[:n]
	}
	b := r.msg[r.offset:end:end]
	r.offset = end
	return b
}

func (r *reader) u8(field string) uint8   { return r.take(field, 1)[0] }
func (r *reader) u16(field string) uint16 { return le.Uint16(r.take(field, 2)) }
func (r *reader) u32(field string) uint32 { return le.Uint32(r.take(field, 4)) }
func (r *reader) str(field string) string { return string(r.take(field, int(r.u8(field)))) }
func (r *reader) rest() []byte            { return r.msg[r.offset:] }

// appendString cuts text at 255 bytes, as the engine does.
func appendString(dst []byte, s string) []byte {
	s = s[:min(len(s), math.MaxUint8)]
	return append(append(dst, byte(len(s))), s...)
}

func appendFloats(dst []byte, floats []float32) []byte {
	for _, f := range floats {
		dst = le.AppendUint32(dst, math.Float32bits(f))
	}
	return dst
}

// readFloats fills floats from b and returns the rest of b.
func readFloats(floats []float32, b []byte) []byte {
	for i := range floats {
		floats[i] = float(b[4*i:])
	}
	return b[4*len(floats):]
}

// The next two are readFloats without its loop, for what every record has.

func readVec3(v *world.Vec3, b []byte) []byte {
	rest := b[12:]
	v[0], v[1], v[2] = float(b), float(b[4:]), float(b[8:])
	return rest
}

func readQuat(q *world.Quat, b []byte) {
	_ = b[15]
	q[0], q[1], q[2], q[3] = float(b), float(b[4:]), float(b[8:]), float(b[12:])
}

func float(b []byte) float32 { return math.Float32frombits(le.Uint32(b)) }

func appendPose(dst []byte, p *world.Pose) []byte {
	return appendFloats(appendFloats(dst, p.Position[:]), p.Rotation[:])
}

func readPose(p *world.Pose, b []byte) []byte {
	readQuat(&p.Rotation, readVec3(&p.Position, b))
	return b[poseSize:]
}
