package motion

import (
	"slices"
	"time"

	"snaprelay/internal/edge/arithmetic"
	"snaprelay/world"
)

// Encoder is the relay's end, for one player.
type Encoder struct {
	tolerance world.Deviation
	numbered  *stream
	ordered   map[uint8]*stream
	ledger

	rows     map[world.Key]*Row
	free     []uint32 // ids
	rowBytes int
	shapes   shapes
	recipes  [16]*recipe

	moment  uint64
	time    uint32
	datedAt time.Time
	// perRow is about the bytes that a row which moves has taken lately.
	perRow float64

	// Storage that is reused.
	arena   []int32
	blanked []byte
	undo    []odds
	moving  []*Piece
	judges  []judge
	curves  curves
}

// NewEncoder takes the tolerance in the game's units. With a zero in it, every number keeps every bit.
func NewEncoder(tolerance world.Deviation) *Encoder {
	return &Encoder{tolerance: tolerance, numbered: newStream(), ordered: map[uint8]*stream{}, rows: map[world.Key]*Row{}, shapes: shapes{}, perRow: 4}
}

// SetTolerance applies to the messages that are taken from now on.
func (e *Encoder) SetTolerance(tolerance world.Deviation) { e.tolerance = tolerance }

func (e *Encoder) held() int {
	held := e.rowBytes + e.numbered.held
	for _, s := range e.ordered {
		held += s.held
	}
	return held
}

func (e *Encoder) streamOf(m *Message) *stream {
	if m.Delivery == world.Reliable {
		return e.ordered[m.Channel]
	}
	return e.numbered
}

func (m *Message) manner() manner { return manner{m.Delivery, m.stays} }

// Encode appends the packets for some messages, which must then be sent in order. An
// unreliable one is at most room bytes, unless one message changes more than that holds, apart from its motion.
func (e *Encoder) Encode(into []world.Message, batch []*Message, room int) []world.Message {
	for len(batch) > 0 {
		first := batch[0]
		n := slices.IndexFunc(batch, func(m *Message) bool { return m.Channel != first.Channel || m.manner() != first.manner() })
		if n < 0 {
			n = len(batch)
		}
		e.date(e.streamOf(first), batch[:n])
		for run := batch[:n]; len(run) > 0; {
			var sent int
			if first.Delivery == world.Reliable {
				into, sent = e.encodeOrdered(into, run)
			} else {
				into, sent = e.encodeNumbered(into, run, room)
			}
			run = run[sent:]
		}
		batch = batch[n:]
	}
	return into
}

func (e *Encoder) encodeOrdered(into []world.Message, run []*Message) ([]world.Message, int) {
	s := e.streamOf(run[0])
	c := e.open(s, []byte{markOrdered}, false, run[0])
	sent := c.messages(run, largestPacket)
	data := e.commit(&c)
	s.learn(c.packet)
	s.recycle(c.packet)
	return append(into, world.Message{Data: data, Channel: run[0].Channel}), sent
}

// encodeNumbered sends the motion of a message that is too large for one packet ahead of it, in packets of its own.
// The loss of one of those leaves some rows to be carried forward, and does not lose the message.
func (e *Encoder) encodeNumbered(into []world.Message, run []*Message, room int) ([]world.Message, int) {
	const fill = 0.85
	if e.lag() >= longestLag-1 {
		run[0].Lost = true // the player's end has long been silent
		return into, 1
	}
	first, next := run[0], 0
	for excess := e.Estimate(first) - int(fill*float64(room)); ; {
		for excess > 0 && next < len(first.Pieces) && e.lag() < longestLag-1 {
			had := len(into)
			if into, next = e.encodeAhead(into, first, next, room); len(into) > had {
				excess -= len(into[had].Data)
			}
		}
		c := e.open(e.numbered, e.header().append(make([]byte, 0, room)), false, first)
		sent := c.messages(run, room)
		if excess = c.Len() - int(fill*float64(room)); c.Len() <= room || e.nextAhead(first, next) == len(first.Pieces) || e.lag() >= longestLag-1 {
			c.packet.oversize = c.Len() > room
			return append(into, e.send(&c, first.Channel, first.Delivery)), sent
		}
		c.packet.events, e.undo = c.close()
		e.numbered.recycle(c.packet)
	}
}

