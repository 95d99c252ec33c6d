package webrtc

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"snaprelay/adapters"
)

var errDisplaced = errors.New("a handshake from another address took its place")

// reservation is the slot of an unfinished handshake.
type reservation struct {
	from netip.Addr
	life context.Context
	end  context.CancelCauseFunc
	attempt
}

// reserve takes a peer's slot and a pending one, and counts the caller as a worker.
func (l *listener) reserve(client string) (*reservation, *refusal) {
	remote, _ := netip.ParseAddrPort(client) // net/http always gives ip:port
	seat := &reservation{from: adapters.Household(remote.Addr())}
	l.mu.Lock()
	defer l.mu.Unlock()
	var refused *refusal
	switch {
	case l.life.Err() != nil:
		return nil, refusedStopping
	case l.peers >= l.options.MaxPeers:
		refused = refusedFull
	case len(l.pending) >= l.options.MaxPending:
		refused = refusedBusy
	}
	if refused != nil && !l.displaceFor(seat.from) {
		return nil, refused
	}
	seat.life, seat.end = context.WithCancelCause(l.life)
	l.peers++
	l.pending = append(l.pending, seat)
	l.workers.Add(1)
	return seat, nil
}

// displaceFor ends the oldest handshake of the address that has most, if that leaves it no fewer than
// the newcomer's. Otherwise one address could close the port with a few offers a second.
func (l *listener) displaceFor(newcomer netip.Addr) bool {
	shares, largest := map[netip.Addr]int{}, 0
	for _, seat := range l.pending {
		shares[seat.from]++
		largest = max(largest, shares[seat.from])
	}
	if largest < shares[newcomer]+2 {
		return false
	}
	i := slices.IndexFunc(l.pending, func(seat *reservation) bool { return shares[seat.from] == largest })
	l.pending[i].end(errDisplaced)
	l.pending = slices.Delete(l.pending, i, i+1)
	l.junk.Add(1)
	return true
}

// settle gives up the pending slot, and keeps the peer's.
func (l *listener) settle(seat *reservation) {
	seat.end(nil)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending = slices.DeleteFunc(l.pending, func(other *reservation) bool { return other == seat })
}

func (l *listener) abandon(seat *reservation) {
	l.settle(seat)
	l.vacate(&l.peers)
}

func (l *listener) vacate(count *int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	*count--
}
