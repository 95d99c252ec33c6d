package fields

import (
	"bytes"
	"encoding/binary"
	"math"
	"regexp"
	"strconv"

	"snaprelay/games/outline"
)

type class uint8

const (
	unsigned class = iota
	signed
	float
	text
	padding
)

// wireType is how one value is written. A value is held in 64 bits: an integer with its sign extended, a float as its bits.
type wireType struct {
	name  string
	class class
	width int           // in bits; zero: it depends on the value
	codec outline.Value // of one number of fixed width
}

var namedTypes = map[string]wireType{
	"f16": {class: float, width: 16}, "f32": {class: float, width: 32}, "f64": {class: float, width: 64},
	"varint": {}, "zigzag": {class: signed},
	"bytes": {class: text, width: 8}, "string": {class: text}, "align": {class: padding},
}

var integerPattern = regexp.MustCompile(`^[ui][1-9]\d?$`)

const expectedType = "u1 to u64, i2 to i64, f16, f32, f64, varint, zigzag, bytes, string or align"

// Types returns the words for a field's type, without the integers that are not of a usual width.
func Types() []string {
	return []string{"u8", "u16", "u24", "u32", "u64", "i8", "i16", "i24", "i32", "i64", "f16", "f32", "f64", "varint", "zigzag", "bytes", "string", "align"}
}

func typeNamed(name string, big bool) (wireType, bool) {
	t, known := namedTypes[name]
	if integerPattern.MatchString(name) && name != "i1" {
		t.width, _ = strconv.Atoi(name[1:])
		if known = t.width <= 64; name[0] == 'i' {
			t.class = signed
		}
	}
	t.name, t.codec = name, outline.Value{Storage: outline.Unsigned, Bits: uint8(t.width), Count: 1, BigEndian: big}
	switch t.class {
	case signed:
		t.codec.Storage = outline.Signed
	case float:
		t.codec.Storage = outline.Float
	}
	return t, known
}

func (t *wireType) integer() bool { return t.class <= signed }

func (t *wireType) number() bool { return t.class <= float }

// The sizes that stand for a value that cannot be read.
const (
	cutShort = -1 - iota
	tooLong
	offByte
)

// read returns the value at some bit, and its size in bits. Data ends at the bit limit.
func (t *wireType) read(data []byte, at, limit int) (uint64, int) {
	if t.width == 0 {
		return t.readVariable(data, at, limit)
	}
	if t.width > limit-at {
		return 0, cutShort
	}
	return t.get(data, at), t.width
}

// get returns a value of fixed width that is known to be there.
func (t *wireType) get(data []byte, at int) (v uint64) {
	spare := uint(64-t.width) & 63
	switch first, skipped := at>>3, uint(at&7); {
	case len(data)-first < 8 || skipped > spare:
		codec := t.codec
		codec.At = at
		v = codec.Raw(data, 0) << spare
	case t.codec.BigEndian:
		v = binary.BigEndian.Uint64(data[first:]) << skipped
	default:
		v = binary.LittleEndian.Uint64(data[first:]) >> skipped << spare
	}
	if t.class == signed {
		return uint64(int64(v) >> spare)
	}
	return v >> spare
}

func (t *wireType) readVariable(data []byte, at, limit int) (v uint64, size int) {
	switch {
	case t.class == padding && -at&7 <= limit-at:
		return 0, -at & 7
	case t.class == padding:
		return 0, cutShort
	case at%8 != 0:
		return 0, offByte
	}
	switch data = data[at/8 : limit/8]; t.class {
	case text:
		size = bytes.IndexByte(data, 0) + 1
	case signed:
		var negative int64
		negative, size = binary.Varint(data)
		v = uint64(negative)
	default:
		v, size = binary.Uvarint(data)
	}
	switch {
	case size == 0:
		return 0, cutShort
	case size < 0:
		return 0, tooLong
	}
	return v, 8 * size
}

// set replaces a value of fixed width.
func (t *wireType) set(data []byte, at int, v uint64) {
	codec := t.codec
	codec.At = at
	codec.SetRaw(data, 0, v)
}

// append writes a number that takes whole bytes.
func (t *wireType) append(dst []byte, v uint64) []byte {
	switch {
	case t.width == 0 && t.class == signed:
		return binary.AppendVarint(dst, int64(v))
	case t.width == 0:
		return binary.AppendUvarint(dst, v)
	}
	at := 8 * len(dst)
	dst = append(dst, make([]byte, t.width/8)...)
	t.set(dst, at, v)
	return dst
}

// bits returns the width of an integer.
func (t *wireType) bits() int {
	if t.width == 0 {
		return 64
	}
	return t.width
}

// holds reports whether an integer type has the value.
func (t *wireType) holds(v int64) bool {
	if t.class == signed {
		return v>>(t.bits()-1) == v>>63
	}
	return v >= 0 && v>>t.bits() == 0
}

func (t *wireType) toFloat(v uint64) float64 {
	switch t.class {
	case unsigned:
		return float64(v)
	case signed:
		return float64(int64(v))
	}
	return t.codec.Stored(v)
}

// nearest returns the value of the type that is closest to f.
func (t *wireType) nearest(f float64) uint64 {
	switch t.class {
	case float:
		return t.codec.Nearest(f)
	case signed:
		limit := math.Ldexp(1, t.bits()-1)
		return uint64(int64(min(max(math.Round(f), -limit), math.Nextafter(limit, 0))))
	}
	return uint64(min(max(math.Round(f), 0), math.Nextafter(math.Ldexp(1, t.bits()), 0)))
}
