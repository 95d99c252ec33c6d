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
	symbol := c.in.Symbol(&models[table])
	if c.observe != nil {
		c.observe(Observation{table, c.pending, symbol})
	}
	return symbol
}

// symbol codes a number below limit.
func (c *coder) symbol(table, value, limit int) int {
	if !c.reading {
		c.put(models[table].Step(value, 0, 0))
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

// unsigned codes a number as its class, which is its length in bits, and then the bits below the highest.
func (c *coder) unsigned(table int, value uint64) uint64 {
	class := c.symbol(table, min(bits.Len64(value), escape), entropy.Symbols)
	switch class {
	case 0:
		return 0
	case escape:
		return c.wide(value)
	}
	highest := uint64(1) << (class - 1)
	return highest | uint64(c.plain(uint32(value&^highest), class-1))
}

func (c *coder) wide(value uint64) uint64 {
	low, high := c.plain(uint32(value), 32), c.plain(uint32(value>>32), 32)
	return uint64(high)<<32 | uint64(low)
}

// signed codes a magnitude in the same way, with a sign before its bits. Most of a
// frame passes through here and zeros come at random, so they take no branch of their own.
func (c *coder) signed(table int, value int64) int64 {
	size, negative := magnitude(value), uint64(value)>>63
	class := min(bits.Len64(size), escape)
	if !c.reading {
		if class != escape {
			c.put(models[table].Step(class, uint32((size<<1|negative)&^(1<<(class&63))), class))
			return value
		}
		c.symbol(table, escape, entropy.Symbols)
	} else if class = c.in.Symbol(&models[table]); c.observe != nil {
		c.observe(Observation{table, c.pending, class})
	}
	if class == escape {
		size = c.wide(size)
		negative = uint64(c.plain(uint32(negative), 1))
	} else {
		plain := uint64(c.in.Plain(class))
		size, negative = (1<<(class&63)|plain)>>1, plain&1
	}
	return int64(size^-negative) + int64(negative)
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
