package inference

import (
	"encoding/binary"
	"math"

	"snaprelay/games/outline"
)

// number is one way to read some bits of a row.
type number struct {
	at, bits int
	storage  outline.Storage
	big      bool
}

func unsignedAt(offset, bytes int, big bool) number {
	return number{8 * offset, 8 * bytes, outline.Unsigned, big}
}

func (n number) end() int      { return n.at + n.bits }
func (n number) isFloat() bool { return n.storage == outline.Float }

// next returns the number of the same type that stands some places on.
func (n number) next(places int) number {
	n.at += places * n.bits
	return n
}

func (n number) overlaps(m number) bool { return n.at < m.end() && m.at < n.end() }

// field returns count numbers, starting with this one.
func (n number) field(count int, role, why string) Field {
	return Field{Value: outline.Value{At: n.at, Bits: uint8(n.bits), Count: uint8(count), Storage: n.storage, BigEndian: n.big}, Role: role, Why: why}
}

// raw reads the bits with one load, which the slack after a message allows. Only 64 bits must start on a byte.
func (n number) raw(row []byte) uint64 {
	word := row[n.at/8 : n.at/8+8]
	if n.big {
		return binary.BigEndian.Uint64(word) << (n.at % 8) >> (64 - n.bits)
	}
	return binary.LittleEndian.Uint64(word) >> (n.at % 8) << (64 - n.bits) >> (64 - n.bits)
}

func (n number) read(row []byte) float64 {
	v := outline.Value{Bits: uint8(n.bits), Storage: n.storage}
	return v.Stored(n.raw(row))
}

// wrapped returns a difference of raw values, the short way round.
func (n number) wrapped(difference uint64) int64 {
	return int64(difference<<(64-n.bits)) >> (64 - n.bits)
}

// quantum is the least that a value can change by.
func (n number) quantum(value float64) float64 {
	switch {
	case !n.isFloat():
		return 1
	case n.bits == 16:
		return math.Abs(value) / (1 << 10)
	}
	return math.Abs(value) / (1 << 23) // doubles are often widened singles
}

// grown returns an integer with more bytes at its high end.
func (n number) grown(bytes int) number {
	if n.bits += 8 * bytes; n.big {
		n.at -= 8 * bytes
	}
	return n
}

// widened lets an integer take in free high bytes, up to 32 bits, if the last is mostly zero and it is still sound: they only happened to matter little.
func (n number) widened(rows [][]byte, taken *claims, sound func(wide number) bool) number {
	for _, bits := range []int{32, 16} {
		wide := n.grown((bits - n.bits) / 8)
		if bits <= n.bits || !taken.free(wide.at, n.at) || !taken.free(n.end(), wide.end()) {
			continue
		}
		if 4*len(filter(rows, func(row []byte) bool { return wide.raw(row)>>(bits-8) != 0 })) <= len(rows) && sound(wide) {
			return wide
		}
	}
	return n
}

// plausible reports whether a float has the magnitudes of a quantity in a game. Other bytes seldom do.
func (n number) plausible(rows [][]byte) bool {
	var odd int
	var sizeable tally
	var anyBits uint64
	for _, row := range rows {
		v := math.Abs(n.read(row))
		if anyBits |= n.raw(row); v == 0 {
			continue
		}
		if sizeable.add(v > 2e-3); !(v > 1e-30 && v < 1e7) {
			if odd++; 50*odd > len(rows) {
				return false
			}
		}
	}
	return sizeable.share() > 0.1 && (n.bits < 64 || uint32(anyBits) != 0)
}

// types lists the whole-byte types that motion comes in, at a byte of a row.
func types(offset int, big bool) []number {
	at := 8 * offset
	return []number{
		{at, 32, outline.Float, big}, {at, 64, outline.Float, big}, {at, 16, outline.Float, big},
		{at, 16, outline.Signed, big}, {at, 16, outline.Unsigned, big}, {at, 32, outline.Signed, big},
		{at, 24, outline.Signed, big}, {at, 8, outline.Signed, big}, {at, 8, outline.Unsigned, big},
	}
}

// middle is the value that stands for zero, where an unsigned integer holds a quantity with a sign.
func (n number) middle() float64 {
	if n.storage == outline.Unsigned {
		return (math.Ldexp(1, n.bits) - 1) / 2
	}
	return 0
}

// fillsTopByte reports whether a signed integer often needs its highest byte.
func (n number) fillsTopByte(rows [][]byte) bool {
	return 20*len(filter(rows, func(row []byte) bool { return math.Abs(n.read(row)) >= math.Ldexp(1, n.bits-8) })) > len(rows)
}
