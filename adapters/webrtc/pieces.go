package webrtc

import (
	"errors"
	"fmt"
	"slices"
)

var errTooLarge = errors.New("a message is larger than the limit")

// joiner gathers the pieces of a reliable message.
type joiner struct {
	limit int
	data  []byte
}

func (j *joiner) add(piece []byte) error {
	if len(j.data)+len(piece) > j.limit {
		return errTooLarge
	}
	j.data = append(j.data, piece...)
	return nil
}

func (j *joiner) take() []byte {
	data := j.data
	j.data = nil
	return data
}

// reassembly gathers the fragments of unreliable messages, any of which may never be whole.
type reassembly struct {
	limit int // of one message
	slots [8]unfinished
}

type unfinished struct {
	id, count uint16
	parts     map[uint16][]byte
	bytes     int
}

func (u *unfinished) weight() int { return u.bytes + len(u.parts)*bookkeeping }

// add returns the message once its last fragment has arrived.
func (r *reassembly) add(id, index, count uint16, part []byte) ([]byte, error) {
	if index >= count {
		return nil, fmt.Errorf("a fragment is number %d of %d", index, count)
	}
	slot := &r.slots[int(id)%len(r.slots)]
	if slot.id != id || slot.count != count {
		*slot = unfinished{id: id, count: count, parts: map[uint16][]byte{}}
	}
	slot.bytes += len(part) - len(slot.parts[index])
	slot.parts[index] = slices.Clone(part)
	switch {
	case slot.bytes > r.limit:
		return nil, errTooLarge
	case len(slot.parts) < int(count):
		r.trim(slot)
		return nil, nil
	}
	whole := make([]byte, 0, slot.bytes)
	for i := range count {
		whole = append(whole, slot.parts[i]...)
	}
	*slot = unfinished{}
	return whole, nil
}

// trim gives up on the other messages if together they outweigh the largest that one may be.
func (r *reassembly) trim(keep *unfinished) {
	weight := 0
	for i := range r.slots {
		slot := &r.slots[i]
		if slot == keep {
			continue
		}
		if weight += slot.weight(); weight > r.limit {
			*slot = unfinished{}
		}
	}
}
