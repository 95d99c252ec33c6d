// Package entropy is a range coder for symbols with fixed probabilities, each
// followed by plain bits. The symbols grow from the front of a buffer and the
// bits from its back, so the bits cost no multiplication or division.
package entropy

import (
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

// Step is one symbol and its plain bits, ready to be written.
type Step struct {
	start, size uint16
	bits        uint32
	width       uint8
}

// Step returns the step for a symbol, and up to 32 plain bits.
func (t *Table) Step(symbol int, plain uint32, width int) Step {
	return Step{t[symbol], t[symbol+1] - t[symbol], plain, uint8(width)}
}

// Plain returns a step of plain bits alone.
func Plain(plain uint32, width int) Step { return Step{0, Total, plain, uint8(width)} }

// mantissaCost[i] is log2(1 + i/128) in cost units, rounded down far enough to cover the coder's own rounding.
var mantissaCost = func() (costs [128]int32) {
	for i := range costs {
		costs[i] = int32(math.Log2(1+float64(i)/128)*CostUnit) - 1
	}
	return costs
}()

// Cost returns an upper bound on the step's size.
func (s Step) Cost() int {
	exponent := bits.Len16(s.size) - 1
	mantissa := uint32(s.size) << 7 >> (exponent & 15) & 127
	return (totalBits-exponent+int(s.width))*CostUnit - int(mantissaCost[mantissa])
}

// Encoder writes steps.
type Encoder struct {
	front, back []byte
	start       int
	low         uint64
	span        uint32
	plain       uint64
	plainWidth  uint8
}

// Reset starts a buffer that is appended to dst.
func (e *Encoder) Reset(dst []byte) {
	*e = Encoder{front: dst, back: e.back[:0], start: len(dst), span: math.MaxUint32}
}

// Write appends steps.
func (e *Encoder) Write(steps []Step) {
	for _, s := range steps {
		if s.size != Total {
			unit := e.span >> totalBits
			e.low += uint64(unit) * uint64(s.start)
			for e.span = unit * uint32(s.size); e.span < top; e.span <<= 8 {
				e.shift()
			}
		}
		e.plain |= uint64(s.bits) << e.plainWidth
		for e.plainWidth += s.width; e.plainWidth >= 8; e.plainWidth -= 8 {
			e.back = append(e.back, byte(e.plain))
			e.plain >>= 8
		}
	}
}

func (e *Encoder) shift() {
	if e.low>>32 != 0 {
		for i := len(e.front) - 1; i >= e.start; i-- {
			if e.front[i]++; e.front[i] != 0 {
				break
			}
		}
	}
	e.front = append(e.front, byte(e.low>>24))
	e.low = e.low << 8 & math.MaxUint32
}

// Finish returns dst with the buffer. The symbols end with as few bytes as decode the same whatever follows.
func (e *Encoder) Finish() []byte {
	for count, free := 1, uint64(top-1); ; count, free = count+1, free>>8 {
		if value := (e.low + free) &^ free; value+free < e.low+uint64(e.span) {
			for e.low = value; count > 0; count-- {
				e.shift()
			}
			break
		}
	}
	if e.plainWidth > 0 {
		e.back = append(e.back, byte(e.plain))
	}
	slices.Reverse(e.back)
	return append(e.front, e.back...)
}

// Decoder reads what an Encoder wrote. Past either end it reads zeros, and Overrun says so.
type Decoder struct {
	data        []byte
	front, back int // bytes taken from each end
	code, span  uint32
	plain       uint64
	plainWidth  int
}

// Reset starts on a buffer.
func (d *Decoder) Reset(data []byte) {
	*d = Decoder{data: data, span: math.MaxUint32}
	for range 4 {
		d.pull()
	}
}

func (d *Decoder) pull() {
	d.code <<= 8
	if d.front < len(d.data) {
		d.code |= uint32(d.data[d.front])
	}
	d.front++
}

// Symbol reads a symbol.
func (d *Decoder) Symbol(t *Table) int {
	unit := d.span >> totalBits
	value := uint16(min(d.code/unit, Total-1))
	symbol := 0
	for t[symbol+1] <= value {
		symbol++
	}
	d.code -= unit * uint32(t[symbol])
	for d.span = unit * uint32(t[symbol+1]-t[symbol]); d.span < top; d.span <<= 8 {
		d.pull()
	}
	return symbol
}

// Plain reads up to 32 plain bits.
func (d *Decoder) Plain(width int) uint32 {
	for ; d.plainWidth < width; d.plainWidth += 8 {
		if d.back++; d.back <= len(d.data) {
			d.plain |= uint64(d.data[len(d.data)-d.back]) << d.plainWidth
		}
	}
	value := d.plain & (1<<width - 1)
	d.plain >>= width
	d.plainWidth -= width
	return uint32(value)
}

// Overrun reports whether more has been read than the buffer holds. The symbols are read three bytes ahead.
func (d *Decoder) Overrun() bool { return d.front-3+d.back > len(d.data) }
