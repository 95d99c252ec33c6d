package layout

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

type class uint8

const (
	unsigned class = iota
	signed
	float
	text
)

// wireType is how one value is written. A value is held in 64 bits: an integer with its sign extended, a float as its bits.
type wireType struct {
	name  string
	class class
	size  int // zero: it depends on the value
	big   bool
}

var wireTypes = []wireType{
	{name: "u8", size: 1}, {name: "u16", size: 2}, {name: "u24", size: 3}, {name: "u32", size: 4}, {name: "u64", size: 8},
	{name: "i8", class: signed, size: 1}, {name: "i16", class: signed, size: 2}, {name: "i24", class: signed, size: 3},
	{name: "i32", class: signed, size: 4}, {name: "i64", class: signed, size: 8},
	{name: "f32", class: float, size: 4}, {name: "f64", class: float, size: 8},
	{name: "varint"}, {name: "zigzag", class: signed},
	{name: "bytes", class: text, size: 1}, {name: "string", class: text},
}

// Types returns the words for a field's type.
func Types() []string {
	var names []string
	for _, t := range wireTypes {
		names = append(names, t.name)
	}
	return names
}

func (t *wireType) integer() bool { return t.class <= signed }

// read returns the value at the start of data and its size, which is not positive if there is no such value.
func (t *wireType) read(data []byte) (uint64, int) {
	if t.size == 0 {
		return t.readVariable(data)
	}
	if len(data) < t.size {
		return 0, 0
	}
	var v uint64
	if len(data) >= 8 {
		v = binary.LittleEndian.Uint64(data) // what lies beyond the value is shifted out
	} else {
		for i, b := range data[:t.size] {
			v |= uint64(b) << (8 * i)
		}
	}
	spare := uint(64-8*t.size) & 63
	if t.big {
		v = bits.ReverseBytes64(v)
	} else {
		v <<= spare
	}
	if t.class == signed {
		return uint64(int64(v) >> spare), t.size
	}
	return v >> spare, t.size
}

func (t *wireType) readVariable(data []byte) (uint64, int) {
	switch t.class {
	case text:
		return 0, bytes.IndexByte(data, 0) + 1
	case signed:
		v, n := binary.Varint(data)
		return uint64(v), n
	}
	return binary.Uvarint(data)
}

// append writes a number.
func (t *wireType) append(dst []byte, v uint64) []byte {
	switch {
	case t.size == 0 && t.class == signed:
		return binary.AppendVarint(dst, int64(v))
	case t.size == 0:
		return binary.AppendUvarint(dst, v)
	case t.big:
		v = bits.ReverseBytes64(v << (64 - 8*t.size))
	}
	for i := range t.size {
		dst = append(dst, byte(v>>(8*i)))
	}
	return dst
}

// bits returns the width of an integer.
func (t *wireType) bits() int {
	if t.size == 0 {
		return 64
	}
	return 8 * t.size
}

// holds reports whether an integer type has the value.
func (t *wireType) holds(v int64) bool {
	if t.class == signed {
		return v>>(t.bits()-1) == v>>63
	}
	return v >= 0 && v>>t.bits() == 0
}

func (t *wireType) toFloat(v uint64) float64 {
	switch {
	case t.class == unsigned:
		return float64(v)
	case t.class == signed:
		return float64(int64(v))
	case t.size == 4:
		return float64(math.Float32frombits(uint32(v)))
	}
	return math.Float64frombits(v)
}

// nearest returns the value of the type that is closest to f.
func (t *wireType) nearest(f float64) uint64 {
	switch {
	case t.class == float && t.size == 4:
		return uint64(math.Float32bits(float32(f)))
	case t.class == float:
		return math.Float64bits(f)
	case t.class == signed:
		limit := math.Ldexp(1, t.bits()-1)
		return uint64(int64(min(max(math.Round(f), -limit), math.Nextafter(limit, 0))))
	}
	return uint64(min(max(math.Round(f), 0), math.Nextafter(math.Ldexp(1, t.bits()), 0)))
}

type role uint8

const (
	roleNone role = iota
	roleTick
	roleCount
	roleID
	rolePlayer
	roleOwner
	rolePrefab
	// The roles of motion.
	rolePosition
	roleX
	roleY
	roleZ
	roleXYZW
	roleWXYZ
	roleYaw
	roleLimit
)

var roleNames = []string{"", "tick", "count", "id", "player", "owner", "prefab", "position", "x", "y", "z", "quaternion", "quaternion_wxyz", "yaw"}

// Roles returns the words for a field's role.
func Roles() []string { return slices.Clone(roleNames[1:]) }

func (r role) String() string { return roleNames[r] }

func (r role) motion() bool { return r >= rolePosition }
