// Package shaping decides how much may leave toward one player, and when. It
// knows nothing of games, and has no clock of its own.
//
// Three lanes share one token bucket. The lead of each round (the player's own
// state) goes at once. Messages that pass through go next, each channel's in order.
// Other state is packed only when there are tokens for it, so it is never stale.
package shaping

import (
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
	// Recycle, if set, is given the data of each forwarded message once the transport has copied it or it is dropped.
	Recycle func([]byte)
	// Crowded has Forward drop a sequenced message that would wait behind a download, since it would be stale by its turn.
	Crowded bool

	settings   Settings
	ticker     ticker
	saturation Saturation
	writer     writer
	batch      batch
	bucket     bucket
	upkeep     bucket
	ahead      bucket
	queue      queue
	state      *stateLane // nil if everything passes through
	estimator  *estimator // nil if nothing is shaped
	counters   *world.Counters
	link       adapters.Stats

	wire     int64
	observed uint64 // the writer's payload at the last Observe
	passing  int    // bytes that may still go ahead of the channels that are set aside
}

// New returns a shaper that holds at most queueBytes of waiting messages, besides one
// that alone is larger. It carries the state of a source, or with a nil source only messages.
func New(now time.Time, s Settings, conn adapters.Conn, source Source, queueBytes int, counters *world.Counters) *Shaper {
	overhead := conn.Overhead()
	shaper := &Shaper{
		writer:   writer{conn: conn, overhead: overhead},
		bucket:   bucket{at: now},
		ticker:   ticker{start: now, last: now.Add(-time.Hour)},
		queue:    queue{limit: queueBytes, counters: counters},
		counters: counters,
	}
	shaper.writer.streamer, _ = conn.(adapters.Streamer)
	if bundler, ok := conn.(adapters.Bundler); ok {
		shaper.writer.bundles = bundler.Bundles()
	}
	shaper.queue.recycle = shaper.recycle
	if source != nil {
		shaper.state = &stateLane{source: source, leads: bucket{at: now}}
	}
	shaper.Configure(now, s)
	return shaper
}

func (s *Shaper) recycle(data []byte) {
	if s.Recycle != nil {
		s.Recycle(data)
	}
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
	s.queue.rate = min(rate, highestRate) / s.batch.share()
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

// Limited reports whether the rate is a limit, set or found. Otherwise it rises with the demand.
func (s *Shaper) Limited() bool {
	return s.settings.Rate > 0 || s.estimator != nil && s.estimator.capacity > 0
}

// Forward queues a message, and takes over its data. It returns ErrOverflow
// if the message is reliable and the queue is full.
func (s *Shaper) Forward(now time.Time, m world.Message) error {
	if s.Crowded && m.Delivery == world.Sequenced && s.queue.longBacklogOn(m.Channel) {
		s.counters[world.Refused]++
		s.recycle(m.Data)
		return nil
	}
	entry := queued{Message: m, at: now, lane: laneOf(s.settings.Lanes, &m)}
	if m.Delivery == world.Reliable {
		entry.number = s.writer.ledger.Number()
	}
	return s.queue.push(entry)
}

// Sent returns the bytes that the transport has carried, and those with everything that it added on the wire.
func (s *Shaper) Sent() (payload, wire uint64) {
	return s.writer.payload - min(s.link.Saved, s.writer.payload), uint64(max(s.wire, 0))
}

// Waiting returns the bytes of messages that have not been given to the transport yet.
func (s *Shaper) Waiting() int { return s.queue.bytes }

// Holding returns the memory that those messages take.
func (s *Shaper) Holding() int { return s.queue.memory }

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
	s.link, s.observed = link, s.writer.payload
	return s.writer.ledger.Delivered(link.Delivered)
}

// Overtakers appends the numbers of the forwarded reliable messages that have been
// delivered since the last call, and that the last Observe did not count.
func (s *Shaper) Overtakers(into []uint64) []uint64 {
	return s.writer.ledger.Overtakers(s.writer.conn, into)
}

// Pump sends what may leave now. It returns when to call it again, or zero if
// that depends on new work or on the connection's Ready signal. After an error
// the connection must end.
func (s *Shaper) Pump(now time.Time) (time.Time, error) {
	wake, err := s.pump(now)
	if s.flush(now) && s.bucket.awaited {
		wake = s.bucket.solventAt()
	}
	return wake, err
}

func (s *Shaper) pump(now time.Time) (time.Time, error) {
	s.Observe(now)
	for _, l := range s.queue.aside {
		l.refused = false
	}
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
		messages := s.next(now)
		room, stateAt := s.stateRoom(now)
		stateWaits := room.Bytes > 0
		var err error
		switch {
		case messages == nil && !stateWaits:
			return s.pollAt(now, stateAt), s.endRound(now)
		case messages != nil && s.ridesAlong(messages.first()):
			err = s.payFor(now, messages)
		case messages == nil && s.joinsMessages(room.Bytes):
			err = s.sendState(now, room)
		case !s.bucket.solvent() && s.bucket.stepped:
			return nextTick, s.endRound(now)
		case !s.bucket.solvent():
			s.bucket.awaited = true
			return s.bucket.solventAt(), nil
		case s.state != nil && s.link.QueueTime > longestQueue:
			return now.Add(min(s.link.QueueTime-longestQueue/2, 2*longestQueue)), nil
		case messages == nil || stateWaits && s.state.credit >= room.Bytes:
			err = s.sendState(now, room)
		case s.batchRoom() <= 0:
			return now, nil
		default:
			err = s.payFor(now, messages)
		}
		if err != nil {
			return time.Time{}, err
		}
	}
}
