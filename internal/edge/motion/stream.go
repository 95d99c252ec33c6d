package motion

// mode says how a row's motion travels.
type mode uint8

const (
	modeStill mode = iota // it is the baseline's
	modeCoded
	modeHeld    // it is left out, and the newest that has arrived stands in
	modeCoasted // likewise, carried forward
)

// update is one row of a packet.
type update struct {
	id       uint32
	slot     *slot
	time     uint32
	shape    *shape
	exact    []byte // the row with its numbers blanked; never changed in place
	sample   []int32
	marks    []uint8
	mode     mode
	spelling spelling
	ends     bool // its message
	owner    *Row // at the encoder
}

// baseline is what both ends have learnt of one row.
type baseline struct {
	shape, formerShape *shape
	exact, formerExact []byte
	track              track
	marks              []uint8
	mode               mode
	spelling           spelling
	ends, closes       bool   // its message, and its packet
	next               uint32 // the row that followed it
	number             uint64 // of its packet
	owner              *Row
}

// latest is the newest motion of a row that has been sent, or has arrived, acknowledged or not.
type latest struct {
	track
	signature string
	number    uint64
	owner     *Row
}

// slot is all that one end keeps under a row's id.
type slot struct {
	base   baseline
	latest latest
}

// packet is what has been coded, and is learnt once it is known to have arrived.
type packet struct {
	number   uint64
	ahead    bool // it has motion alone, for a message that follows
	updates  []update
	events   []event
	samples  []int32
	marks    []uint8
	plain    int        // the bytes of its rows
	messages []*Message // at the encoder
	oversize bool
}

// bookkeeping is about what a row takes in memory beyond its bytes.
const bookkeeping = 160

func (p *packet) weight() int { return p.plain + bookkeeping*(len(p.updates)+1) + 2*len(p.events) }

// room returns storage for an update in some shape.
func (p *packet) room(s *shape) (sample []int32, marks []uint8) {
	p.samples, p.marks = append(p.samples, make([]int32, len(s.numbers))...), append(p.marks, make([]uint8, s.marks())...)
	return p.samples[len(p.samples)-len(s.numbers):], p.marks[len(p.marks)-s.marks():]
}

// stream is the history against which a series of packets is coded. There is one for
// all that are unreliable, and one for the reliable ones of each channel.
type stream struct {
	odds   [contexts]odds
	slots  map[uint32]*slot
	first  uint32 // the row that began the last packet
	number uint64 // of the last packet, at the encoder or in a reliable stream
	held   int    // bytes
	spare  []*packet
}

func newStream() *stream { return &stream{slots: map[uint32]*slot{}} }

func (s *stream) slot(id uint32) *slot {
	found := s.slots[id]
	if found == nil {
		found = new(slot)
		s.slots[id], s.held = found, s.held+slotBytes
	}
	return found
}

// slotBytes is about the most that a slot takes beyond its exact bytes.
const slotBytes = 1024

func (s *stream) newPacket(number uint64) *packet {
	last := len(s.spare) - 1
	if last < 0 {
		return &packet{number: number}
	}
	p := s.spare[last]
	s.spare = s.spare[:last]
	*p = packet{number: number, updates: p.updates[:0], events: p.events[:0], samples: p.samples[:0], marks: p.marks[:0], messages: p.messages[:0]}
	return p
}

func (s *stream) recycle(p *packet) {
	const mostSpare = 4
	if len(s.spare) < mostSpare {
		clear(p.updates)
		clear(p.messages)
		s.spare = append(s.spare, p)
	}
}

// note makes an update's motion the latest, unless a later packet's is.
func (u *update) note(number uint64) {
	l := &u.slot.latest
	if u.mode >= modeHeld || u.shape.moving == 0 || number < l.number {
		return
	}
	if l.signature != u.shape.signature || l.owner != u.owner {
		l.count = 0
	}
	l.add(u.time, u.sample, 2)
	l.signature, l.number, l.owner = u.shape.signature, number, u.owner
}

// past returns the track of a baseline, if it has one for a shape.
func (b *baseline) past(s *shape) *track {
	if b.track.count == 0 || b.shape.signature != s.signature {
		return nil
	}
	return &b.track
}

// longestCoast is how far motion that has been left out is carried forward.
const longestCoast = ClockRate * 3 / 10

// standIn fills in the motion of an update that leaves it out. The slot must have a past in its shape.
func (s *slot) standIn(u *update, sample []int32) {
	t, size := &s.latest.track, len(sample)
	if s.latest.signature != u.shape.signature || t.count == 0 {
		t = &s.base.track
	}
	ahead := min(int64(int32(u.time-t.times[0])), longestCoast)
	if copy(sample[:u.shape.moving], t.samples); u.mode != modeCoasted || t.count < 2 || ahead <= 0 {
		return
	}
	weights := [2]int64{max(-ahead<<weightBits/int64(t.times[0]-t.times[1]), -mostWeight)}
	for i := range u.shape.parts {
		if p := &u.shape.parts[i]; p.form != formRaw {
			before := t.sample(1, size)[p.first:]
			extend(p, u.shape.numbers[p.first:], sample[p.first:][:p.n], before, before, weights)
		}
	}
}

func (s *stream) learn(p *packet) {
	for _, e := range p.events {
		s.odds[e>>1].note(uint32(e & 1))
	}
	for i := range p.updates {
		u := &p.updates[i]
		b := &u.slot.base
		if b.shape == nil || b.shape.signature != u.shape.signature {
			if p.ahead {
				continue // another packet has changed its shape meanwhile
			}
			b.track.count, b.marks, b.owner = 0, make([]uint8, u.shape.marks()), nil
		}
		if !p.ahead {
			s.learnText(b, u, p.updates[i+1:])
		}
		if b.mode = u.mode; u.mode < modeHeld {
			b.track.add(u.time, u.sample, depth)
			b.number, b.owner = p.number, u.owner
			copy(b.marks, u.marks)
		}
	}
	if len(p.updates) > 0 && !p.ahead {
		s.first = p.updates[0].id
	}
}

// learnText learns all of an update but its motion.
func (s *stream) learnText(b *baseline, u *update, rest []update) {
	s.held -= len(b.exact) + len(b.formerExact)
	if !u.shape.equals(b.shape) {
		b.formerShape, b.shape = b.shape, u.shape
	}
	if u.spelling != spelledSame {
		b.formerExact = b.exact
	}
	b.exact, b.spelling, b.ends, b.closes = u.exact, u.spelling, u.ends, len(rest) == 0
	if len(rest) > 0 {
		b.next = rest[0].id
	}
	s.held += len(b.exact) + len(b.formerExact)
}
