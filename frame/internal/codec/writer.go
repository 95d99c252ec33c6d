package codec

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"snaprelay/frame/internal/entropy"
	"snaprelay/world"
)

// framingCost covers the number, the checksum, the coder's slack, and the two counts that are not known until the end.
const framingCost = (numberBytes + checksumBytes + entropy.Slack + 4) * 8 * entropy.CostUnit

// Writer builds frames. It takes updates in any order, knows what each costs, and writes them in the order of their keys.
type Writer struct {
	c       coder
	head    int // steps in the header
	updates []written
	bytes   int
	scratch [2][]byte
	out     entropy.Encoder
}

type written struct {
	key        world.Key
	start, end int32 // its steps
}

// NewWriter returns a writer.
func NewWriter(p *Params) *Writer { return &Writer{c: coder{Params: p}} }

// Start begins a frame. The reference is the header that h.Reference names, or an empty one.
func (w *Writer) Start(h Header, reference *Header) {
	w.c.steps, w.c.cost, w.updates, w.bytes = w.c.steps[:0], framingCost, w.updates[:0], len(h.Bytes)
	w.c.unsigned(tableReference, uint64(h.Reference))
	w.c.stamp(&h, reference, w.scratch[0][:0])
	w.scratch[0], w.head = h.Bytes, len(w.c.steps)
}

// Len returns the number of updates.
func (w *Writer) Len() int { return len(w.updates) }

// Size returns an upper bound on the frame's bytes.
func (w *Writer) Size() int { return w.c.cost / (8 * entropy.CostUnit) }

// Outcome says whether an update went into the frame.
type Outcome int

// The outcomes of Add.
const (
	Added  Outcome = iota
	NoRoom         // which is also so for a key that the frame already has
	Astray         // quantizing would leave it out of tolerance, as it can at the ends of the ranges
)

// Add puts a state into next, and into the frame if that then fits room. The baseline may be nil.
func (w *Writer) Add(key world.Key, tick uint32, base, next *State, t *Target, room int) Outcome {
	form := formMotion
	if base == nil || base.Verbatim != t.Verbatim {
		base, form = &origin, absolute
	}
	if t.Verbatim {
		form += formVerbatim
	} else if t.hasExtras(base) {
		form += formExtras
	}
	bytes := w.bytes + len(t.Bytes) + len(base.Bytes)
	if bytes > MostBytes {
		return NoRoom
	}
	start, cost := len(w.c.steps), w.c.cost
	w.c.state(w.c.form(form), tick, base, next, t, &w.scratch)
	if !t.Verbatim && !w.c.near(next, &t.Pose) {
		w.c.steps, w.c.cost = w.c.steps[:start], cost
		return Astray
	}
	if !w.place(key, start, cost, room) {
		return NoRoom
	}
	w.bytes = bytes
	return Added
}

// AddNotice adds Freeze or Forget, if the frame then fits room.
func (w *Writer) AddNotice(key world.Key, form Form, room int) bool {
	start, cost := len(w.c.steps), w.c.cost
	w.c.form(form)
	return w.place(key, start, cost, room)
}

// place keeps the steps from start on under a key, or rolls back to cost.
func (w *Writer) place(key world.Key, start, cost, room int) bool {
	at, end := 0, len(w.updates)
	for at < end {
		if middle := (at + end) / 2; w.updates[middle].key < key {
			at = middle + 1
		} else {
			end = middle
		}
	}
	if len(w.updates) < MostUpdates && (at == len(w.updates) || w.updates[at].key != key) {
		w.c.cost -= w.gapsCost(at, 2)
		w.updates = slices.Insert(w.updates, at, written{key, int32(start), int32(len(w.c.steps))})
		if w.c.cost += w.gapsCost(at, 3); w.Size() <= room {
			return true
		}
		w.updates = slices.Delete(w.updates, at, at+1)
	}
	w.c.steps, w.c.cost = w.c.steps[:start], cost
	return false
}

func (w *Writer) gap(i int) uint64 {
	switch {
	case i < 0:
		return 0
	case i == 0:
		return uint64(w.updates[0].key)
	}
	return uint64(w.updates[i].key - w.updates[i-1].key - 1)
}

// gapsCost returns the cost of some keys. A new one changes its own gap, the next, and the context of the one after.
func (w *Writer) gapsCost(from, count int) (cost int) {
	before := w.gap(from - 1)
	for i := from; i < min(from+count, len(w.updates)); i++ {
		gap := w.gap(i)
		class, width := bits.Len64(gap), max(bits.Len64(gap)-1, 0)
		if class >= escape {
			class, width = escape, 66
		}
		cost += models[gapTable(before)].Step(class, 0, width).Cost()
		before = gap
	}
	return cost
}

// Finish appends the frame to dst.
func (w *Writer) Finish(dst []byte, number uint16, closing int) []byte {
	start, tail := len(dst), len(w.c.steps)
	w.out.Reset(binary.LittleEndian.AppendUint16(dst, number))
	w.out.Write(w.c.steps[:w.head])
	w.c.unsigned(tableClosing, uint64(closing))
	w.c.unsigned(tableCount, uint64(len(w.updates)))
	for i, u := range w.updates {
		w.c.keyGap(w.gap(i), w.gap(i-1))
		w.out.Write(w.c.steps[tail:])
		w.out.Write(w.c.steps[u.start:u.end])
		w.c.steps = w.c.steps[:tail]
	}
	w.out.Write(w.c.steps[tail:])
	dst = w.out.Finish()
	return w.c.AppendChecksum(dst, dst[start:])
}
