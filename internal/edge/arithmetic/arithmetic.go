// Package arithmetic is the binary arithmetic coder under the lossless and the motion formats.
package arithmetic

// Certain is what the probability of a one is counted out of.
const Certain = 1 << 16

// Coder is a binary arithmetic coder, which works in either direction.
type Coder struct {
	low, high uint32
	bytes     []byte // written, or still to be read
	decoding  bool
	code      uint32
	overrun   int // bytes read past the end, as zeros
}

// EncoderTo returns a coder that appends to dst.
func EncoderTo(dst []byte) Coder { return Coder{high: 1<<32 - 1, bytes: dst} }

// DecoderOf returns a coder that reads src.
func DecoderOf(src []byte) Coder {
	c := Coder{high: 1<<32 - 1, bytes: src, decoding: true}
	for range 4 {
		c.read()
	}
	return c
}

func (c *Coder) read() {
	if c.code <<= 8; len(c.bytes) > 0 {
		c.code, c.bytes = c.code|uint32(c.bytes[0]), c.bytes[1:]
	} else {
		c.overrun++
	}
}

// Pass writes a bit and returns it, or returns the one that it reads.
func (c *Coder) Pass(bit uint32, probability int32) uint32 {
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

// PassByte is Pass for eight bits that cannot be predicted.
func (c *Coder) PassByte(value byte) (passed byte) {
	share := (c.high - c.low) >> 8
	if share < 1<<8 { // too narrow to divide without waste
		for place := 7; place >= 0; place-- {
			passed = passed<<1 | byte(c.Pass(uint32(value>>place&1), Certain/2))
		}
		return passed
	}
	if c.decoding {
		value = byte(min((c.code-c.low)/share, 255))
	}
	c.low += uint32(value) * share
	c.high = c.low + share - 1
	c.shift()
	return value
}

func (c *Coder) shift() {
	for ; (c.low^c.high)>>24 == 0; c.low, c.high = c.low<<8, c.high<<8|0xff {
		if c.decoding {
			c.read()
		} else {
			c.bytes = append(c.bytes, byte(c.low>>24))
		}
	}
}

// Finish ends the output with one byte, since the zeros that a reader supplies do the rest.
func (c *Coder) Finish() []byte { return append(c.bytes, byte((c.low-1)>>24+1)) }

// Exhausted reports whether a reader has gone further past the end than any writer's output needs.
func (c *Coder) Exhausted() bool { return c.overrun > 3 }

// Decoding reports whether the coder reads.
func (c *Coder) Decoding() bool { return c.decoding }

// Len returns the bytes of dst and of the output so far, with the one that Finish would add.
func (c *Coder) Len() int { return len(c.bytes) + 1 }
