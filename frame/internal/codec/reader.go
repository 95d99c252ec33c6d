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
	// mostHistory is therefore enough for any frame that is not too late.
	mostHistory = MostUnacked + AckBits + 1

	mostObjects      = 1 << 20
	mostHistoryBytes = 512 << 20
	stateBytes       = 256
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
	bases   []State

	objects map[world.Key]*history
	bytes   int
	headers [Window]numbered
	newest  uint64
	kept    uint32 // bit n: frame newest − n left its baselines
	seen    uint32 // the same, with late frames
	// floor is a frame that the reference of every frame still to come has reached.
	floor      uint64
	references [AckBits]uint64
}

type numbered struct {
	number uint64
	Header
}

// history holds an object's states, oldest first. Those beyond the length are kept for their storage.
type history struct {
	states []remembered
}

type remembered struct {
	number uint64
	State
}

// NewReader returns a reader. If observe is not nil, it sees every symbol.
func NewReader(p *Params, observe func(Observation)) *Reader {
	return &Reader{c: coder{Params: p, reading: true, observe: observe}, objects: map[world.Key]*history{}}
}

// AppendAck appends an acknowledgement of what has been read.
func (r *Reader) AppendAck(dst []byte) []byte { return r.c.AppendAck(dst, uint16(r.newest), r.kept) }

// HasAll reports whether the count frames that end with number have all been read.
func (r *Reader) HasAll(number uint64, count int) bool {
	behind := r.newest - number
	want := (uint64(1)<<min(count, 63) - 1) << min(behind, AckBits)
	return uint64(r.seen)&want == want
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
	case f.Late && r.seen>>-ahead&1 != 0:
		return nil, nil //nolint:nilnil // a repeat is no error
	}
	if err := r.decode(body); err != nil {
		return nil, err
	}
	if f.Late {
		r.seen |= 1 << -ahead
	} else {
		r.kept, r.seen = r.kept<<ahead|1, r.seen<<ahead|1
		r.commit()
	}
	return f, nil
}

func (r *Reader) decode(body []byte) error {
	c, f := &r.c, &r.frame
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
	f.Closing = int(min(c.unsigned(tableClosing, 0), Window))
	count := c.unsigned(tableCount, 0)
	if count > MostUpdates {
		return ErrDamaged
	}
	f.Updates = slices.Grow(f.Updates[:0], int(count))[:count]
	r.bases = slices.Grow(r.bases[:0], int(count))[:count]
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
	if len(r.objects)+int(count) > mostObjects || r.bytes > mostHistoryBytes {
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
		u.Base = &r.bases[i] // a copy, since commit moves the history
		*u.Base = *base
		u.Base.Bytes = nil
	}
	r.c.state(u.Form, r.frame.Tick, base, &u.State, &noTarget, &r.scratch)
	return nil
}

func (h *history) at(reference uint64) *State {
	if h != nil {
		for i := len(h.states) - 1; i >= 0; i-- {
			if h.states[i].number <= reference {
				return &h.states[i].State
			}
		}
	}
	return nil
}

func (r *Reader) commit() {
	f := &r.frame
	r.newest = f.Number
	header := &r.headers[f.Number%Window]
	r.bytes += len(f.Bytes) - len(header.Bytes)
	header.number, header.Tick, header.Bytes = f.Number, f.Tick, append(header.Bytes[:0], f.Bytes...)
	// References never go back, so one that is AckBits frames old is a floor for the frames that can still be read.
	oldest := &r.references[f.Number%AckBits]
	r.floor, *oldest = max(r.floor, *oldest), 0
	if f.Reference != 0 {
		*oldest = f.Number - uint64(f.Reference)
	}
	for i := range f.Updates {
		switch u := &f.Updates[i]; {
		case u.Form < Freeze:
			r.remember(u)
		case u.Form == Forget && u.history != nil:
			r.drop(u.history, len(u.history.states))
			delete(r.objects, u.Key)
		}
	}
}

func (r *Reader) remember(u *Update) {
	h := u.history
	if h == nil {
		h = &history{}
		r.objects[u.Key] = h
	}
	if len(h.states) == cap(h.states) { // making room only when it is needed moves each state less often
		stale := max(len(h.states)-mostHistory, 0)
		for stale+1 < len(h.states) && h.states[stale+1].number <= r.floor {
			stale++
		}
		r.drop(h, stale)
		h.states = slices.Grow(h.states, 1+len(h.states)/2)
	}
	h.states = h.states[:len(h.states)+1]
	newest := &h.states[len(h.states)-1]
	newest.number = r.frame.Number
	newest.Set(&u.State)
	r.bytes += stateBytes + len(newest.Bytes)
}

// drop removes an object's oldest states.
func (r *Reader) drop(h *history, count int) {
	for i := range h.states {
		if i < count {
			r.bytes -= stateBytes + len(h.states[i].Bytes)
		} else if count > 0 {
			h.states[i-count], h.states[i] = h.states[i], h.states[i-count]
		}
	}
	h.states = h.states[:len(h.states)-count]
}
