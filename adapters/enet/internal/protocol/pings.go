package protocol

import (
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/wire"
)

const (
	// The round trip is measured this often while messages are leaving, and less often when only acknowledgements are.
	busyInterval, quietInterval = 500 * time.Millisecond, 5 * time.Second
	// longestSilence is when a ping leaves on its own. A stock peer is heard more often than that.
	longestSilence = 2 * time.Second
	// mostAwaited covers ten seconds of probes. An answer to an older ping is ignored.
	mostAwaited = 1024
)

// pings are never resent: a lost one is an observation, and another will follow.
type pings struct {
	awaited            queue[ping] // all since the newest that was answered
	sentAt, measuredAt time.Duration
	sent               bool

	probes   adapters.Probes
	batch    bool // one is about to leave
	probeAt  time.Duration
	unprobed int // bytes since the last probe
}

type ping struct {
	number   uint16
	probe    bool
	sentAt   time.Duration
	datagram uint64
}

// Probes returns how the probes have fared.
func (p *Peer) Probes() adapters.Probes { return p.pings.probes }

// Silence returns the time since the other end was heard, and since the first ping that it has been sent after that, or zero.
func (p *Peer) Silence(now time.Duration) (silence, unanswered time.Duration) {
	for i := range p.pings.awaited.len() {
		if sentAt := p.pings.awaited.at(i).sentAt; sentAt >= p.heardAt {
			return now - p.heardAt, now - sentAt
		}
	}
	return now - p.heardAt, 0
}

func (p *Peer) emitPing(w *writer) {
	s, now := &p.pings, w.now
	rides := w.size > 0 && w.fits(wire.Ping.Size()) && !p.config.StockPings
	probe := p.config.Probe && s.batch && rides && (now >= s.probeAt || s.unprobed >= adapters.ProbeBytes)
	interval := quietInterval
	if w.messages {
		interval = busyInterval
	}
	if s.batch = false; !probe && now < p.pingDue() && (!rides || now-max(s.measuredAt, s.sentAt) < interval) {
		return
	}
	p.ping(w, probe)
}

func (p *Peer) ping(w *writer, probe bool) {
	s, now := &p.pings, w.now
	if probe {
		s.probeAt, s.unprobed = now+adapters.ProbeInterval, 0
		s.probes.Sent++
	}
	if s.awaited.len() == mostAwaited {
		s.giveUpOldest()
	}
	number := p.control.nextNumber()
	w.add(&wire.Command{Kind: wire.Ping, Reliable: true, Channel: wire.ControlChannel, Number: number})
	s.awaited.push(ping{number, probe, now, w.datagram()})
	s.sentAt, s.sent = now, true
}

// pingDue returns when a ping must leave even on its own.
func (p *Peer) pingDue() time.Duration {
	s, again := &p.pings, max(p.flow.Timeout(), min(busyInterval, p.config.Timeout/8))
	switch {
	case p.config.StockPings && p.sender.unacknowledged > 0:
		return Never
	case p.config.StockPings:
		return max(p.sender.answeredAt, s.sentAt) + busyInterval
	case p.flow.RoundTrip() == 0 && !s.sent:
		return 0
	case p.flow.RoundTrip() == 0:
		return s.sentAt + again
	}
	// On a common grid, the timers of idle connections wake the process together.
	grid := max(min(longestSilence, p.config.Timeout/4)/2, time.Millisecond)
	return max(p.heardAt.Truncate(grid)+3*grid, s.sentAt+again)
}

func (s *pings) giveUpOldest() {
	if s.awaited.pop().probe {
		s.probes.Lost++
	}
}

// pingAnswered returns the round trip, or zero for an answer that is repeated or has been overtaken.
func (p *Peer) pingAnswered(now time.Duration, number uint16) time.Duration {
	s := &p.pings
	for i := range s.awaited.len() {
		if s.awaited.at(i).number != number {
			continue
		}
		for range i {
			s.giveUpOldest()
		}
		answered := s.awaited.pop()
		if answered.probe {
			s.probes.Answered++
			s.probes.Latest = now - answered.sentAt
		}
		p.sender.arrived = max(p.sender.arrived, answered.datagram)
		return max(now-answered.sentAt, time.Microsecond)
	}
	return 0
}
