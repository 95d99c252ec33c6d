package lossless

// A probability is that of a one, out of 1<<16.
const certain = 1 << 16

// coder is a binary arithmetic coder, which works in either direction.
type coder struct {
	low, high uint32
	bytes     []byte // written, or still to be read
	decoding  bool
	code      uint32
	overrun   int // bytes read past the end, as zeros
}

func encoderTo(dst []byte) coder { return coder{high: 1<<32 - 1, bytes: dst} }

func decoderOf(src []byte) coder {
	c := coder{high: 1<<32 - 1, bytes: src, decoding: true}
	for range 4 {
		c.read()
	}
	return c
}

func (c *coder) read() {
	if c.code <<= 8; len(c.bytes) > 0 {
		c.code, c.bytes = c.code|uint32(c.bytes[0]), c.bytes[1:]
	} else {
		c.overrun++
	}
}

// pass writes a bit and returns it, or returns the one that it reads.
func (c *coder) pass(bit uint32, probability int32) uint32 {
	middle := c.low + uint32(uint64(c.high-c.low)*uint64(probability)>>16)
	if c.decoding {
		if bit = 0; c.code <= middle {
			bit = 1
		}
	}
	if bit != 0 {
		c.high = middle
	} else {
		c.low = middle + 1
	}
	if (c.low^c.high)>>24 == 0 {
		c.shift()
	}
	return bit
}

// passByte is pass for eight bits that cannot be predicted.
func (c *coder) passByte(value byte) (passed byte) {
	for place := 7; place >= 0; place-- {
		passed = passed<<1 | byte(c.pass(uint32(value>>place&1), certain/2))
	}
	return passed
}

func (c *coder) shift() {
	for ; (c.low^c.high)>>24 == 0; c.low, c.high = c.low<<8, c.high<<8|0xff {
		if c.decoding {
			c.read()
		} else {
			c.bytes = append(c.bytes, byte(c.low>>24))
		}
	}
}

// finish ends the output with one byte, since the zeros that a reader supplies do the rest.
func (c *coder) finish() []byte { return append(c.bytes, byte((c.low-1)>>24+1)) }

// exhausted reports whether a reader has gone further past the end than any writer's output needs.
func (c *coder) exhausted() bool { return c.overrun > 3 }

// Mixing works on the logarithms of odds, in 256ths, up to this.
const mostLogit = 10<<8 - 1

var (
	probabilities [2*mostLogit + 1]uint16 // by logit, from the lowest
	logits        [1 << 12]int16          // by a probability's top bits
)

// The tables are made with integers, so that every platform has the same.
func init() {
	const one, step = 1 << 32, 4278222805 // e to the power of -1/256
	odds := uint64(one)
	for logit := range mostLogit + 1 {
		p := min(certain*one/(one+odds), certain-3)
		probabilities[mostLogit+logit], probabilities[mostLogit-logit] = uint16(p), uint16(certain-p)
		odds = odds * step >> 32
	}
	index := 0
	for top := range logits {
		for int(probabilities[index]) < top<<4+8 {
			index++
		}
		logits[top] = int16(index - mostLogit)
	}
}
