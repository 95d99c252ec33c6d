package memory

import (
	"time"

	"snaprelay/adapters"
)

// prober sends ENet pings that are never resent, and so cannot time a connection out.
type prober struct {
	enabled bool
	counts  adapters.Probes
	nextAt  time.Time
}

// ride adds a probe to the open datagram, if one is due.
func (p *prober) ride(w *wire, now time.Time) {
	if !p.enabled || now.Before(p.nextAt) {
		return
	}
	p.nextAt = now.Add(adapters.ProbeInterval)
	p.counts.Sent++
	w.add(&command{kind: kindProbe, reliable: true, header: pingSize, serial: p.counts.Sent}, now)
}

// answer relies on the link keeping datagrams in order: any earlier probe without an answer is lost.
func (p *prober) answer(probe *command, roundTrip time.Duration) {
	p.counts.Answered++
	p.counts.Lost = probe.serial - p.counts.Answered
	p.counts.Latest = roundTrip
}
