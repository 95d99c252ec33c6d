// Package codec is the syntax of a frame, and the prediction that it is coded against.
//
// Each part of the syntax is written once, for both directions: a method takes
// the value to write, and returns that value or the one that it read.
package codec

import (
	"math/bits"

	"snaprelay/frame/internal/entropy"
)

// escape is the class of a number with more than 32 bits.
const escape = entropy.Symbols - 1

type coder struct {
	*Params
	reading bool

	steps []entropy.Step
	cost  int

	in      entropy.Decoder
	invalid bool
	spare   int               // bytes that the frame may still declare
	observe func(Observation) // nil except in training
	pending FeatureSet
}

func (c *coder) put(step entropy.Step) {
	c.steps = append(c.steps, step)
	c.cost += step.Cost()
}

func (c *coder) read(table int) int {
	symbol := c.in.Symbol(&Trained.Tables[table])
	if c.observe != nil {
		c.observe(Observation{table, c.pending, symbol})
	}
	return symbol
}

// symbol codes a number below limit.
func (c *coder) symbol(table, value, limit int) int {
	if !c.reading {
		c.put(Trained.Tables[table].Step(value, 0, 0))
		return value
	}
	if value = c.read(table); value >= limit {
		c.invalid, value = true, 0
	}
	return value
}

func (c *coder) plain(value uint32, width int) uint32 {
	if c.reading {
		return c.in.Plain(width)
	}
	c.put(entropy.Plain(value, width))
	return value
}

// number codes a magnitude as its class, which is its length in bits, and then
// the bits below the highest. If signed is 1, a sign follows any but zero.
func (c *coder) number(table int, size uint64, negative uint32, signed int) (uint64, uint32) {
	var class int
	if c.reading {
		class = c.read(table)
	} else {
		class = min(bits.Len64(size), escape)
	}
	switch {
	case class == 0 || class == escape:
		if !c.reading {
			c.put(Trained.Tables[table].Step(class, 0, 0))
		}
		if class == 0 {
			return 0, 0
		}
		low, high := c.plain(uint32(size), 32), c.plain(uint32(size>>32), 32)
		return uint64(high)<<32 | uint64(low), c.plain(negative, signed)
	case c.reading:
		plain := c.in.Plain(class - 1 + signed)
		return 1<<(class-1) | uint64(plain>>signed), plain & uint32(signed)
	}
	c.put(Trained.Tables[table].Step(class, uint32(size&^(1<<(class-1)))<<signed|negative, class-1+signed))
	return size, negative
}

func (c *coder) unsigned(table int, value uint64) uint64 {
	value, _ = c.number(table, value, 0, 0)
	return value
}

func (c *coder) signed(table int, value int64) int64 {
	size, negative := c.number(table, magnitude(value), uint32(uint64(value)>>63), 1)
	return (int64(size) ^ -int64(negative)) + int64(negative)
}

// residual codes a number with the table that its features choose.
func (c *coder) residual(slot int, features *FeatureSet, value int64) int64 {
	if c.observe != nil {
		c.pending = *features
	}
	return c.signed(Trained.TableFor(slot, features), value)
}

func classOf(n int64) int32 { return int32(bits.Len64(magnitude(n))) }

// The uses of a byte string, each with its own tables.
const (
	useHeader = iota
	useOpaque
	useRecord
	useFresh // with no baseline
	byteUses
)

// How a byte string relates to its baseline.
const (
	bytesSame = iota
	bytesChanged
	bytesResized
	bytesRelations
)

// bytes codes a string as the difference of each byte from the baseline's. It appends the result to dst.
func (c *coder) bytes(use int, dst, base, value []byte) []byte {
	if len(base) == 0 && use != useOpaque {
		use = useFresh
	}
	relation := bytesResized
	if string(base) == string(value) {
		relation = bytesSame
	} else if len(base) == len(value) {
		relation = bytesChanged
	}
	length := uint64(len(base))
	if relation = c.symbol(tableBytes+use, relation, bytesRelations); relation == bytesResized {
		length = c.unsigned(tableLength, uint64(len(value)))
	}
	if c.reading {
		if length > MostBytes || int(length) > c.spare {
			c.invalid = true
			return dst
		}
		c.spare -= int(length)
	}
	if relation == bytesSame {
		return append(dst, base...)
	}
	changed := 0
	for i := range int(length) {
		var before, now byte
		if i < len(base) {
			before = base[i]
		}
		if !c.reading {
			now = value[i]
		} else if c.in.Overrun() {
			break
		}
		difference := c.signed(tableByte+2*use+changed, int64(int8(now-before)))
		dst, changed = append(dst, before+byte(difference)), int(min(magnitude(difference), 1))
	}
	return dst
}
