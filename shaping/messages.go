package shaping

import (
	"errors"
	"fmt"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

const (
	// longestTurn is how long one channel's reliable messages may keep the other channels waiting.
	longestTurn = 50 * time.Millisecond
	// orderedBytes of small reliable messages are never overtaken for the rate's sake. It is ENet's window.
	orderedBytes = 64 << 10
	// largestPortion is the most of a large message that is released between two looks at the transport.
	largestPortion = 6 << 10
	// largestBurst is the largest message that is paid for and sent whole because another is being streamed.
	largestBurst = 64 << 10

	// Reliable messages stay in the relay while the transport holds backlogTime of the rate.
	// mostBacklog leaves room in its buffer for unreliable ones.
	backlogTime = 20 * time.Millisecond
	mostBacklog = 4 << 20
	// drainPoll is how often the transport is looked at meanwhile, since it gives no signal as it drains.
	drainPoll = 5 * time.Millisecond
)

// next returns the line whose first message is to go next, or nil.
//
// Messages leave in the order in which they came, until a channel's reliable ones would hold up the
// rest. That channel is then set aside, and gets what the others leave of the rate, or at least a share.
func (s *Shaper) next(now time.Time) *line {
	q := &s.queue
	for q.peek(now, &q.main) != nil && s.standsAside(q.main.first()) {
		q.setAside()
	}
	if !q.main.empty() && s.passing > 0 {
		return &q.main
	}
	var next *line
	for _, l := range q.aside {
		if m := q.peek(now, l); m != nil && !l.refused && s.mayLeaveAside(m) && (next == nil || l.place() < next.place()) {
			next = l
		}
	}
	if next == nil && !q.main.empty() {
		return &q.main
	}
	return next
}

func (l *line) place() uint64 { return max(l.first().order, l.turn) }

func (s *Shaper) standsAside(m *queued) bool {
	if m.Delivery != world.Unsequenced && s.queue.asideOn(m.Channel) != nil {
		return true
	}
	if m.Delivery != world.Reliable || s.passesStraight(m) {
		return false
	}
	downloads := m.lane == LaneEvents && s.downloads(m.Channel)
	if m.size > s.instalment() {
		return downloads || s.backedUp() || s.awaitsStream(m)
	}
	// A burst of small ones may spawn what other channels refer to, and a direct connection would keep its order.
	return downloads && s.queue.reliable[m.Channel] > orderedBytes ||
		s.backedUp() && (s.link.Backlog > orderedBytes || s.link.QueueTime > longestTurn)
}

// passesStraight reports whether a message of the main line is left to the transport, because nothing is shaped and it is part of no download.
func (s *Shaper) passesStraight(m *queued) bool {
	return s.estimator == nil && !m.begun && s.queue.reliable[m.Channel] <= orderedBytes
}

func (s *Shaper) mayLeaveAside(m *queued) bool {
	// Where all wait in one buffer, a flood of unreliable messages would otherwise shut the reliable ones out.
	owed := s.passing == 0 && s.link.QueueTime > longestQueue
	return m.Delivery != world.Reliable || !s.awaitsStream(m) && (owed || !s.backedUp())
}

func (s *Shaper) downloads(channel uint8) bool {
	return float64(s.queue.reliable[channel]) > max(s.messageRate()*longestTurn.Seconds(), float64(s.instalment()))
}

// backedUp reports whether the transport has been given more than it is about to send.
func (s *Shaper) backedUp() bool {
	limit := min(max(s.messageRate()*backlogTime.Seconds(), reliableBacklog), mostBacklog)
	return s.link.QueueTime > longestQueue || float64(s.link.Backlog-s.writer.behind) > limit
}

func (s *Shaper) awaitsStream(m *queued) bool {
	return s.writer.streaming && !m.begun && m.size > largestBurst
}

// pollAt returns when to look again at messages that wait for the transport to drain, unless wake is sooner.
func (s *Shaper) pollAt(now, wake time.Time) time.Time {
	if poll := now.Add(drainPoll); s.queue.bytes > 0 && s.backedUp() && (wake.IsZero() || poll.Before(wake)) {
		return poll
	}
	return wake
}

func (s *Shaper) instalment() int { return 2 * s.writer.overhead.Payload }

// ridesAlong reports whether an unreliable message may overdraw the bucket a little to join the open
// datagram. Paced one by one, a backlog of small ones would spend much of the rate on headers.
func (s *Shaper) ridesAlong(m *queued) bool {
	if s.joinsScarce(m.size) && s.state.credit < smallestPacket { // otherwise it is the state's turn
		return true
	}
	size := m.size + s.writer.overhead.Message
	if s.writer.bundles {
		return s.writer.open && !s.bucket.solvent() && s.fillsBundle(size)
	}
	return m.Delivery != world.Reliable && s.writer.open && size <= s.writer.left &&
		!s.bucket.solvent() && float64(size)-s.bucket.tokens <= s.bucket.depth
}

// payFor sends a line's first message, or some of it. A large one is streamed. If it cannot
// be, it is first paid for in instalments. Either way state keeps flowing in between.
func (s *Shaper) payFor(now time.Time, l *line) (err error) {
	m := l.first()
	s.spareLead(now, s.batch.expect(m.left))
	cost := s.writer.cost(m.size)
	due := s.batch.expect(cost) - m.paid
	dear := due > s.instalment() && float64(due) > s.bucket.tokens
	large := m.size > largestPortion && (l != &s.queue.main || !s.passesStraight(m))
	switch {
	case m.begun:
		s.release(l)
	case (dear || large) && m.Delivery == world.Reliable && m.paid == 0 && s.writer.canStream():
		if err = s.writer.begin(m.Message, m.number); err == nil {
			s.queue.begin(m)
			s.release(l)
		}
	case dear:
		s.spendOn(l, s.instalment(), 0)
		return nil
	default:
		if _, err = s.writer.send(m.Message, m.number); err == nil {
			s.spendOn(l, cost-m.paid, s.lend(cost))
			s.queue.pop(l)
		}
	}
	if err != nil {
		return s.notSent(l, err)
	}
	if s.state != nil || s.writer.payload-s.observed > uint64(s.writer.overhead.Payload) {
		s.look(now)
	}
	return nil
}

// release lets as many whole datagrams of the streamed message leave as there are tokens for, and at least one.
func (s *Shaper) release(l *line) {
	m, overhead := l.first(), s.writer.overhead
	datagrams := max(int(min(s.bucket.tokens, largestPortion))/overhead.Cost(overhead.Payload), 1)
	portion := min(datagrams*overhead.Payload, m.left)
	if s.writer.bundles {
		portion = min(int(min(fillShare*float64(datagrams*overhead.Payload)/s.batch.share(), float64(m.left))), max(s.batchRoom(), overhead.Payload))
	}
	s.queue.shrink(m, portion)
	s.writer.release(portion, m.left == 0)
	cost := int(int64(overhead.Cost(m.size))*int64(m.size-m.left)/int64(m.size)) - m.paid
	s.spendOn(l, cost, s.lend(cost))
	if m.left == 0 {
		s.queue.pop(l)
	}
}

func (s *Shaper) notSent(l *line, err error) error {
	switch m := l.first(); {
	case m.Delivery != world.Reliable && refusal(err):
		s.counters[world.Refused]++
		s.queue.pop(l)
	case !errors.Is(err, adapters.ErrFull):
		return fmt.Errorf("send %d bytes on channel %d: %w", m.size, m.Channel, err)
	case l == &s.queue.main:
		s.queue.setAside().refused = true
	default:
		l.refused = true
	}
	return nil
}

// spendOn charges for a line's first message. What it is expected to save is no part of the line's share of the rate.
func (s *Shaper) spendOn(l *line, bytes, saving int) {
	m := l.first()
	m.paid += bytes
	s.charge(bytes)
	bytes = max(bytes-saving, 0)
	share := unreliableShare
	if m.Delivery == world.Reliable {
		share = messageShare
	}
	if state := s.state; state != nil && len(state.plan) > 0 {
		state.credit = min(state.credit+bytes/share, 4*state.packetBytes)
	}
	if l == &s.queue.main {
		s.passing = max(s.passing-bytes, 0)
		return
	}
	s.passing = max(s.passing, bytes*unreliableShare)
	if l.spent += bytes; l.spent >= s.writer.overhead.Payload && s.queue.reliable[l.channel] > s.instalment() {
		l.spent, l.turn = 0, s.queue.tick()
	}
}

func refusal(err error) bool {
	return errors.Is(err, adapters.ErrFull) || errors.Is(err, adapters.ErrUnsendable)
}
