package memory

import (
	"time"

	"snaprelay/adapters"
)

// prober sends ENet pings that are never resent, and so cannot time a connection out.
type prober struct {
	enabled  bool
	counts   adapters.Probes
	unprobed int // bytes since the last probe
	nextAt   time.Time
}

// ride adds a probe to the open datagram, if one is due.
func (p *prober) ride(w *wire, bytes int, now time.Time) {
	if p.unprobed += bytes; !p.enabled || p.unprobed < adapters.ProbeBytes && now.Before(p.nextAt) {
		return
	}
	p.nextAt, p.unprobed = now.Add(adapters.ProbeInterval), 0
	p.counts.Sent++
	w.add(&command{kind: kindProbe, reliable: true, header: pingSize, serial: p.counts.Sent}, now)
}

// answer relies on the link keeping datagrams in order: any earlier probe without an answer is lost.
func (p *prober) answer(probe *command, roundTrip time.Duration) {
	p.counts.Answered++
	p.counts.Lost = probe.serial - p.counts.Answered
	p.counts.Latest = roundTrip
}
