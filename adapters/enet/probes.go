package enet

import (
	"slices"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/lab/libenet"
)

// maxAwaited covers ten seconds of probes. An answer to an older one is ignored.
const maxAwaited = 1024

// prober matches pings with their answers. The endpoint's lock guards it.
type prober struct {
	counts   adapters.Probes
	awaited  []probe // all that were sent since the newest that was answered
	wanted   bool    // the next flush carries a batch
	nextAt   time.Time
	unprobed int // bytes since the last probe
}

type probe struct {
	number uint16
	sentAt time.Time
}

// flush flushes the peer, with a probe if one is wanted and due.
func (p *prober) flush(peer *libenet.Peer) {
	wanted := p.wanted
	p.wanted = false
	if !wanted || p.unprobed < adapters.ProbeBytes && time.Now().Before(p.nextAt) {
		peer.Flush()
		return
	}
	now := time.Now()
	if number, sent := peer.FlushWithProbe(); sent {
		p.record(number, now)
	}
}

func (p *prober) record(number uint16, now time.Time) {
	if len(p.awaited) == maxAwaited {
		p.awaited = p.awaited[1:]
	}
	p.awaited = append(p.awaited, probe{number, now})
	p.nextAt, p.unprobed = now.Add(adapters.ProbeInterval), 0
	p.counts.Sent++
}

// answer ignores libenet's own pings, repeated answers and those that a later one overtook.
func (p *prober) answer(number uint16, now time.Time) {
	i := slices.IndexFunc(p.awaited, func(sent probe) bool { return sent.number == number })
	if i < 0 {
		return
	}
	p.counts.Latest = now.Sub(p.awaited[i].sentAt)
	p.awaited = slices.Delete(p.awaited, 0, i+1)
	p.counts.Answered++
	p.counts.Lost = p.counts.Sent - p.counts.Answered - uint64(len(p.awaited))
}
