package webrtc

import (
	"time"

	"snaprelay/adapters"
)

// pingInterval is enough to keep RoundTrip current when nobody reads Probes.
// SCTP's own figure will not do, because it includes delayed acknowledgements.
const pingInterval = 250 * time.Millisecond

// dialerPingInterval is longer, because each echo is a datagram out of the player's rate.
const dialerPingInterval = time.Second

// prober times probes. A probe's id is its number, modulo 65536.
type prober struct {
	interval  time.Duration
	probes    adapters.Probes
	roundTrip time.Duration
	quickest  time.Duration
	lastAt    time.Time
	unprobed  int                // bytes since the last probe
	settled   uint64             // probes before this number are answered or lost
	sentAt    [512]time.Duration // since start, by number
	start     time.Time
}

func newProber(frequent bool) *prober {
	if frequent {
		return &prober{interval: adapters.ProbeInterval}
	}
	return &prober{interval: pingInterval}
}

// next returns the id of a probe to send, if one is due.
func (p *prober) next(now time.Time) (id uint16, due bool) {
	inBurst := p.interval == adapters.ProbeInterval && p.unprobed >= adapters.ProbeBytes
	if p.probes.Sent > 0 && !inBurst && now.Sub(p.lastAt) < p.interval {
		return 0, false
	}
	return p.take(now), true
}

// take returns the id of a probe that leaves now.
func (p *prober) take(now time.Time) uint16 {
	number := p.probes.Sent
	if number == 0 {
		p.start = now
	}
	p.lastAt, p.unprobed = now, 0
	p.sentAt[number%uint64(len(p.sentAt))] = now.Sub(p.start)
	p.probes.Sent++
	return uint16(number)
}

// answer settles a probe, and counts the unsettled ones before it as lost.
func (p *prober) answer(id uint16, now time.Time) { p.settle(id, now, &p.probes.Lost) }

// answerThrough settles a probe and all before it as answered, for a codec that cannot tell them apart.
func (p *prober) answerThrough(id uint16, now time.Time) { p.settle(id, now, &p.probes.Answered) }

func (p *prober) settle(id uint16, now time.Time, skipped *uint64) {
	age := uint64(uint16(p.probes.Sent-1) - id)
	if age >= min(p.probes.Sent-p.settled, uint64(len(p.sentAt))) {
		return
	}
	number := p.probes.Sent - 1 - age
	*skipped += number - p.settled
	p.settled = number + 1
	p.probes.Answered++
	p.probes.Latest = now.Sub(p.start) - p.sentAt[number%uint64(len(p.sentAt))]
	if p.roundTrip == 0 {
		p.roundTrip, p.quickest = p.probes.Latest, p.probes.Latest
	}
	p.quickest = min(p.quickest, p.probes.Latest)
	samples := time.Duration(8)
	if p.interval == dialerPingInterval {
		samples = 2
	}
	p.roundTrip += (p.probes.Latest - p.roundTrip) / samples
}
