package shaping

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

const (
	// messageShare is how many bytes of reliable messages may leave for each byte of waiting state.
	messageShare = 2
	// unreliableShare is the same for unreliable ones. They spoil as they wait, while state is replaced by newer.
	unreliableShare = 7
	// leadShare is the part of the rate that the player's own state may take.
	leadShare = 0.75
	// sharingRate is where a full packet takes little enough time that the lead may travel in one.
	sharingRate = 60_000
	// smallestPacket is the least that is worth a datagram's headers while more is waiting.
	smallestPacket = 96
	// lookahead bounds the search for updates that fit in with an open packet.
	lookahead = 512
	// reliableBacklog is the transport backlog at which reliable state stays in the table.
	reliableBacklog = 4096
)

// Source supplies packets of state.
type Source interface {
	world.Packer
	// Sent reports that an update has been packed.
	Sent(now time.Time, u world.Update)
}

// Round says when the newest state arrived, and how long it will stay the newest.
type Round struct {
	Start  time.Time
	Period time.Duration // zero if unknown
}

type stateLane struct {
	source      Source
	packetBytes int
	leads       bucket
	credit      int // earned while messages went first
	round       Round
	planned     bool
	ended       bool // the round has had what was to be its last packet
	attempted   bool // the round had updates to send
	leftOver    bool // and some have not gone
	spent       int  // payload in this round
	plan        []world.Update
	later       []world.Update
	packet      []world.Message
}

func (l *stateLane) setRate(rate float64) {
	l.leads.rate = rate * leadShare
	l.leads.depth = l.leads.rate / 10
}

// Schedule replaces the updates that wait for tokens. The shaper may reorder the slice.
func (s *Shaper) Schedule(plan []world.Update, round Round) {
	l := s.state
	if !round.Start.Equal(l.round.Start) {
		if !l.round.Start.IsZero() {
			s.saturation.Rounds.note(!s.bucket.solvent() || l.leftOver)
			if l.attempted {
				s.saturation.Passes.note(l.leftOver)
			}
		}
		l.spent, l.attempted, l.ended = 0, false, false
	}
	l.plan, l.round, l.planned = plan, round, true
	l.leftOver, l.attempted = len(plan) > 0, l.attempted || len(plan) > 0
}

// Unschedule withdraws the plan until there is a new one.
func (s *Shaper) Unschedule() { s.state.plan, s.state.planned = nil, false }

// SendLead sends the newest round's lead, if it is due. It overdraws the bucket rather than wait.
func (s *Shaper) SendLead(now time.Time) error {
	l := s.state
	if l == nil || s.settings.Pacing == PacingPacket || !l.source.LeadDue() {
		return nil
	}
	s.bucket.refill(now)
	l.leads.refill(now)
	room := s.withinBudget(s.wholePacket())
	l.source.Open(room)
	shared := l.source.Lead(l.leads.solvent())
	if s.scarce() {
		return s.sendScarceLead(now, shared)
	}
	shared = shared && s.bucket.rate >= sharingRate && s.bucket.solvent() && s.link.QueueTime <= longestQueue
	if shared && len(l.plan) > 0 && s.queue.unreliable == 0 { // or state would pass them in every round
		s.addUpdates(now, !room.Whole, math.MaxInt)
	} else {
		shared = false
	}
	s.seal(false)
	s.writer.endDatagram()
	defer s.writer.endDatagram()
	cost, err := s.writePacket(now)
	if s.writer.bundles {
		s.batch.lead += cost
	}
	if !shared {
		l.leads.charge(cost)
	}
	if err != nil || shared {
		return err
	}
	return s.accompanyLead(now)
}

func (s *Shaper) wholePacket() world.Room {
	return world.Room{Bytes: s.state.packetBytes, MessageCost: s.writer.overhead.Message, Whole: true, Ample: !s.Limited() && s.settings.SnapshotRate == 0}
}

// stateRoom returns the room for the next packet of state. If there is none, it may say when there will be.
//
// A round's last packet is cut to what can be paid for before the next round,
// whose lead then finds the link idle and whose fresher state finds no debt.
func (s *Shaper) stateRoom(now time.Time) (world.Room, time.Time) {
	l := s.state
	if l == nil || len(l.plan) == 0 {
		return world.Room{}, time.Time{}
	}
	room := s.withinBudget(s.wholePacket())
	overdue := l.round.Start.Add(l.round.Period * 3 / 2)
	if !now.Before(overdue) || s.bucket.stepped || room.Bytes <= 0 {
		return room, time.Time{}
	}
	affordable, smallest := s.leftInRound()-room.MessageCost, smallestCompany
	if l.ended || !s.joinsScarce(smallest) {
		affordable, smallest = affordable-s.writer.overhead.Datagram, s.smallestPacket()
	}
	if affordable < smallest && s.bucket.tokens < float64(smallest) {
		return world.Room{}, overdue
	}
	if affordable < room.Bytes {
		cut := min(max(affordable, smallest), room.Bytes)
		room.Bytes, room.Spare, room.Whole = cut, room.Bytes-cut, false
	}
	return room, time.Time{}
}

