package pipeline

import (
	"time"

	"snaprelay/adapters"
	"snaprelay/shaping"
	"snaprelay/world"
)

// Stats is a player's state.
type Stats struct {
	Totals
	Upstream, Downstream adapters.Stats
	Saturation           shaping.Saturation
	Objects              int
	Rate                 int // in force toward the player, or zero for no limit
	OwnRate              int // as set for this player alone, or zero
	limits               limits
	Waiting              int // bytes of messages in the relay
}

// Totals is the part of Stats that only grows, and can be added up over players.
type Totals struct {
	Counters world.Counters
	Bytes    Bytes
	// Decode is per message from the host, and Encode per plan and per packet of state.
	Decode, Encode Timing
	// StateAge is how long updates waited in the relay, and QueueTime how long each round would wait in the transport.
	StateAge, QueueTime Timing
	// SaturatedRounds counts the Rounds that ended with updates unsent.
	Rounds, SaturatedRounds uint64
}

// Bytes follows the host's messages through the stages toward the player.
type Bytes struct {
	FromHost uint64
	// AfterPolicy is the messages that were forwarded, and the host's own records for the updates that were sent.
	// It counts each once, however often it was sent, so it is never more than FromHost.
	AfterPolicy uint64
	// AfterCompression is what the transport carried of them, and Wire adds its headers, acknowledgements and resends.
	AfterCompression, Wire uint64
	FromPlayer             uint64
}

// Timing sums up durations.
type Timing struct {
	Count        uint64
	Total, Worst time.Duration
}

func (t *Timing) note(d time.Duration) { t.add(Timing{1, d, d}) }

func (t *Timing) since(start time.Time) { t.note(time.Since(start)) }

func (t *Timing) add(other Timing) {
	t.Count, t.Total, t.Worst = t.Count+other.Count, t.Total+other.Total, max(t.Worst, other.Worst)
}

// Add adds another player's totals.
func (t *Totals) Add(other Totals) {
	t.Counters.Add(other.Counters)
	t.Bytes.FromHost += other.Bytes.FromHost
	t.Bytes.AfterPolicy += other.Bytes.AfterPolicy
	t.Bytes.AfterCompression += other.Bytes.AfterCompression
	t.Bytes.Wire += other.Bytes.Wire
	t.Bytes.FromPlayer += other.Bytes.FromPlayer
	t.Decode.add(other.Decode)
	t.Encode.add(other.Encode)
	t.StateAge.add(other.StateAge)
	t.QueueTime.add(other.QueueTime)
	t.Rounds += other.Rounds
	t.SaturatedRounds += other.SaturatedRounds
}

// Stats returns the player's figures. It never waits for a turn to end, and so may give those of a moment before.
func (p *Player) Stats() Stats {
	if p.working.TryLock() {
		p.publish()
		p.working.Unlock()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stats
}

// publishIfOld bounds the age of what Stats gives while the loop is at work.
func (p *Player) publishIfOld(now time.Time) {
	const oldest = 100 * time.Millisecond
	if now.Sub(p.publishedAt) >= oldest {
		p.publishedAt = now
		p.publish()
	}
}

func (p *Player) publish() {
	shaper := p.client.shaper
	if shaper == nil {
		return // the host has not answered
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &p.stats
	s.Totals, s.Upstream, s.Downstream = p.totals, p.host.shaper.Link(), shaper.Link()
	s.Counters, s.Saturation = *p.counters, shaper.Saturation()
	s.Rate, s.OwnRate, s.Waiting = shaper.Rate(), p.ownRate, shaper.Waiting()
	s.limits = limits{config: p.options.Shaping.Rate, declared: p.incoming, found: shaper.Limited()}
	s.Bytes.AfterCompression, s.Bytes.Wire = shaper.Sent()
	s.Rounds, s.SaturatedRounds = s.Saturation.Rounds.Tracked, s.Saturation.Passes.Saturated
	if p.state != nil {
		s.Objects = p.state.scene().table.Len()
	}
}
