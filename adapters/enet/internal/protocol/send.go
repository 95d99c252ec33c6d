package protocol

import (
	"math"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/buffer"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/world"
)

const (
	// reach is how far numbers may run ahead of a channel's oldest unacknowledged message. Further on, a receiver drops them.
	reach = 6 * numberWindow
	// mostPieces lets the largest message pass that reach at a stock MTU, with a checksum. See queueTail.
	mostPieces = reach + 128
	// sendLimit is how much may be unsent or unacknowledged before Send refuses.
	sendLimit = 8 << 20
)

// sender holds messages from Send until they have left or, if reliable, are acknowledged.
type sender struct {
	channels []*outChannel      // nil until used
	fresh    queue[*outgoing]   // in the order of Send
	flushed  int                // of those
	blocked  queue[*outChannel] // with reliable messages that found no room, taking turns
	streamed *outgoing          // not wholly released
	group    uint16             // of the last unsequenced message
	held     int                // against sendLimit
	slack    int                // the memory that their data takes beyond that
	begun    int                // of held, the data of streamed messages, which counts only while it is in the backlog
	backlog  int                // bytes that are released and have not left

	flight
	receipts
}

type outChannel struct {
	// Messages are numbered by Send. These count without wrapping.
	numbered   uint64
	sequenced  uint16           // messages since the last reliable one
	waiting    queue[*outgoing] // reliable, and not wholly sent
	pieces     queue[*piece]    // sent, from the number after settled on; nil once acknowledged
	settled    uint64
	takingTurn bool
}

// outgoing is a message to send.
type outgoing struct {
	data     []byte
	delivery world.Delivery
	channel  uint8
	bare     bool
	// number is that of a reliable message's first piece, and for a sequenced one that of the reliable piece before it.
	number uint64
	place  uint16 // a sequenced message's number
	serial uint64 // among those that Send was given as reliable, or zero

	pieces, sent, acknowledged int
	released                   int // bytes
	begun                      bool
}

var outgoings = sync.Pool{New: func() any { return new(outgoing) }}

func (s *sender) free(m *outgoing) {
	s.held, s.slack = s.held-len(m.data)-Bookkeeping, s.slack-slack(m.data)
	if m.begun {
		s.begun -= len(m.data)
	}
	buffer.Put(m.data)
	*m = outgoing{}
	outgoings.Put(m)
}

func (s *sender) abandon() { *s = sender{receipts: s.receipts} }

// Payload returns the size of the largest message that is not cut into pieces.
func (p *Peer) Payload() int { return p.room() - wire.SendFragment.Size() }

// Backlog returns the bytes that have not left yet, but for those that wait for Release.
func (p *Peer) Backlog() int { return p.sender.backlog }

// Full reports whether Send refuses. That ignores the size of the next message, so that a large one cannot be refused for ever.
func (p *Peer) Full() bool {
	return p.state != Open || max(p.sender.held-p.sender.begun, p.sender.backlog) >= sendLimit
}

// Drained reports whether every message has left, and the reliable ones are acknowledged.
func (p *Peer) Drained() bool { return p.sender.held == 0 }

// Send copies a message into the batch that Flush lets go. It returns adapters.ErrFull or adapters.ErrUnsendable.
func (p *Peer) Send(m world.Message) error {
	queued, err := p.queue(m)
	if err == nil {
		queued.released = len(m.Data)
		p.sender.backlog += len(m.Data)
	}
	return err
}

// Begin is Send for a reliable message that leaves only as far as Release lets it.
func (p *Peer) Begin(m world.Message) (err error) {
	p.Release(math.MaxInt)
	m.Delivery = world.Reliable
	if p.sender.streamed, err = p.queue(m); len(m.Data) == 0 {
		p.sender.streamed = nil
	} else if err == nil {
		p.sender.streamed.begun, p.sender.begun = true, p.sender.begun+len(m.Data)
	}
	return err
}

// Release lets more of that message leave.
func (p *Peer) Release(bytes int) {
	s := &p.sender
	m := s.streamed
	if m == nil {
		return
	}
	bytes = min(max(bytes, 0), len(m.data)-m.released)
	m.released, s.backlog = m.released+bytes, s.backlog+bytes
	if m.released == len(m.data) {
		s.streamed = nil
	}
	s.block(s.channels[m.channel])
}

// Flush lets the batch leave with the next Emit.
func (p *Peer) Flush() {
	p.pings.batch = p.pings.batch || p.sender.flushed < p.sender.fresh.len()
	p.sender.flushed = p.sender.fresh.len()
}

func (p *Peer) queue(m world.Message) (*outgoing, error) {
	s, pieces := &p.sender, max((len(m.Data)+p.Payload()-1)/p.Payload(), 1)
	switch {
	case int(m.Channel) >= p.channels || len(m.Data) > wire.MaxMessage || pieces > mostPieces:
		return nil, adapters.ErrUnsendable
	case p.Full():
		return nil, adapters.ErrFull
	case s.channels[m.Channel] == nil:
		s.channels[m.Channel] = new(outChannel)
	}
	queued, channel := outgoings.Get().(*outgoing), s.channels[m.Channel]
	*queued = outgoing{data: buffer.Clone(m.Data), delivery: m.Delivery, channel: m.Channel, pieces: pieces}
	switch {
	case m.Delivery == world.Reliable:
		queued.serial = s.next()
	case pieces > 1 && m.StaysUnreliable:
		queued.delivery = world.Sequenced
	case pieces > 1:
		queued.delivery = world.Reliable
	}
	if queued.delivery == world.Sequenced && channel.sequenced == math.MaxUint16 {
		queued.delivery = world.Reliable // the count must not wrap, and this restarts it
	}
	switch queued.delivery {
	case world.Reliable:
		queued.number, channel.numbered, channel.sequenced = channel.numbered+1, channel.numbered+uint64(pieces), 0
	case world.Sequenced:
		channel.sequenced++
		queued.number, queued.place = channel.numbered, channel.sequenced
	case world.Unsequenced:
	}
	s.held, s.slack = s.held+len(m.Data)+Bookkeeping, s.slack+slack(queued.data)
	s.fresh.push(queued)
	return queued, nil
}