func (s *Shaper) sendState(now time.Time, room world.Room) error {
	s.fillPacket(now, room, !room.Whole)
	if len(s.state.packet) == 0 && !room.Whole && s.withinBudget(s.wholePacket()).Whole {
		// An update that needs more than the round has left must not block the lane.
		s.fillPacket(now, s.wholePacket(), false)
	}
	if len(s.state.packet) == 0 {
		s.state.plan = nil
		return nil
	}
	s.spareLead(now, len(s.state.packet[0].Data))
	if !s.joinsMessages(room.Bytes) {
		s.writer.endDatagram()
	}
	cost, err := s.writePacket(now)
	s.writer.endDatagram()
	s.state.credit = max(s.state.credit-cost, 0)
	s.look(now)
	return err
}

// fillPacket makes a packet of updates. If it is the round's last it also ends the round, which would otherwise take another.
func (s *Shaper) fillPacket(now time.Time, room world.Room, last bool) {
	s.state.source.Open(room)
	s.addUpdates(now, !room.Whole, math.MaxInt)
	s.seal(last)
}

func (s *Shaper) seal(last bool) {
	l := s.state
	if l.planned && (last || len(l.plan) == 0) {
		l.source.EndRound()
		l.ended = last
	}
	l.spent += l.source.Size()
	l.packet = l.source.Seal(l.packet[:0])
}

// addUpdates packs updates from the head of the plan, until the packet is full or has enough bytes. Those that
// belong in another packet keep their places. last says that the round has no room beyond this packet.
func (s *Shaper) addUpdates(now time.Time, last bool, enough int) {
	l := s.state
	l.later = l.later[:0]
	taken := 0
	for ; taken < len(l.plan) && len(l.later) < lookahead && !s.overdrawn() && (enough == math.MaxInt || l.source.Size() < enough); taken++ {
		update := l.plan[taken]
		if update.Reliable && s.link.Backlog > reliableBacklog {
			continue
		}
		fit := l.source.Add(update)
		if fit == world.Full && (!last || s.settings.OnFull == OnFullStop) {
			break
		}
		if fit != world.Added {
			l.later = append(l.later, update)
		} else {
			l.source.Sent(now, update)
		}
	}
	l.plan = l.plan[taken-len(l.later):]
	copy(l.plan, l.later)
	l.leftOver = len(l.plan) > 0
}

// overdrawn reports whether the open packet has used up a tick's credit.
func (s *Shaper) overdrawn() bool {
	if !s.bucket.stepped {
		return false
	}
	size := s.state.source.Size()
	return size > 0 && float64(s.writer.cost(size)) > s.bucket.tokens
}

// withinBudget cuts a packet to what is left of the round's share of the snapshot rate.
func (s *Shaper) withinBudget(room world.Room) world.Room {
	const leastBudget = 128
	if rate, l := s.settings.SnapshotRate, s.state; rate > 0 {
		budget := max(leastBudget, int(int64(rate)*cmp.Or(l.round.Period, idleTick).Microseconds()/1e6))
		if left := budget - l.spent; left < room.Bytes {
			room.Bytes, room.Whole = left, false
		}
	}
	return room
}

// endRound tells the source when the round's updates have run out, or its room has.
func (s *Shaper) endRound(now time.Time) error {
	if l := s.state; l != nil && l.planned {
		l.source.EndRound()
		return s.SendLead(now)
	}
	return nil
}

// writePacket adds the lane's packet to the open datagram, and returns what it was charged.
func (s *Shaper) writePacket(now time.Time) (int, error) {
	total := 0
	for _, m := range s.state.packet {
		cost, err := s.writer.send(m, 0)
		switch {
		case err == nil:
			total += cost
		case m.Delivery != world.Reliable && refusal(err):
			s.counters[world.Refused]++
		case errors.Is(err, adapters.ErrFull):
			m.Data = bytes.Clone(m.Data)
			if err := s.queue.push(queued{Message: m, at: now, lane: LaneEvents, own: true}); err != nil {
				return total, err
			}
		default:
			return total, fmt.Errorf("send state: %w", err)
		}
	}
	if s.charge(total); s.writer.bundles {
		s.batch.charged += total
	}
	return total, nil
}
