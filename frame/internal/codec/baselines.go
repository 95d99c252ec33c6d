package codec

import (
	"slices"
	"unsafe"

	"snaprelay/world"
)

const (
	// mostHistory is enough states of one object for any frame that is not too late.
	mostHistory = MostUnacked + AckBits + 1

	mostObjects = 1 << 20
	// MostHeld bounds the bytes of baselines.
	MostHeld   = 256 << 20
	stateBytes = int(unsafe.Sizeof(State{}))
	// shrinkEvery spaces the searches for room, which visit every object, among the frames that find none.
	shrinkEvery = 256
)

// baselines is what a reader keeps for later frames to refer to.
type baselines struct {
	objects map[world.Key]*history
	headers [Window]numbered
	// floor is a frame that the reference of every frame still to come has reached.
	floor      uint64
	references [AckBits]uint64
	// forgotten waits, oldest first, until no late frame can refer to these objects.
	forgotten []notice

	bytes   int // allocated, whether in use or not
	limit   int
	crowded int // frames that have found no room
}

type numbered struct {
	number uint64
	Header
}

type notice struct {
	number uint64
	key    world.Key
}

// history holds an object's states, oldest first. Those beyond the length are kept for their storage.
type history struct {
	states []remembered
}

type remembered struct {
	number uint64
	*State
}

func (h *history) at(reference uint64) *State {
	if h != nil {
		for _, s := range slices.Backward(h.states) {
			if s.number <= reference {
				return s.State
			}
		}
	}
	return nil
}

func (b *baselines) hasRoom(updates int) bool {
	if b.bytes > b.limit {
		if b.crowded++; b.crowded%shrinkEvery == 1 {
			for _, h := range b.objects {
				h.prune(b.floor)
				b.release(h, len(h.states))
			}
		}
	}
	if b.bytes > b.limit {
		return false
	}
	b.crowded = 0
	return len(b.objects)+updates <= mostObjects
}

func (b *baselines) commit(f *Frame) {
	header := &b.headers[f.Number%Window]
	b.bytes -= cap(header.Bytes)
	header.number, header.Tick, header.Bytes = f.Number, f.Tick, append(header.Bytes[:0], f.Bytes...)
	b.bytes += cap(header.Bytes)
	// References never go back, so one that is AckBits frames old is a floor for the frames that can still be read.
	oldest := &b.references[f.Number%AckBits]
	b.floor, *oldest = max(b.floor, *oldest), 0
	if f.Reference != 0 {
		*oldest = f.Number - uint64(f.Reference)
	}
	for i := range f.Updates {
		switch u := &f.Updates[i]; {
		case u.Form < Freeze:
			b.remember(f.Number, u)
		case u.Form == Forget && u.history != nil:
			b.forgotten = append(b.forgotten, notice{f.Number, u.Key})
		}
	}
	b.forget(f.Number)
}

func (b *baselines) remember(number uint64, u *Update) {
	h := u.history
	if h == nil {
		h = &history{}
		b.objects[u.Key] = h
	}
	if len(h.states) == cap(h.states) { // making room only when it is needed moves each state less often
		h.prune(b.floor)
		h.states = slices.Grow(h.states, 2+len(h.states)/8)
	}
	h.states = h.states[:len(h.states)+1]
	s := &h.states[len(h.states)-1]
	if s.State == nil {
		s.State = new(State)
		b.bytes += stateBytes
	}
	b.bytes -= cap(s.Bytes)
	s.number = number
	s.Set(&u.State)
	b.bytes += cap(s.Bytes)
}

// prune moves the states that no frame can refer to beyond the length.
func (h *history) prune(floor uint64) {
	stale := max(len(h.states)-mostHistory, 0)
	for stale+1 < len(h.states) && h.states[stale+1].number <= floor {
		stale++
	}
	if stale > 0 {
		for i := stale; i < len(h.states); i++ {
			h.states[i-stale], h.states[i] = h.states[i], h.states[i-stale]
		}
		h.states = h.states[:len(h.states)-stale]
	}
}

// release frees all but the first states of a history, and its spare storage.
func (b *baselines) release(h *history, keep int) {
	for _, s := range h.states[keep:cap(h.states)] {
		if s.State != nil {
			b.bytes -= stateBytes + cap(s.Bytes)
		}
	}
	h.states = slices.Clone(h.states[:keep])
}

func (b *baselines) forget(newest uint64) {
	due := 0
	for ; due < len(b.forgotten) && b.forgotten[due].number+AckBits <= newest; due++ {
		n := b.forgotten[due]
		if h := b.objects[n.key]; h != nil && h.states[len(h.states)-1].number < n.number {
			b.release(h, 0)
			delete(b.objects, n.key)
		}
	}
	b.forgotten = slices.Delete(b.forgotten, 0, due)
}
