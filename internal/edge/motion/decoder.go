package motion

import (
	"cmp"
	"fmt"
	"slices"

	"snaprelay/internal/edge/arithmetic"
	"snaprelay/world"
)

// Decoder is the player's end. After an error the connection must end.
type Decoder struct {
	numbered *stream
	ordered  map[uint8]*stream
	shapes   shapes
	undo     []odds

	point, told, newest uint64
	pending             []*packet // that have arrived past the point, by number
	pendingWeight       int
	gaps                []gap // past the point, oldest first
	late                uint64
}

// NewDecoder returns a decoder for the packets of one Encoder.
func NewDecoder() *Decoder {
	return &Decoder{numbered: newStream(), ordered: map[uint8]*stream{}, shapes: shapes{}}
}

// Arrival is what a message from the relay means for acknowledgements.
type Arrival struct {
	// Numbered says that it wants one, and Urgent that this should not wait for company.
	Numbered, Urgent bool
	// Time is the packet's, in ticks of ClockRate.
	Time uint32
}

// Late returns how many packets have come too late to be read.
func (d *Decoder) Late() uint64 { return d.late }

// Decode appends the game's messages for which a message from the relay stands.
func (d *Decoder) Decode(into []world.Message, m world.Message) ([]world.Message, Arrival, error) {
	switch {
	case len(m.Data) == 0:
	case m.Data[0] == markEscaped:
		m.Data = m.Data[1:]
	case m.Data[0] == markNumbered:
		return d.decodeNumbered(into, m)
	case m.Data[0] == markOrdered:
		into, err := d.decodeOrdered(into, m)
		return into, Arrival{}, err
	}
	return append(into, m), Arrival{}, nil
}

func (d *Decoder) decodeOrdered(into []world.Message, m world.Message) ([]world.Message, error) {
	s := d.ordered[m.Channel]
	if s == nil {
		if len(d.ordered) == mostStreams {
			return into, fmt.Errorf("reliable motion has come on more than %d channels", mostStreams)
		}
		s = newStream()
		d.ordered[m.Channel] = s
	}
	s.number++
	p := s.newPacket(s.number)
	into, err := d.read(into, s, p, m.Channel, m.Data[1:])
	if err == nil {
		s.learn(p)
		s.recycle(p)
	}
	return into, err
}

func (d *Decoder) decodeNumbered(into []world.Message, m world.Message) ([]world.Message, Arrival, error) {
	// The first packets are answered at once, since all that follows is coded against them.
	const firstPackets = 8
	h, body, err := parseHeader(m.Data, d.told)
	if err != nil {
		return into, Arrival{}, err
	}
	missing := slices.IndexFunc(d.gaps, func(g gap) bool { return g.first <= h.number && h.number <= g.last })
	if h.point < d.point || h.number <= d.newest && missing < 0 {
		d.late++
		return into, Arrival{Numbered: len(body) == 0, Urgent: true}, nil
	}
	d.advance(h.point)
	p, arrival := d.numbered.newPacket(h.number), Arrival{Numbered: true, Urgent: len(body) == 0 || h.number > d.newest+1 || h.number <= firstPackets}
	if len(body) > 0 {
		if into, err = d.read(into, d.numbered, p, m.Channel, body); err != nil {
			return into, Arrival{}, err
		}
		arrival.Time = p.updates[0].time
	}
	if !d.arrive(h.number) || !h.kept {
		d.numbered.recycle(p)
		return into, arrival, nil
	}
	place, _ := slices.BinarySearchFunc(d.pending, p.number, func(p *packet, number uint64) int { return cmp.Compare(p.number, number) })
	if d.pending, d.pendingWeight = slices.Insert(d.pending, place, p), d.pendingWeight+p.weight(); d.pendingWeight > 2*mostPending {
		err = fmt.Errorf("more than %d bytes of motion wait to be learnt", 2*mostPending)
	}
	return into, arrival, err
}

// arrive reports false for a packet that has been reported missing, and so stays so.
func (d *Decoder) arrive(number uint64) bool {
	if number > d.newest {
		if number > d.newest+1 {
			d.gaps = append(d.gaps, gap{d.newest + 1, number - 1})
		}
		d.newest = number
		return true
	}
	i := slices.IndexFunc(d.gaps, func(g gap) bool { return g.first <= number && number <= g.last })
	if i < 0 || number <= d.told {
		return false
	}
	sides := []gap{{d.gaps[i].first, number - 1}, {number + 1, d.gaps[i].last}}
	d.gaps = slices.Replace(d.gaps, i, i+1, slices.DeleteFunc(sides, func(g gap) bool { return g.first > g.last })...)
	return true
}

// advance learns what the encoder has.
func (d *Decoder) advance(point uint64) {
	learnt := 0
	for ; learnt < len(d.pending) && d.pending[learnt].number <= point; learnt++ {
		p := d.pending[learnt]
		d.pendingWeight -= p.weight()
		d.numbered.learn(p)
		d.numbered.recycle(p)
	}
	d.point, d.pending = point, slices.Delete(d.pending, 0, learnt)
	d.gaps = slices.DeleteFunc(d.gaps, func(g gap) bool { return g.last <= point })
}

// AppendAck appends the message that tells the encoder what has arrived.
func (d *Decoder) AppendAck(dst []byte) []byte {
	newest, gaps := d.newest, d.gaps
	if len(gaps) > mostGaps {
		newest, gaps = gaps[mostGaps].first-1, gaps[:mostGaps]
	}
	d.told = max(d.told, newest)
	return appendAck(dst, newest, gaps)
}

// read decodes a packet's body, and appends its messages.
func (d *Decoder) read(into []world.Message, s *stream, p *packet, channel uint8, body []byte) ([]world.Message, error) {
	c := pass{symbols: symbols{Coder: arithmetic.DecoderOf(body), odds: &s.odds, events: p.events, undo: d.undo[:0]}, stream: s, packet: p, shapes: d.shapes}
	how, held := c.head(manner{}), d.held()-s.held
	for more := true; more && c.err == nil; {
		c.row(update{})
		switch {
		case c.err != nil:
		case c.Exhausted() || len(p.updates) > mostUpdates || p.plain > largestPacket || held+s.held > mostHeld:
			c.fail(errDamaged)
		case p.ahead || c.before.ends:
			more = c.more(false)
		}
	}
	if p.events, d.undo = c.close(); c.err != nil {
		return into, c.err
	}
	if p.ahead {
		for i := range p.updates {
			p.updates[i].note(p.number)
		}
		return into, nil
	}
	return p.rebuild(into, world.Message{Channel: channel, Delivery: how.delivery, StaysUnreliable: how.stays}), nil
}

func (d *Decoder) held() int {
	held := d.numbered.held
	for _, s := range d.ordered {
		held += s.held
	}
	return held
}

// rebuild appends a packet's messages, each like the given one.
func (p *packet) rebuild(into []world.Message, like world.Message) []world.Message {
	data, start := make([]byte, 0, p.plain), 0
	for i := range p.updates {
		u := &p.updates[i]
		if u.note(p.number); u.mode >= modeHeld {
			u.slot.standIn(u, u.sample)
		}
		data = append(data, u.exact...)
		if u.shape.write(data[len(data)-len(u.exact):], u.sample); u.ends {
			like.Data, start = data[start:len(data):len(data)], len(data)
			into = append(into, like)
		}
	}
	return into
}
