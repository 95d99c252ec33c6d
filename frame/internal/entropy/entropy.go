// Package entropy is a range coder for symbols with fixed probabilities, each
// followed by plain bits. The symbols grow from the front of a buffer and the
// bits from its back, so the bits cost no multiplication or division.
package entropy

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

const (
	// Symbols is the size of every alphabet.
	Symbols = 34
	// Total is the sum of a table's frequencies.
	Total     = 1 << totalBits
	totalBits = 15
	// CostUnit is the cost of one bit.
	CostUnit = 256
	// Slack bounds the bytes that a buffer takes beyond the cost of its steps.
	Slack = 4

	top = 1 << 24
)

// Table holds cumulative frequencies: symbol s covers t[s] up to t[s+1].
type Table [Symbols + 1]uint16

// Model is a table with what makes coding by it quick.
type Model struct {
	table Table
	costs [Symbols]uint16
	first [1 << hintBits]uint8 // the symbol at the start of each equal part of the total
}

const hintBits = 5

// Model returns a table's model.
func (t *Table) Model() Model {
	m := Model{table: *t}
	for s := range m.costs {
		// The 2 covers rounding, here and in the coder.
		m.costs[s] = uint16((totalBits-math.Log2(float64(t[s+1]-t[s])))*CostUnit) + 2
	}
	symbol := uint8(0)
	for part := range m.first {
		for t[symbol+1] <= uint16(part)<<(totalBits-hintBits) {
			symbol++
		}
		m.first[part] = symbol
	}
	return m
}

// Step is one symbol and its plain bits, ready to be written.
type Step struct {
	start, size uint16
	bits        uint32
	width       uint16
	cost        uint16
}

// Step returns the step for a symbol, and up to 32 plain bits.
func (m *Model) Step(symbol int, plain uint32, width int) Step {
	return Step{m.table[symbol], m.table[symbol+1] - m.table[symbol], plain, uint16(width), m.costs[symbol] + uint16(width)*CostUnit}
}

// Plain returns a step of plain bits alone.
func Plain(plain uint32, width int) Step {
	return Step{0, Total, plain, uint16(width), uint16(width) * CostUnit}
}

// Cost returns an upper bound on the step's size.
func (s Step) Cost() int { return int(s.cost) }

// Encoder writes steps.
type Encoder struct {
	front, back []byte
	start       int
	low         uint64 // with the bits that have been shifted out of the span and not yet written, and their carry
	span        uint32
	shifted     uint
	plain       uint64
	plainWidth  uint
}

// Reset starts a buffer that is appended to dst.
func (e *Encoder) Reset(dst []byte) {
	*e = Encoder{front: dst, back: e.back[:0], start: len(dst), span: math.MaxUint32}
}

// shiftFor returns the whole bytes, in bits, that bring a span back to at least top.
func shiftFor(span uint32) uint { return uint(bits.LeadingZeros32(span|1)) & 24 }

// Write appends steps.
func (e *Encoder) Write(steps []Step) {
	for _, s := range steps {
		if s.size != Total {
			unit := e.span >> totalBits
			span := unit * uint32(s.size)
			shift := shiftFor(span)
			e.low, e.span = (e.low+uint64(unit*uint32(s.start)))<<shift, span<<shift
			if e.shifted += shift; e.shifted >= 16 {
				e.drain()
			}
		}
		e.plain |= uint64(s.bits) << (e.plainWidth & 63)
		if e.plainWidth += uint(s.width); e.plainWidth >= 32 {
			e.back = binary.LittleEndian.AppendUint32(e.back, uint32(e.plain))
			e.plain, e.plainWidth = e.plain>>32, e.plainWidth-32
		}
	}
}

func (e *Encoder) drain() {
	if e.low>>(32+e.shifted) != 0 {
		for i := len(e.front) - 1; i >= e.start; i-- {
			if e.front[i]++; e.front[i] != 0 {
				break
			}
		}
	}
	for ; e.shifted > 0; e.shifted -= 8 {
		e.front = append(e.front, byte(e.low>>(24+e.shifted)))
	}
	e.low &= math.MaxUint32
}

// Finish returns dst with the buffer. The symbols end with as few bytes as decode the same whatever follows.
func (e *Encoder) Finish() []byte {
	e.drain()
	for shift, free := uint(8), uint64(top-1); ; shift, free = shift+8, free>>8 {
		if value := (e.low + free) &^ free; value+free < e.low+uint64(e.span) {
			e.low, e.shifted = value<<shift, shift
			e.drain()
			break
		}
	}
	for range (e.plainWidth + 7) / 8 {
		e.back, e.plain = append(e.back, byte(e.plain)), e.plain>>8
	}
	slices.Reverse(e.back)
	return append(e.front, e.back...)
}

// Decoder reads what an Encoder wrote. Past either end it reads zeros, and Overrun says so.
type Decoder struct {
	padded     []byte // the buffer between zeros, so that a read needs no branch
	size       int
	front      int // bytes
	back       int // bits
	code, span uint32
}

const padding = 8

// Reset starts on a buffer.
func (d *Decoder) Reset(data []byte) {
	var zeros [padding]byte
	padded := append(append(append(d.padded[:0], zeros[:]...), data...), zeros[:]...)
	*d = Decoder{padded: padded, size: len(data), front: 4, code: binary.BigEndian.Uint32(padded[padding:]), span: math.MaxUint32}
}

// Symbol reads a symbol.
func (d *Decoder) Symbol(m *Model) int {
	unit := d.span >> totalBits
	value := uint16(min(d.code/unit, Total-1))
	symbol := int(m.first[value>>(totalBits-hintBits)])
	for m.table[symbol+1] <= value {
		symbol++
	}
	start := m.table[symbol]
	span := unit * uint32(m.table[symbol+1]-start)
	shift := shiftFor(span)
	next := binary.BigEndian.Uint32(d.padded[padding+min(d.front, d.size):])
	d.code = uint32((uint64(d.code-unit*uint32(start))<<32 | uint64(next)) << shift >> 32)
	d.span, d.front = span<<shift, d.front+int(shift/8)
	return symbol
}

// Plain reads up to 32 plain bits.
func (d *Decoder) Plain(width int) uint32 {
	window := binary.BigEndian.Uint64(d.padded[max(d.size-d.back>>3, 0):]) >> (d.back & 7)
	d.back += width
	return uint32(window & (1<<(width&63) - 1))
}

// Overrun reports whether more has been read than the buffer holds. The symbols are read three bytes ahead.
func (d *Decoder) Overrun() bool { return d.front-3+(d.back+7)>>3 > d.size }
