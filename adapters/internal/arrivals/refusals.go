package arrivals

import (
	"net/netip"
	"slices"
	"sync"

	"snaprelay/adapters"
)

// Refusals gives a listener that embeds it the ability behind adapters.WatchRefusals.
type Refusals struct {
	mu     sync.Mutex
	report func(adapters.Refusal, netip.AddrPort)
	recent [64]attempt
	next   int
}

type attempt struct {
	from netip.AddrPort
	id   [4]byte
}

// WatchRefusals sets who is told.
func (r *Refusals) WatchRefusals(report func(adapters.Refusal, netip.AddrPort)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report = report
}

// Refused reports a refusal.
func (r *Refusals) Refused(why adapters.Refusal, from netip.AddrPort) {
	r.mu.Lock()
	report := r.report
	r.mu.Unlock()
	if report != nil {
		report(why, from)
	}
}

// RefusedOnce is Refused for a request that its sender repeats, under one id, until it gives up.
func (r *Refusals) RefusedOnce(why adapters.Refusal, from netip.AddrPort, id [4]byte) {
	r.mu.Lock()
	repeated := slices.Contains(r.recent[:], attempt{from, id})
	if !repeated {
		r.recent[r.next], r.next = attempt{from, id}, (r.next+1)%len(r.recent)
	}
	r.mu.Unlock()
	if !repeated {
		r.Refused(why, from)
	}
}
