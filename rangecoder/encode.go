package rangecoder

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// The encoder takes its input in chunks: first all the modelling, then all the arithmetic.
// Apart, each loop fits the registers and has few branches that depend on the data.
const (
	mostSteps  = 256
	chunkBytes = mostSteps / 3
	// A step shifts out at most the interval's four bytes.
	mostOutput = 4 * mostSteps
)

type output [mostOutput + 4]byte

// step is a share of the interval.
type step struct{ start, size, total uint16 }

// Compress codes src into dst and returns the length, or 0 if src is empty or the result does not fit.
func (c *Coder) Compress(dst, src []byte) (length int) {
	var steps [mostSteps]step
	var out output
	c.reset()
	state := whole
	for len(src) > 0 {
		chunk := src[:min(len(src), chunkBytes)]
		n := state.encode(&out, steps[:c.describe(&steps, chunk)])
		if src = src[len(chunk):]; len(src) == 0 {
			binary.BigEndian.PutUint32(out[n:], state.low)
			n += 4 - bits.TrailingZeros32(state.low)/8
		}
		if copy(dst[length:], out[:n]) < n {
			return 0
		}
		length += n
	}
	return length
}

func (c *Coder) reset() {
	c.model.reset()
	clear(c.follows[:])
}

// describe trains the model on a chunk, and returns how many steps code it. It puts new entries first in their lists.
func (c *Coder) describe(steps *[mostSteps]step, chunk []byte) (n uint8) {
	m := &c.model
	for _, value := range chunk {
		if m.full() {
			c.reset()
		}
		follows, bit := &c.follows[m.last][value/64], uint64(1)<<(value%64)
		near, far := m.near(), m.far()
		m.last = uint16(value)
		if far.total != 0 {
			if known, start := m.search(far, value); known != 0 {
				steps[n], m.pair = m.take(far, known, start), m.entries[known].pair
				n++
				continue
			}
			steps[n] = step{0, far.escape, far.total}
			n++
		}
		if *follows&bit != 0 {
			known, start := m.search(near, value)
			steps[n], m.pair = m.take(near, known, start), known
		} else {
			*follows |= bit
			steps[n] = step{0, near.escape, near.total}
			n += uint8((uint32(near.total) + math.MaxUint16) >> 16) // an empty context codes nothing
			m.pair = m.insert(near, &near.first, value, 0)
			m.limit(near)
			steps[n] = step{m.root.start(value), m.root.weight(value), m.root.total}
			m.root.bump(value)
		}
		n++
		m.insert(far, &far.first, value, m.pair)
		m.limit(far)
	}
	return n
}

// search returns a value's entry, or zero, and the start of its interval. The list may be in any order.
func (m *model) search(c *context, value byte) (known, start uint16) {
	start = c.escape
	for i := c.first; i != 0; {
		e := &m.entries[i]
		start += uint16(e.count) & ((uint16(e.value) - uint16(value)) >> 8)
		if e.value == value {
			known = i
		}
		i = e.next
	}
	return known, start
}

func (m *model) take(c *context, index, start uint16) step {
	s := step{start, uint16(m.entries[index].count), c.total}
	m.bump(c, &m.entries[index])
	return s
}

// encode applies steps, and returns how many bytes they have settled.
func (i *interval) encode(out *output, steps []step) int {
	low, width, n := i.low, i.width, uint32(0)
	for k := range steps {
		s := &steps[k]
		unit := width / uint32(s.total)
		low, width = low+uint32(s.start)*unit, uint32(s.size)*unit
		binary.BigEndian.PutUint32(out[n%mostOutput:][:4], low)
		shift := uint32(-bits.Len32(low^(low+width))) & 24 // the leading bytes that both ends share
		if n, low, width = n+shift/8, low<<shift, width<<shift; width < narrowest {
			rest := interval{low, width}
			for ; rest.settled(); n, rest.low, rest.width = n+1, rest.low<<8, rest.width<<8 {
				out[n] = byte(rest.low >> 24)
			}
			low, width = rest.low, rest.width
		}
	}
	i.low, i.width = low, width
	return int(n)
}
