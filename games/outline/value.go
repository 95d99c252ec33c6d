package outline

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

// MostNumbers is the most numbers that the values of one row may have together.
const MostNumbers = 32

// Meaning is what a value stands for.
type Meaning uint8

// The meanings. Where a row's numbers do not bear one out, as with a NaN or a sheared matrix, they keep every bit.
const (
	// Smooth is no motion and keeps every bit, but is predicted from its past, as suits a tick or a timer. It has at most 32 bits.
	Smooth Meaning = iota
	// Position has axes 0 to 2, in the game's units.
	Position
	// Velocity is the same, for each second.
	Velocity
	// Angle has axes 0 to 2, in radians. Angles keep their range and their order, whatever that is.
	Angle
	// Spin is in radians a second.
	Spin
	// Quaternion has axes 0 to 3, for x, y, z and w. It keeps its sign. With three, it is the smallest three in any order.
	Quaternion
	// Direction is a vector of length 1, with two or three axes.
	Direction
	// Basis is a rotation with its scale, as floats: three rows of three, or in 2D two columns of two.
	Basis
	meanings
)

// Storage is how a number is written.
type Storage uint8

// The storages.
const (
	Float    Storage = iota // IEEE 754, of 16, 32 or 64 bits
	Unsigned                // of 1 to 64 bits
	Signed                  // in two's complement
)

// Value is one number, or several of one type that follow each other.
type Value struct {
	// At is the offset from the start of the row, in bits.
	At      int
	Meaning Meaning
	Storage Storage
	// Bits is the width of each number, Count how many there are, and Axis which the first one is.
	Bits, Count, Axis uint8
	// BigEndian has the highest bit first, and counts the bits of each byte from its highest. Otherwise both are the lowest.
	BigEndian bool
	// A number means itself × Scale + Offset. A Scale of zero stands for 1.
	Scale, Offset float64
}

// Floats returns a value of little-endian 32-bit floats at some byte of a row.
func Floats(meaning Meaning, at, count int) Value {
	return Value{At: 8 * at, Meaning: meaning, Bits: 32, Count: uint8(count)}
}

// Fits reports whether the value is well formed, and lies within a row of some size.
func (v *Value) Fits(rowBytes int) bool {
	width := v.Bits >= 1 && v.Bits <= 64 && (v.Storage != Float || v.Bits == 16 || v.Bits == 32 || v.Bits == 64)
	return width && v.Meaning < meanings && v.Storage <= Signed && v.Count >= 1 && v.At >= 0 && v.At <= 8*rowBytes-int(v.Count)*int(v.Bits)
}

// Number returns what one of the numbers of a value that Fits means.
func (v *Value) Number(row []byte, i int) float64 {
	stored := v.Stored(v.Raw(row, i))
	if v.Scale != 0 {
		stored *= v.Scale
	}
	return stored + v.Offset
}

// Stored returns the number that some bits stand for, without Scale and Offset.
func (v *Value) Stored(raw uint64) float64 {
	switch unused := 64 - v.Bits; {
	case v.Storage == Unsigned:
		return float64(raw)
	case v.Storage == Signed:
		return float64(int64(raw<<unused) >> unused)
	case v.Bits == 32:
		return float64(math.Float32frombits(uint32(raw)))
	case v.Bits == 16:
		return float64(float16.Frombits(uint16(raw)).Float32())
	}
	return math.Float64frombits(raw)
}

// Nearest returns the bits of the nearest number that the value can hold. It undoes Stored.
func (v *Value) Nearest(stored float64) uint64 {
	switch half := math.Ldexp(1, int(v.Bits)-1); {
	case v.Storage == Unsigned:
		return uint64(min(max(math.Round(stored), 0), math.Nextafter(2*half, 0)))
	case v.Storage == Signed:
		return uint64(int64(min(max(math.Round(stored), -half), math.Nextafter(half, 0)))) & (1<<v.Bits - 1)
	case v.Bits == 32:
		return uint64(math.Float32bits(float32(stored)))
	case v.Bits == 16:
		return uint64(float16.Fromfloat32(float32(stored)).Bits())
	}
	return math.Float64bits(stored)
}

// Raw returns the bits of one of the numbers of a value that Fits.
func (v *Value) Raw(row []byte, i int) (raw uint64) {
	at, bits := v.At+i*int(v.Bits), int(v.Bits)
	if bits == 32 && at%8 == 0 && !v.BigEndian {
		return uint64(binary.LittleEndian.Uint32(row[at/8:]))
	}
	for done := 0; done < bits; {
		inByte, inNumber, n := v.piece(at, done)
		raw |= uint64(row[(at+done)/8]>>inByte) & (1<<n - 1) << inNumber
		done += n
	}
	return raw
}

// SetRaw replaces those bits.
func (v *Value) SetRaw(row []byte, i int, raw uint64) {
	at, bits := v.At+i*int(v.Bits), int(v.Bits)
	if bits == 32 && at%8 == 0 && !v.BigEndian {
		binary.LittleEndian.PutUint32(row[at/8:], uint32(raw))
		return
	}
	for done := 0; done < bits; {
		inByte, inNumber, n := v.piece(at, done)
		b, mask := &row[(at+done)/8], byte(1<<n-1)<<inByte
		*b = *b&^mask | byte(raw>>inNumber)<<inByte&mask
		done += n
	}
}

// piece says where the next bits of a number that lie in one byte stand, and how many they are.
func (v *Value) piece(at, done int) (inByte, inNumber, n int) {
	skipped := (at + done) % 8
	if n = min(8-skipped, int(v.Bits)-done); v.BigEndian {
		return 8 - skipped - n, int(v.Bits) - done - n, n
	}
	return skipped, done, n
}