// emitMessages keeps the order of Send for as long as there is room. An unreliable message never waits.
func (p *Peer) emitMessages(w *writer) {
	s := &p.sender
	p.resend(w)
	for ; s.flushed > 0; s.flushed-- {
		m := s.fresh.pop()
		p.throttle.offer(w.now, len(m.data)+m.pieces*wire.SendUnreliable.Size())
		if m.delivery != world.Reliable {
			p.emitUnreliable(w, m)
			continue
		}
		channel := s.channels[m.channel]
		channel.waiting.push(m)
		for channel.waiting.len() == 1 && p.mayFly(w.now) && p.emitPiece(w, channel) {
		}
		s.block(channel)
	}
	for s.blocked.len() > 0 && p.mayFly(w.now) {
		channel := s.blocked.pop()
		// One that cannot go on returns with a release or an acknowledgement.
		if channel.takingTurn = false; p.emitPiece(w, channel) {
			s.block(channel)
		}
	}
	p.resend(w) // for a tail that has just been queued
}

func (s *sender) block(channel *outChannel) {
	if channel.waiting.len() > 0 && !channel.takingTurn {
		channel.takingTurn = true
		s.blocked.push(channel)
	}
}

// base returns the first number of the oldest message that is not wholly acknowledged.
func (c *outChannel) base() uint64 {
	switch {
	case c.pieces.len() > 0:
		return (*c.pieces.at(0)).message.number
	case c.waiting.len() > 0:
		return (*c.waiting.at(0)).number
	}
	return c.settled + 1
}

// emitPiece sends the next piece of a channel's reliable messages, and reports whether it could.
func (p *Peer) emitPiece(w *writer, channel *outChannel) bool {
	if channel.waiting.len() == 0 {
		return false
	}
	m, base := *channel.waiting.at(0), channel.base()
	// A stock receiver takes nothing new while it holds 32 MiB, not even the earlier message that those wait for.
	crowds := len(m.data) > wire.MaxMessage-sendLimit
	switch {
	case m.number != base && (crowds || m.number+uint64(m.sent)-base >= reach):
		return false
	case m.sent == reach:
		return p.queueTail(w.now, channel)
	case min((m.sent+1)*p.Payload(), len(m.data)) > m.released:
		return false
	}
	c := p.command(m, m.sent)
	p.sender.backlog -= len(c.Payload)
	w.carry(&c)
	p.fly(w, p.follow(w.now, m, c.Size()))
	if m.sent++; m.sent == m.pieces {
		channel.waiting.pop()
	}
	return true
}

// queueTail is for the pieces of one message that lie beyond the reach. A receiver keeps them, but may acknowledge
// none until it has all. So they count as lost from the start and take turns, or resending the first would starve the rest.
func (p *Peer) queueTail(now time.Duration, channel *outChannel) bool {
	m := *channel.waiting.at(0)
	if m.released < len(m.data) {
		return false
	}
	for ; m.sent < m.pieces; m.sent++ {
		c := p.command(m, m.sent)
		p.sender.backlog -= len(c.Payload)
		p.traffic.Carried += uint64(c.Size())
		p.sender.lost.push(p.follow(now, m, c.Size()))
	}
	channel.waiting.pop()
	return true
}

func (p *Peer) emitUnreliable(w *writer, m *outgoing) {
	s := &p.sender
	defer s.free(m)
	s.backlog -= len(m.data)
	if m.bare {
		p.emitBare(w, m.data)
		return
	}
	// Too far ahead, its number could be mistaken for a recent one.
	ahead := m.delivery == world.Sequenced && m.number >= s.channels[m.channel].base()+reach
	if ahead || !p.config.HoldThrottle && !p.throttle.passes() {
		p.traffic.Discarded++
		return
	}
	if m.delivery == world.Unsequenced {
		s.group++
		m.place = s.group
	}
	for index := range m.pieces {
		c := p.command(m, index)
		w.carry(&c)
	}
}

// command returns one piece of a message.
func (p *Peer) command(m *outgoing, index int) wire.Command {
	c := wire.Command{Reliable: m.delivery == world.Reliable, Channel: m.channel, Number: uint16(m.number), Place: m.place, Payload: m.data}
	if m.pieces == 1 {
		c.Kind = wholeKinds[m.delivery]
		return c
	}
	offset := index * p.Payload()
	c.Kind, c.Payload = wire.SendUnreliableFragment, m.data[offset:min(offset+p.Payload(), len(m.data))]
	c.Count, c.Index, c.Total, c.Offset = uint32(m.pieces), uint32(index), uint32(len(m.data)), uint32(offset)
	if c.Reliable {
		c.Kind, c.Place, c.Number = wire.SendFragment, c.Number, c.Number+uint16(index)
	}
	return c
}

var wholeKinds = [...]wire.Kind{world.Reliable: wire.SendReliable, world.Sequenced: wire.SendUnreliable, world.Unsequenced: wire.SendUnsequenced}

func (p *Peer) messagesDue() time.Duration {
	s, due := &p.sender, Never
	if s.flying.first != nil {
		due = p.lostAt(s.flying.first)
	}
	if (s.lost.first != nil || s.blocked.len() > 0) && p.flow.Room() {
		due = min(due, p.flow.PacedAt())
	}
	return due
}
