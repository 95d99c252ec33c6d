// Package shaping decides how much may leave toward one player, and when. It
// knows nothing of games, and has no clock of its own.
//
// Three lanes share one token bucket. The lead of each round (the player's own
// state) goes at once. Messages that pass through go next, in order. Other
// state is packed only when there are tokens for it, so it is never stale.
package shaping

import (
	"errors"
	"fmt"
	"math"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

const (
	// burstTime is how much unused rate may be saved up. It covers a late timer,
	// and is short enough that a burst does not delay the next lead.
	burstTime = 10 * time.Millisecond
	// longestQueue is the transport queue time at which the shaper stops feeding it.
	longestQueue = 10 * time.Millisecond
	upkeepShare  = 0.75
)

// Shaper owns the sending half of one connection.
type Shaper struct {
	settings   Settings
	ticker     ticker
	saturation Saturation
	writer     writer
	bucket     bucket
	upkeep     bucket
	ahead      bucket
	queue      queue
	state      *stateLane // nil if everything passes through
	estimator  *estimator // nil if nothing is shaped
	counters   *world.Counters
	link       adapters.Stats

	inFlight  []uint64 // the transport's number for each undelivered reliable message that was forwarded; zero until it is sent
	delivered uint64
	wire      int64
	refused   bool // the transport is full, and will signal when it is not
}

// New returns a shaper that holds at most queueBytes of waiting messages. It
// carries the state of a source, or with a nil source only messages.
func New(now time.Time, s Settings, conn adapters.Conn, source Source, queueBytes int, counters *world.Counters) *Shaper {
	overhead := conn.Overhead()
	shaper := &Shaper{
		writer:   writer{conn: conn, overhead: overhead},
		bucket:   bucket{at: now},
		ticker:   ticker{start: now, last: now.Add(-time.Hour)},
		queue:    queue{limit: queueBytes, counters: counters},
		counters: counters,
	}
	if source != nil {
		shaper.state = &stateLane{source: source, leads: bucket{at: now}}
	}
	shaper.Configure(now, s)
	return shaper
}

// Configure replaces the settings. What is waiting stays.
func (s *Shaper) Configure(now time.Time, settings Settings) {
	s.bucket.refill(now)
	first, rateChanged := s.bucket.rate == 0, settings.Rate != s.settings.Rate
	s.settings, s.queue.sorted = settings.InForce(""), len(settings.Lanes) > 0
	if s.state != nil {
		s.state.packetBytes = min(settings.PacketBytes, s.writer.overhead.Payload)
	}
	switch {
	case s.state == nil && settings.Rate == 0:
		s.estimator, s.settings.Pacing = nil, PacingEven
		s.setRate(math.Inf(1))
		s.bucket.tokens = s.bucket.depth
	case first || rateChanged:
		probes := s.link.Probes
		s.estimator = newEstimator(now, settings.Rate)
		s.estimator.path.probes, s.estimator.path.sentBefore = probes, probes.Sent
		s.setRate(s.estimator.rate)
		if s.bucket.tokens = min(s.bucket.tokens, s.bucket.depth); first {
			s.bucket.tokens = s.bucket.depth
		}
	}
	s.bucket.stepped = s.settings.Pacing == PacingTick
}

func (s *Shaper) setRate(rate float64) {
	s.bucket.rate = rate
	s.upkeep.rate, s.upkeep.depth = rate*upkeepShare, rate*upkeepShare
	s.ahead.rate, s.ahead.depth = rate*aheadShare, rate*aheadShare/10
	s.queue.rate = min(rate, highestRate)
	s.bucket.depth = max(rate*burstTime.Seconds(), float64(s.writer.overhead.Payload)/2)
	if s.state != nil {
		s.state.setRate(rate)
	}
}

func (s *Shaper) charge(bytes int) {
	s.bucket.charge(bytes)
	s.wire += int64(bytes)
	if s.estimator != nil {
		s.estimator.path.spend(bytes)
	}
}

// chargeUpkeep lets the transport's own traffic take only a share of the rate. If
// it took all, nothing would ever leave, and a player could bring that about by sending.
func (s *Shaper) chargeUpkeep(now time.Time, bytes int) {
	s.upkeep.refill(now)
	charged := int(min(float64(bytes), s.upkeep.tokens))
	s.upkeep.charge(charged)
	s.charge(charged)
	s.wire += int64(bytes - charged)
}

// Rate returns the rate in force, in bytes a second, or zero if there is no limit.
func (s *Shaper) Rate() int {
	if s.estimator == nil {
		return 0
	}
	return int(s.bucket.rate)
}

// Forward queues a message, and takes over its data. It returns ErrOverflow
// if the message is reliable and the queue is full.
func (s *Shaper) Forward(now time.Time, m world.Message) error {
	entry := queued{Message: m, at: now, lane: laneOf(s.settings.Lanes, &m)}
	if m.Delivery == world.Reliable {
		s.inFlight = append(s.inFlight, 0)
		entry.number = s.delivered + uint64(len(s.inFlight))
	}
	return s.queue.push(entry)
}

// Sent returns the bytes that the transport has carried, and those with everything that it added on the wire.
func (s *Shaper) Sent() (payload, wire uint64) {
	return s.writer.payload - min(s.link.Saved, s.writer.payload), uint64(max(s.wire, 0))
}

// Waiting returns the bytes of messages that have not been given to the transport yet.
func (s *Shaper) Waiting() int { return s.queue.bytes }

// Link returns the transport's figures as of the last Pump.
func (s *Shaper) Link() adapters.Stats { return s.link }

// Observe reads the transport's figures, and returns how many of the forwarded
// reliable messages have been delivered.
func (s *Shaper) Observe(now time.Time) (delivered uint64) {
	s.bucket.refill(now)
	link := s.writer.conn.Stats()
	s.chargeUpkeep(now, int(link.Upkeep-s.link.Upkeep))
	s.charge(-int(link.Saved - s.link.Saved))
	if s.estimator != nil {
		s.setRate(s.estimator.observe(now, link.Probes))
	}
	s.counters[world.Throttled] += link.Discarded - s.link.Discarded
	s.link = link
	for len(s.inFlight) > 0 && s.inFlight[0] != 0 && s.inFlight[0] <= link.Delivered {
		s.inFlight = s.inFlight[1:]
		s.delivered++
	}
	return s.delivered
}

// Pump sends what may leave now. It returns when to call it again, or zero if
// that depends on new work or on the connection's Ready signal. After an error
// the connection must end.
func (s *Shaper) Pump(now time.Time) (time.Time, error) {
	defer s.writer.flush()
	s.Observe(now)
	s.refused = false
	var nextTick time.Time
	switch s.settings.Pacing {
	case PacingPacket:
		return s.pumpOnePacket(now)
	case PacingTick:
		nextTick = s.grantCredit(now)
	case PacingEven:
	}
	if err := s.SendLead(now); err != nil {
		return time.Time{}, err
	}
	s.bucket.endWait()
	for {
		message := s.queue.peek(now)
		if s.refused {
			message = nil
		}
		room, stateAt := s.stateRoom(now)
		stateWaits := room.Bytes > 0
		var err error
		switch {
		case message == nil && !stateWaits:
			return stateAt, s.endRound(now)
		case message != nil && s.ridesAlong(message):
			err = s.payFor(now, message)
		case !s.bucket.solvent() && s.bucket.stepped:
			return nextTick, s.endRound(now)
		case !s.bucket.solvent():
			s.bucket.awaited = true
			return s.bucket.solventAt(), nil
		case s.state != nil && s.link.QueueTime > longestQueue:
			return now.Add(min(s.link.QueueTime-longestQueue/2, 2*longestQueue)), nil
		case message == nil || stateWaits && s.state.credit >= room.Bytes:
			err = s.sendState(now, room)
		default:
			err = s.payFor(now, message)
		}
		if err != nil {
			return time.Time{}, err
		}
	}
}

// ridesAlong reports whether an unreliable message may overdraw the bucket a little to join the open
// datagram. Paced one by one, a backlog of small ones would spend much of the rate on headers.
func (s *Shaper) ridesAlong(m *queued) bool {
	size := len(m.Data) + s.writer.overhead.Message
	return m.Delivery != world.Reliable && s.writer.open && size <= s.writer.left &&
		!s.bucket.solvent() && float64(size)-s.bucket.tokens <= s.bucket.depth
}

// payFor sends the next message. One that is larger than a datagram is first
// paid for in instalments, so that state keeps flowing in between.
func (s *Shaper) payFor(now time.Time, m *queued) error {
	due := s.writer.cost(len(m.Data)) - m.paid
	if instalment := 2 * s.writer.overhead.Payload; due > instalment && float64(due) > s.bucket.tokens {
		m.paid += instalment
		s.spendOn(m, instalment)
		return nil
	}
	cost, err := s.writer.send(m.Message)
	switch {
	case err == nil:
		s.spendOn(m, cost-m.paid)
		if m.number != 0 {
			s.inFlight[m.number-s.delivered-1] = s.writer.reliable
		}
	case m.Delivery != world.Reliable && refusal(err):
		s.counters[world.Refused]++
	case errors.Is(err, adapters.ErrFull):
		s.refused = true
		return nil
	default:
		return fmt.Errorf("send %d bytes on channel %d: %w", len(m.Data), m.Channel, err)
	}
	s.queue.pop()
	if s.state != nil {
		s.Observe(now)
	}
	return nil
}

func (s *Shaper) spendOn(m *queued, bytes int) {
	s.charge(bytes)
	share := unreliableShare
	if m.Delivery == world.Reliable {
		share = messageShare
	}
	if l := s.state; l != nil && len(l.plan) > 0 {
		l.credit = min(l.credit+bytes/share, 4*l.packetBytes)
	}
}

func refusal(err error) bool {
	return errors.Is(err, adapters.ErrFull) || errors.Is(err, adapters.ErrUnsendable)
}
