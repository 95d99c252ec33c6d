package codec

import (
	"errors"
	"slices"

	"snaprelay/world"
)

// Why a frame cannot be read.
var (
	ErrDamaged = errors.New("the frame is damaged, or was made for other settings")
	ErrTooLate = errors.New("the frame refers to a baseline that is not held")
	ErrTooMany = errors.New("the frame would pass the limit on objects or on their bytes")
)

const (
	// AckBits is the number of frames that an acknowledgement covers, and how late a frame may be.
	AckBits = 32
	// MostUnacked is how many updates of one object may follow the baseline that the sender uses.
	MostUnacked = 32
	// largestKept is the largest buffer that an update keeps from one frame to the next.
	largestKept = 4096
)

// Update is one decoded update.
type Update struct {
	Key  world.Key
	Form Form
	// Base is the state that it was coded against, or nil.
	Base  *State
	State State

	history *history
}

// Frame is a decoded frame. It is good until the next Read.
type Frame struct {
	Number uint64
	Header
	Updates []Update
	// Late says that a newer frame came first. A late frame is never acknowledged, and leaves no baselines.
	Late bool
}

// Reader decodes frames, and keeps the states that later ones may refer to.
type Reader struct {
	c       coder
	scratch [2][]byte
	frame   Frame

	baselines
	newest uint64
	kept   uint32         // bit n: frame newest − n left its baselines
	seen   [Window]uint64 // the numbers of the frames that have been read, late ones included
}

// NewReader returns a reader. If observe is not nil, it sees every symbol.
func NewReader(p *Params, observe func(Observation)) *Reader {
	return &Reader{c: coder{Params: p, reading: true, observe: observe}, baselines: baselines{objects: map[world.Key]*history{}, limit: MostHeld}}
}

// AppendAck appends an acknowledgement of what has been read.
func (r *Reader) AppendAck(dst []byte) []byte { return r.c.AppendAck(dst, uint16(r.newest), r.kept) }

// HasAll reports whether the count frames that end with number have all been read.
func (r *Reader) HasAll(number uint64, count int) bool {
	for back := range uint64(count) {
		if back >= number || r.seen[(number-back)%Window] != number-back {
			return false
		}
	}
	return true
}

// Read decodes a frame. It returns nil for one that it has read before. After an error nothing has changed.
func (r *Reader) Read(message []byte) (*Frame, error) {
	low, body, ok := r.c.Open(message)
	if !ok {
		return nil, ErrDamaged
	}
	ahead := int64(int16(low - uint16(r.newest)))
	f := &r.frame
	f.Number, f.Late = r.newest+uint64(ahead), ahead <= 0
	switch {
	case ahead <= -AckBits || int64(r.newest)+ahead <= 0:
		return nil, ErrTooLate
	case r.seen[f.Number%Window] == f.Number:
		return nil, nil //nolint:nilnil // a repeat is no error
	}
	if err := r.decode(body); err != nil {
		return nil, err
	}
	if r.seen[f.Number%Window] = f.Number; !f.Late {
		r.newest, r.kept = f.Number, r.kept<<ahead|1
		r.commit(f)
	}
	return f, nil
}

func (r *Reader) decode(body []byte) error {
	c, f := &r.c, &r.frame
	for i := range f.Updates {
		if s := &f.Updates[i].State; cap(s.Bytes) > largestKept {
			s.Bytes = nil
		}
	}
	c.in.Reset(body)
	c.invalid, c.spare = false, MostBytes
	distance := c.unsigned(tableReference, 0)
	reference := &r.headers[(f.Number-distance)%Window]
	switch {
	case distance == 0:
		reference = &numbered{}
	case distance >= min(Window, f.Number) || reference.number != f.Number-distance:
		return ErrTooLate
	}
	f.Reference = int(distance)
	c.stamp(&f.Header, &reference.Header, f.Bytes[:0])
	f.Closing = int(min(c.unsigned(tableClosing, 0), Window+1))
	count := c.unsigned(tableCount, 0)
	if count > MostUpdates {
		return ErrDamaged
	}
	f.Updates = slices.Grow(f.Updates[:0], int(count))[:count]
	key, gap := noKey, uint64(0)
	for i := range f.Updates {
		gap = c.keyGap(0, gap)
		if i > 0 && gap >= uint64(noKey-key) {
			return ErrDamaged
		}
		key += world.Key(gap) + 1
		if err := r.update(i, key, reference.number); err != nil {
			return err
		}
		if c.invalid || c.in.Overrun() {
			return ErrDamaged
		}
	}
	if c.invalid || c.in.Overrun() {
		return ErrDamaged
	}
	if !r.hasRoom(int(count)) {
		return ErrTooMany
	}
	return nil
}

var noTarget Target

func (r *Reader) update(i int, key world.Key, reference uint64) error {
	u := &r.frame.Updates[i]
	u.Key, u.Form, u.Base, u.history = key, r.c.form(0), nil, r.objects[key]
	if u.Form >= Freeze {
		return nil
	}
	if r.c.limit == 0 && u.Form < formVerbatim {
		return ErrDamaged
	}
	base := &origin
	if u.Form&absolute == 0 {
		if base = u.history.at(reference); base == nil || base.Verbatim != (u.Form == formVerbatim) {
			return ErrTooLate
		}
		if r.c.spare -= len(base.Bytes); r.c.spare < 0 {
			return ErrDamaged
		}
		u.Base = base
	}
	r.c.state(u.Form, r.frame.Tick, base, &u.State, &noTarget, &r.scratch)
	return nil
}
