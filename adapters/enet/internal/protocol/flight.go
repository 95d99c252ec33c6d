package protocol

import (
	"sync"
	"time"

	"snaprelay/adapters/enet/internal/wire"
)

// flight follows reliable pieces from their sending to their acknowledgement.
// One is lost when a later datagram has been acknowledged for a while, or when its time is up.
type flight struct {
	flying         list // in the order of their last sending
	lost           list // to be sent again
	unacknowledged int
	arrived        uint64        // the newest datagram that is known to have
	answeredAt     time.Duration // the last acknowledgement, or the sending that ended a time with nothing to wait for
}

// piece is one reliable command.
type piece struct {
	message    *outgoing
	index      int
	size       int
	sentAt     time.Duration
	datagram   uint64
	resent     bool
	on         *list
	prev, next *piece
}

var pieces = sync.Pool{New: func() any { return new(piece) }}

type list struct{ first, last *piece }

func (l *list) push(p *piece) {
	if p.on, p.prev, p.next = l, l.last, nil; l.last == nil {
		l.first = p
	} else {
		l.last.next = p
	}
	l.last = p
}

func (p *piece) unlist() {
	if p.prev == nil {
		p.on.first = p.next
	} else {
		p.prev.next = p.next
	}
	if p.next == nil {
		p.on.last = p.prev
	} else {
		p.next.prev = p.prev
	}
}

func (p *Peer) mayFly(now time.Duration) bool { return p.flow.Room() && now >= p.flow.PacedAt() }

// follow starts to wait for a message's next piece, which the caller puts on a list.
func (p *Peer) follow(now time.Duration, m *outgoing, size int) *piece {
	s, next := &p.sender, pieces.Get().(*piece)
	*next = piece{message: m, index: m.sent, size: size, sentAt: now}
	if s.unacknowledged++; s.unacknowledged == 1 {
		s.answeredAt = now
	}
	s.channels[m.channel].pieces.push(next)
	return next
}

func (p *Peer) fly(w *writer, sent *piece) {
	sent.sentAt, sent.datagram = w.now, w.datagram()
	p.sender.flying.push(sent)
	p.flow.Sent(w.now, sent.size)
}

func (p *Peer) lostAt(sent *piece) time.Duration {
	if sent.datagram < p.sender.arrived {
		return sent.sentAt + min(p.flow.Patience(), p.flow.Timeout())
	}
	return sent.sentAt + p.flow.Timeout()
}

func (p *Peer) resend(w *writer) {
	s := &p.sender
	for s.flying.first != nil && w.now >= p.lostAt(s.flying.first) {
		lost := s.flying.first
		lost.unlist()
		s.lost.push(lost)
		p.flow.Lost(w.now, lost.size, s.answeredAt <= lost.sentAt)
	}
	for s.lost.first != nil && p.mayFly(w.now) {
		lost := s.lost.first
		lost.unlist()
		lost.resent = true
		c := p.command(lost.message, lost.index)
		w.add(&c)
		p.fly(w, lost)
	}
}

// settle takes the acknowledgement of a piece, and returns its round trip, or zero if the piece is not awaited.
func (p *Peer) settle(now time.Duration, ack *wire.Command, echoed time.Duration) (roundTrip time.Duration) {
	s := &p.sender
	if int(ack.Channel) >= len(s.channels) || s.channels[ack.Channel] == nil {
		return 0
	}
	channel := s.channels[ack.Channel]
	index := int(ack.Place - uint16(channel.settled+1))
	if index >= channel.pieces.len() || *channel.pieces.at(index) == nil {
		return 0
	}
	acked := *channel.pieces.at(index)
	// Only the echo tells which sending is meant, and the other end may have set that back.
	if roundTrip = echoed; !acked.resent || ack.Echo == p.clock(acked.sentAt) {
		roundTrip, s.arrived = now-acked.sentAt, max(s.arrived, acked.datagram)
	}
	if acked.unlist(); acked.on == &s.flying {
		p.flow.Acknowledged(acked.size)
	} else {
		p.flow.Acknowledged(0)
	}
	s.unacknowledged--
	for *channel.pieces.at(index) = nil; channel.pieces.len() > 0 && *channel.pieces.at(0) == nil; channel.settled++ {
		channel.pieces.pop()
	}
	s.block(channel)
	m := acked.message
	if m.acknowledged++; m.acknowledged == m.pieces {
		s.note(m.serial)
		s.free(m)
	}
	*acked = piece{}
	pieces.Put(acked)
	return max(roundTrip, time.Microsecond)
}

// receipts reports which reliable messages have been acknowledged.
type receipts struct {
	delivered  uint64      // all up to this one
	later      queue[bool] // the rest
	overtakers []uint64
	wanted     bool // somebody takes the overtakers
}

func (r *receipts) next() uint64 {
	r.later.push(false)
	return r.delivered + uint64(r.later.len())
}

func (r *receipts) note(serial uint64) {
	if serial == 0 {
		return
	}
	for *r.later.at(int(serial - r.delivered - 1)) = true; r.later.len() > 0 && *r.later.at(0); r.delivered++ {
		r.later.pop()
	}
	if r.later.len() == 0 {
		r.overtakers = r.overtakers[:0]
	} else if serial > r.delivered && r.wanted {
		r.overtakers = append(r.overtakers, serial)
	}
}

// Delivered returns n when the first n reliable messages have been acknowledged, and how many overtakers wait to be taken.
func (p *Peer) Delivered() (n uint64, overtakers int) {
	return p.sender.delivered, len(p.sender.overtakers)
}

// Overtakers appends the messages that have been acknowledged since the last call, and that Delivered does not cover.
func (p *Peer) Overtakers(into []uint64) []uint64 {
	r := &p.sender.receipts
	for i := 0; !r.wanted && i < r.later.len(); i++ {
		if *r.later.at(i) {
			into = append(into, r.delivered+uint64(i)+1)
		}
	}
	for _, serial := range r.overtakers {
		if serial > r.delivered {
			into = append(into, serial)
		}
	}
	r.overtakers, r.wanted = r.overtakers[:0], true
	return into
}
