package shaping

import (
	"cmp"
	"math"
	"time"

	"snaprelay/world"
)

// idleTick is the tick of a shaper whose host has shown no period.
const idleTick = time.Second / 30

// ticker drives the pacings that work by ticks. A round makes a tick, and time does when the host is silent.
type ticker struct {
	start   time.Time
	last    time.Time
	round   time.Time // the start of the last round that it saw
	cadence world.Cadence
}

func (s *Shaper) round() Round {
	if s.state == nil {
		return Round{}
	}
	return s.state.round
}

// newRound reports whether a round has begun since the last call.
func (t *ticker) newRound(round Round) bool {
	fresh := !round.Start.Equal(t.round)
	t.round = round.Start
	return fresh
}

// grantCredit gives the bucket a tick's credit if a tick is due, and returns when the next is due without a round.
func (s *Shaper) grantCredit(now time.Time) time.Time {
	t, round := &s.ticker, s.round()
	period := cmp.Or(round.Period, idleTick)
	wait := period
	if now.Sub(round.Start) < 2*period {
		wait += period / 2 // the next round is worth waiting for
	}
	if t.newRound(round) || now.Sub(t.last) >= wait {
		credit := s.bucket.rate * min(now.Sub(t.last), period).Seconds()
		// Only credit is clamped, never debt, and a short tick takes nothing away.
		s.bucket.tokens = max(s.bucket.tokens, min(s.bucket.tokens+credit, 2*credit))
		t.last = now
	}
	return t.last.Add(wait)
}

// pumpOnePacket is Pump for PacingPacket. It fills the lead, then the lanes in order, then state.
func (s *Shaper) pumpOnePacket(now time.Time) (time.Time, error) {
	t, l, interval := &s.ticker, s.state, cmp.Or(s.settings.SendInterval, idleTick)
	if l != nil && !l.planned && now.Sub(t.last) < 2*interval {
		return t.last.Add(2 * interval), nil // the plan is about to come
	}
	// The packet waits for a round that is nearly due, so that it carries fresh state.
	fallback := t.start.Add(t.cadence.Next())
	if round := s.round(); now.Sub(round.Start) < 2*max(round.Period, interval) {
		fallback = fallback.Add(interval / 4)
	}
	fresh := t.newRound(s.round())
	switch {
	case s.queue.bytes == 0 && (l == nil || len(l.plan) == 0 && !l.source.LeadDue()):
		return time.Time{}, nil
	case !fresh && now.Before(fallback) || !t.cadence.Take(now.Sub(t.start), interval):
		return fallback, nil
	}
	t.last = now
	if err := s.fillOnePacket(now); err != nil {
		return time.Time{}, err
	}
	return now.Add(interval), nil
}

func (s *Shaper) fillOnePacket(now time.Time) error {
	l, size := s.state, min(cmp.Or(s.settings.PacketBytes, DefaultPacketBytes), s.writer.overhead.Payload)
	affordable := s.bucket.earnedBy(now.Add(cmp.Or(s.settings.SendInterval, idleTick))) - s.writer.overhead.Datagram - s.writer.overhead.Message
	if s.link.QueueTime > longestQueue {
		affordable = 0
	}
	// The messages are chosen first and sent last, so that the lead and other state can share one message.
	const leadAllowance = 128
	room, reserved := min(size, affordable), 0
	if l != nil && l.source.LeadDue() {
		reserved = leadAllowance
	}
	used, err := s.sendLanes(now, room-reserved, size-reserved, affordable > 0)
	if l == nil || err != nil {
		return err
	}
	stateRoom := world.Room{Bytes: max(room-used, 0), MessageCost: s.writer.overhead.Message, Whole: used == 0 && room == size}
	l.source.Open(stateRoom)
	if l.source.LeadDue() && !l.source.Lead(true) {
		stateRoom.Bytes, stateRoom.Whole = stateRoom.Bytes-l.source.Size()-stateRoom.MessageCost, false
		l.packet = l.source.Seal(l.packet[:0])
		if _, err := s.writePacket(now); err != nil {
			return err
		}
		l.source.Open(stateRoom)
	}
	s.addUpdates(now, true, math.MaxInt)
	l.source.EndRound()
	l.packet = l.source.Seal(l.packet[:0])
	_, err = s.writePacket(now)
	return err
}

// sendLanes sends the messages that fit room, and returns what they took of it. One that is
// larger than any packet has room for streams beside the packets, while there are tokens.
func (s *Shaper) sendLanes(now time.Time, room, largest int, solvent bool) (used int, err error) {
	for solvent && err == nil && s.batchRoom() > 0 {
		l := s.next(now)
		if l == nil {
			return used, nil
		}
		size := s.batch.expect(l.first().size + s.writer.overhead.Message)
		switch {
		case size > largest && s.bucket.solvent():
			s.writer.endDatagram()
			err = s.payFor(now, l)
			s.writer.endDatagram()
		case used+size <= room || used == 0 && size <= largest && s.bucket.solvent():
			used, err = used+size, s.payFor(now, l)
		default:
			solvent = false
		}
	}
	s.queue.missPacket(s.settings.EventTries, largest)
	return used, err
}
