package memory

import (
	"bytes"
	"slices"
	"time"

	"snaprelay/world"
)

// ENet's default timing.
const (
	pingInterval   = 500 * time.Millisecond
	timeoutMinimum = 5 * time.Second
	timeoutMaximum = 30 * time.Second
	timeoutResends = 5 // the resend delay has grown 32-fold
)

// sender splits messages into commands, and repeats the reliable ones until they are acknowledged.
type sender struct {
	wire      wire
	prober    prober
	positions []uint64 // by channel

	batch    []*command // awaiting Flush
	blocked  []*command // awaiting room in the reliable window
	backlog  int        // the payload of both
	inFlight []*command // by latest sending; the first is unacknowledged
	windowed int        // unacknowledged payload

	undelivered []*message
	delivered   uint64
	acked       uint64 // messages, in any order

	withheld []*command // the pieces of a streamed message that are not released in full
	released int        // of the first of them

	roundTrip   roundTrip
	lastAck     time.Time
	silentSince time.Time // the earliest sending that timed out since lastAck
}

func (s *sender) queue(m world.Message) {
	s.batch = s.split(s.batch, m)
	s.backlog += len(m.Data)
}

func (s *sender) release(bytes int) {
	for len(s.withheld) > 0 {
		part := min(bytes, s.withheld[0].payload-s.released)
		bytes, s.released, s.backlog = bytes-part, s.released+part, s.backlog+part
		if s.released < s.withheld[0].payload {
			return
		}
		s.batch, s.released = append(s.batch, pop(&s.withheld)), 0
	}
}

// split gives a message its place in the order, and appends its pieces.
func (s *sender) split(into []*command, original world.Message) []*command {
	pieces := max(1, (len(original.Data)+maxPayload-1)/maxPayload)
	m := &message{Message: asReceived(original, pieces > 1), unacked: pieces, missing: pieces}
	reliable, header := m.Delivery == world.Reliable, unreliableHeader
	if reliable {
		s.positions[m.Channel]++
		header = reliableHeader
	}
	if pieces > 1 {
		header = pieceHeader
	}
	m.position = s.positions[m.Channel]
	if original.Delivery == world.Reliable {
		s.undelivered, m.counted = append(s.undelivered, m), true
	}
	for i := range pieces {
		payload := min(maxPayload, len(m.Data)-i*maxPayload)
		into = append(into, &command{kind: kindPiece, reliable: reliable, header: header, payload: payload, message: m})
	}
	return into
}

// asReceived copies a message, with the delivery mode that ENet gives it on the wire.
func asReceived(m world.Message, split bool) world.Message {
	m.Data = bytes.Clone(m.Data)
	m.StaysUnreliable = m.StaysUnreliable && split && m.Delivery != world.Reliable
	if m.StaysUnreliable {
		m.Delivery = world.Sequenced
	} else if split {
		m.Delivery = world.Reliable
	}
	return m
}

// sendBatch lets unreliable commands pass the reliable ones that the window blocks.
func (s *sender) sendBatch(now time.Time) {
	bytes := 0
	for _, c := range s.batch {
		if bytes += c.payload; c.reliable {
			s.blocked = append(s.blocked, c)
			s.sendUnblocked(now)
		} else {
			s.send(c, now)
		}
	}
	if len(s.batch) > 0 {
		s.prober.ride(&s.wire, bytes, now)
	}
	clear(s.batch)
	s.batch = s.batch[:0]
}

func (s *sender) sendUnblocked(now time.Time) {
	for len(s.blocked) > 0 && s.windowed+s.blocked[0].payload <= reliableWindow {
		s.send(pop(&s.blocked), now)
	}
}

// send sends a command for the first time.
func (s *sender) send(c *command, now time.Time) {
	s.backlog -= c.payload
	if c.reliable {
		c.sentAt, c.timeout = now, s.roundTrip.timeout()
		s.inFlight = append(s.inFlight, c)
		s.windowed += c.payload
	}
	s.wire.add(c, now)
}

func (s *sender) handleAck(ack *command, now time.Time) {
	s.roundTrip.observe(now.Sub(ack.sentAt))
	s.lastAck, s.silentSince = now, time.Time{}
	c := ack.subject
	if c.kind == kindProbe {
		s.prober.answer(c, now.Sub(ack.sentAt))
		return
	}
	if c.acked {
		return
	}
	c.acked = true
	s.windowed -= c.payload
	if c.kind == kindPiece {
		if c.message.unacked--; c.message.unacked == 0 && c.message.counted {
			s.acked++
		}
	}
	for len(s.inFlight) > 0 && s.inFlight[0].acked {
		pop(&s.inFlight)
	}
	for len(s.undelivered) > 0 && s.undelivered[0].unacked == 0 {
		pop(&s.undelivered)
		s.delivered++
	}
}

// dueAt returns the time of the next resend or ping. Like ENet it looks at the
// oldest sending only, so one long timeout puts off the resends behind it.
func (s *sender) dueAt() time.Time {
	if len(s.inFlight) == 0 {
		return s.lastAck.Add(pingInterval)
	}
	return s.inFlight[0].sentAt.Add(s.inFlight[0].timeout)
}

// resend repeats what is overdue. It returns false once the other end has been silent for too long.
func (s *sender) resend(now time.Time) (alive bool) {
	if now.Before(s.dueAt()) {
		return true
	}
	var waiting, resent []*command
	for _, c := range s.inFlight {
		if c.acked {
			continue
		}
		if now.Sub(c.sentAt) < c.timeout {
			waiting = append(waiting, c)
			continue
		}
		s.silentSince = earlier(s.silentSince, c.sentAt)
		silence := now.Sub(s.silentSince)
		if silence >= timeoutMaximum || silence >= timeoutMinimum && c.resends >= timeoutResends {
			return false
		}
		c.sentAt, c.timeout, c.resends = now, 2*c.timeout, c.resends+1
		s.wire.add(c, now)
		resent = append(resent, c)
	}
	s.inFlight = slices.Concat(waiting, resent)
	return true
}

// roundTrip is ENet's estimator. It counts whole milliseconds, and the rounding
// keeps the variance, and so the margin before a resend, above zero.
type roundTrip struct{ mean, variance int64 }

func newRoundTrip(first time.Duration) roundTrip {
	mean := max(1, first.Milliseconds())
	return roundTrip{mean, (mean + 1) / 2}
}

func (r *roundTrip) observe(sample time.Duration) {
	difference := max(1, sample.Milliseconds()) - r.mean
	r.variance += max(difference, -difference)/4 - r.variance/4
	r.mean += difference / 8
}

func (r *roundTrip) smoothed() time.Duration { return time.Duration(r.mean) * time.Millisecond }

func (r *roundTrip) timeout() time.Duration {
	return time.Duration(r.mean+4*r.variance) * time.Millisecond
}
