package motion

import (
	"slices"

	"snaprelay/world"
)

// oversizeLosses is how many packets of several datagrams may be lost in a row before the next goes reliably.
// A world that has none of its rows acknowledged yet might otherwise never get through a lossy link.
const oversizeLosses = 2

// ledger follows the numbered packets until their fate is known.
type ledger struct {
	point         uint64
	pending       []*packet
	pendingWeight int
	gaps          []gap
	oversizeLost  int
	// careful is the packet that has gone reliably, until it is acknowledged, and channel where it went.
	careful uint64
	channel uint8
}

func (e *Encoder) lag() uint64 { return e.numbered.number - e.point }

func (e *Encoder) header() header {
	return header{point: e.point, number: e.numbered.number + 1, kept: e.pendingWeight < mostPending/2}
}

func (e *Encoder) send(c *pass, channel uint8, delivery world.Delivery) world.Message {
	kept, p := e.header().kept, c.packet
	m := world.Message{Data: e.commit(c), Channel: channel, Delivery: delivery, StaysUnreliable: true}
	if p.oversize && e.oversizeLost >= oversizeLosses && kept {
		e.careful = p.number
	}
	if e.Busy() && (e.careful == p.number || channel == e.channel) {
		m.Delivery, m.StaysUnreliable = world.Reliable, false
	}
	if !e.Busy() || e.careful == p.number {
		e.channel = channel
	}
	if kept {
		e.pending, e.pendingWeight = append(e.pending, p), e.pendingWeight+p.weight()
	} else {
		p.lose()
		e.numbered.recycle(p)
	}
	return m
}

// Busy reports whether unreliable messages should be skipped for now, since they would overtake a packet that must arrive.
func (e *Encoder) Busy() bool { return e.careful > e.point }

// Unanswered reports whether the fate of some packet is not known.
func (e *Encoder) Unanswered() bool { return len(e.pending) > 0 }

// Poll appends a packet that only asks for an acknowledgement.
func (e *Encoder) Poll(into []world.Message) []world.Message {
	if e.lag() < longestLag {
		e.numbered.number++
	}
	m := world.Message{Data: header{point: e.point, number: e.numbered.number}.append(nil), Channel: e.channel, Delivery: world.Unsequenced}
	if e.Busy() {
		m.Delivery = world.Reliable
	}
	return append(into, m)
}

// Acknowledge takes a message from the decoder, and reports whether it was sound.
func (e *Encoder) Acknowledge(data []byte) bool {
	newest, gaps, ok := parseAck(data, e.numbered.number, e.gaps[:0])
	if e.gaps = gaps; !ok || newest <= e.point {
		return ok
	}
	known := 0
	for ; known < len(e.pending) && e.pending[known].number <= newest; known++ {
		p := e.pending[known]
		e.pendingWeight -= p.weight()
		arrived := !slices.ContainsFunc(gaps, func(g gap) bool { return g.first <= p.number && p.number <= g.last })
		if arrived {
			e.numbered.learn(p)
		} else {
			p.lose()
		}
		if p.oversize {
			e.oversizeLost = (e.oversizeLost + 1) * count(!arrived)
		}
		e.numbered.recycle(p)
	}
	e.point, e.pending = newest, slices.Delete(e.pending, 0, known)
	return true
}

// lose notes that the player's end has nothing of a packet. Of the rows that had their latest motion in it, only the baseline is sure.
func (p *packet) lose() {
	for _, m := range p.messages {
		m.Lost = true
	}
	for i := range p.updates {
		if l := &p.updates[i].slot.latest; l.number == p.number {
			l.count = 0
		}
	}
}
