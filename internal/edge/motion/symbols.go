package motion

import (
	"math/bits"

	"snaprelay/internal/edge/arithmetic"
)

const (
	// numberContexts is what the coding of one kind of number takes.
	numberContexts = 16
	largestClass   = 32
	// longestMemory is over how many bits a context's odds are averaged.
	longestMemory = 160
)

// The first context of each kind of symbol.
const (
	ctxPacket    = 0
	ctxMore      = ctxPacket + 8
	ctxEnds      = ctxMore + 4
	ctxID        = ctxEnds + 4
	ctxIDNumber  = ctxID + 8
	ctxMoment    = ctxIDNumber + 2*numberContexts
	ctxSteps     = ctxMoment + 1
	ctxDrift     = ctxSteps + numberContexts
	ctxShape     = ctxDrift + 3*numberContexts
	ctxExact     = ctxShape + 8
	ctxLength    = ctxExact + 32
	ctxChanged   = ctxLength + 2*numberContexts
	ctxCopied    = ctxChanged + 16
	ctxDelta     = ctxCopied + 16
	ctxMode      = ctxDelta + 8*256
	ctxPredictor = ctxMode + 4*4*4
	ctxFlip      = ctxPredictor + kinds*8*8
	ctxTurns     = ctxFlip + 2
	ctxImplied   = ctxTurns + numberContexts
	ctxResidual  = ctxImplied + numberContexts
	contexts     = ctxResidual + residualContexts*numberContexts
)

// odds is what one context has seen. The zero value is even.
type odds struct {
	lean int16 // the probability of a one, less a half
	seen uint8
}

func (o *odds) note(bit uint32) {
	const sure = 1<<15 - 48
	target := int32(-sure)
	if bit != 0 {
		target = sure
	}
	o.lean += int16((target - int32(o.lean)) * rates[o.seen] >> 15)
	o.seen = min(o.seen+1, longestMemory)
}

var rates = func() (r [longestMemory + 1]int32) {
	for seen := range r {
		r[seen] = 1 << 16 / int32(2*seen+3)
	}
	return r
}()

// event is a context and the bit that was coded in it.
type event uint16

// symbols codes in either direction. Each method writes a value and returns it, or returns the one that it reads.
//
// The odds adapt within a packet, and are put back after it, since it may be lost.
type symbols struct {
	arithmetic.Coder
	odds   *[contexts]odds
	events []event
	undo   []odds // what each event replaced
}

func (s *symbols) bit(context int, value bool) bool {
	o := &s.odds[context]
	bit := s.Pass(uint32(count(value)), int32(o.lean)+arithmetic.Certain/2)
	s.events, s.undo = append(s.events, event(context<<1)|event(bit)), append(s.undo, *o)
	o.note(bit)
	return bit != 0
}

// forget puts the odds back as they were after so many events.
func (s *symbols) forget(events int) {
	for i := len(s.events) - 1; i >= events; i-- {
		s.odds[s.events[i]>>1] = s.undo[i]
	}
	s.events, s.undo = s.events[:events], s.undo[:events]
}

// tree codes a value of so many bits, in 1<<width contexts.
func (s *symbols) tree(context, width, value int) int {
	node := 1
	for place := width - 1; place >= 0; place-- {
		node = node<<1 | count(s.bit(context+node, value>>place&1 != 0))
	}
	return node - 1<<width
}

func classOf(n int32) int { return bits.Len64(uint64(abs(int64(n)))) }

// number codes an integer whose length in bits is expected to be about some class.
func (s *symbols) number(context, expected int, value int32) int32 {
	const above, below, run, topBit = 1, 7, 5, 13
	wanted, class := classOf(value), expected
	if s.bit(context, wanted > expected) {
		for class++; class < largestClass && s.bit(context+above+min(class-expected-1, run), wanted > class); class++ {
		}
	} else {
		for ; class > 0 && s.bit(context+below+min(expected-class, run), wanted < class); class-- {
		}
	}
	if class == 0 {
		return 0
	}
	magnitude, coded := uint32(abs(int64(value))), uint32(1)
	if class > 1 {
		coded = 2 | uint32(count(s.bit(context+topBit+count(class > expected), magnitude>>(class-2)&1 != 0)))
	}
	for place := class - 3; place >= 0; place-- {
		coded = coded<<1 | s.Pass(magnitude>>place&1, arithmetic.Certain/2)
	}
	if s.Pass(uint32(count(value < 0)), arithmetic.Certain/2) != 0 {
		return -int32(coded)
	}
	return int32(coded)
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// close puts all odds back. It returns the packet's events, and storage for the next packet's undo.
func (s *symbols) close() ([]event, []odds) {
	events := s.events
	s.forget(0)
	return events, s.undo
}
