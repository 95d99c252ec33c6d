package protocol

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"snaprelay/adapters/enet/internal/buffer"
	"snaprelay/adapters/enet/internal/wire"
)

const (
	// firstRoom is the most that is set aside on a piece's word alone. Beyond it, room follows what has arrived.
	firstRoom = 64 << 10
	// spanCost is what it takes to remember one piece.
	spanCost = 16
	// mostNumbers keeps a message from covering numbers that would be taken for old ones.
	mostNumbers = keptWindows * numberWindow
)

var errPieces = errors.New("it sent fragments that do not fit together")

// assembly is a message that is incomplete, or waits for an earlier one.
type assembly struct {
	after, place uint16 // of a sequenced message
	count, total uint32
	data         []byte // the pieces, as they arrived
	spans        []span
	seen         []uint64 // by index
	charged      int
}

type span struct{ offset, at, size uint32 }

var assemblies = sync.Pool{New: func() any { return new(assembly) }}

func validPiece(c *wire.Command) bool {
	return c.Index < c.Count && c.Count <= mostNumbers && c.Count <= c.Total &&
		len(c.Payload) > 0 && uint64(c.Offset)+uint64(len(c.Payload)) <= uint64(c.Total)
}

// extent lets a whole message pass for its own only piece.
func extent(c *wire.Command) (count, total uint32) {
	if c.Kind == wire.SendReliable {
		return 1, uint32(len(c.Payload))
	}
	return c.Count, c.Total
}

func newAssembly(c *wire.Command) *assembly {
	a := assemblies.Get().(*assembly)
	a.after, a.place = c.Number, c.Place
	a.count, a.total = extent(c)
	a.data, a.seen = buffer.Get(min(int(a.total), firstRoom)), append(a.seen, make([]uint64, (a.count+63)/64)...)
	return a
}

func (a *assembly) complete() bool { return len(a.spans) == int(a.count) }

// add takes a piece, and adds to waiting what that costs.
func (a *assembly) add(c *wire.Command, waiting *int) error {
	if count, total := extent(c); count != a.count || total != a.total {
		return errPieces
	}
	word, mask, size := &a.seen[c.Index/64], uint64(1)<<(c.Index%64), len(a.data)+len(c.Payload)
	if *word&mask != 0 {
		return nil
	}
	if *word |= mask; size > int(a.total) {
		return errPieces
	}
	if size > cap(a.data) {
		larger := append(buffer.Get(min(2*size, int(a.total))), a.data...)
		buffer.Put(a.data)
		a.data = larger
	}
	a.spans = append(a.spans, span{c.Offset, uint32(len(a.data)), uint32(len(c.Payload))})
	a.data = append(a.data, c.Payload...)
	cost := Bookkeeping + cap(a.data) + spanCost*len(a.spans) + 8*len(a.seen)
	*waiting, a.charged = *waiting+cost-a.charged, cost
	if a.complete() {
		return a.arrange()
	}
	return nil
}

// arrange puts the pieces in their places, which they must cover exactly.
func (a *assembly) arrange() error {
	slices.SortFunc(a.spans, func(a, b span) int { return cmp.Compare(a.offset, b.offset) })
	end, inPlace := uint32(0), true
	for _, s := range a.spans {
		if s.offset != end {
			return errPieces
		}
		end, inPlace = end+s.size, inPlace && s.at == s.offset
	}
	if end != a.total {
		return errPieces
	}
	if !inPlace {
		whole := buffer.Get(len(a.data))
		for _, s := range a.spans {
			whole = append(whole, a.data[s.at:s.at+s.size]...)
		}
		buffer.Put(a.data)
		a.data = whole
	}
	return nil
}

// finish ends the assembly, and hands over its bytes.
func (a *assembly) finish(waiting *int) []byte {
	data := a.data
	*waiting -= a.charged
	// One that has grown is not reused, or a small message could hold more than it is charged.
	if cap(a.spans) <= 64 && cap(a.seen) <= 1 {
		*a = assembly{spans: a.spans[:0], seen: a.seen[:0]}
		assemblies.Put(a)
	}
	return data
}