// nextAhead returns the first piece from some place on whose motion can go ahead, or their number.
func (e *Encoder) nextAhead(m *Message, from int) int {
	for ; from < len(m.Pieces); from++ {
		if p := &m.Pieces[from]; p.mode == modeCoded && p.omissible() && e.Known(m, p) && !e.resting(m, p) {
			break
		}
	}
	return from
}

func (e *Encoder) encodeAhead(into []world.Message, m *Message, from, room int) ([]world.Message, int) {
	if from = e.nextAhead(m, from); from == len(m.Pieces) {
		return into, from
	}
	c := e.open(e.numbered, e.header().append(make([]byte, 0, room)), true, m)
	for ; from < len(m.Pieces); from++ {
		p := &m.Pieces[from]
		if !p.omissible() || !e.Known(m, p) {
			continue
		}
		if !c.try(room, func() { c.row(p.update(m, false)) }) {
			break
		}
		if p.mode == modeCoded {
			p.mode = modeCoasted
		}
	}
	c.more(false)
	c.packet.messages = append(c.packet.messages, m)
	return append(into, e.send(&c, m.Channel, world.Unsequenced)), from
}

func (p *Piece) update(m *Message, ends bool) update {
	return update{id: p.Row.id, time: m.time, shape: p.shape, exact: p.exact, sample: p.sample, mode: p.mode, ends: ends, owner: p.Row}
}

func (e *Encoder) open(s *stream, head []byte, ahead bool, first *Message) pass {
	p := s.newPacket(s.number + 1)
	p.ahead = ahead
	c := pass{symbols: symbols{Coder: arithmetic.EncoderTo(head), odds: &s.odds, events: p.events, undo: e.undo[:0]}, stream: s, packet: p}
	c.head(first.manner())
	return c
}

// messages codes as many as fit, and at least one. It returns their number.
func (p *pass) messages(run []*Message, room int) (sent int) {
	for _, m := range run {
		fits := sent == 0 || p.packet.plain+m.Size <= largestPacket && len(p.packet.updates)+len(m.Pieces) <= mostUpdates
		if !fits || !p.try(room, func() {
			for i := range m.Pieces {
				p.row(m.Pieces[i].update(m, i == len(m.Pieces)-1))
			}
		}) {
			break
		}
		p.packet.messages, sent = append(p.packet.messages, m), sent+1
	}
	p.more(false)
	return sent
}

// try adds to a packet, and takes that back if there is no room for it. The first addition always stays.
func (p *pass) try(room int, add func()) bool {
	const closing = 2 // bytes for saying that no more follows
	if p.before.slot == nil {
		add()
		return true
	}
	coder, before, events, updates, plain := p.Coder, p.before, len(p.events), len(p.packet.updates), p.packet.plain
	p.more(true)
	if add(); p.Len()+closing <= room {
		return true
	}
	p.forget(events)
	clear(p.packet.updates[updates:])
	p.Coder, p.before, p.packet.updates, p.packet.plain = coder, before, p.packet.updates[:updates], plain
	return false
}

// commit ends a packet that will be sent.
func (e *Encoder) commit(c *pass) []byte {
	p, coded := c.packet, 0
	p.events, e.undo = c.close()
	c.stream.number = p.number
	for i := range p.updates {
		u := &p.updates[i]
		u.note(p.number)
		coded += count(u.mode == modeCoded && u.slot.base.past(u.shape) != nil) - mostUpdates*count(u.slot.base.shape == nil)
	}
	if coded > 0 { // new rows would spoil the figure
		const headerBytes, memory = 5, 200
		e.perRow += (float64(max(c.Len()-headerBytes, 1))/float64(coded) - e.perRow) * min(float64(coded)/memory, 0.5)
	}
	return c.Finish()
}
