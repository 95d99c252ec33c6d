package enet

import (
	"errors"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/adapters/internal/udp"
)

const (
	// spareSlots are for unfinished handshakes.
	spareSlots = 128
	// A held request costs its owner a place at the game's host, and its address may be forged. When floodSigns
	// answers have gone unacknowledged for overdue, the listener holds nothing for floodMemory: it answers first.
	floodSigns  = 4
	overdue     = 2 * time.Second
	floodMemory = 10 * time.Second
	// reviewInterval is the least time between two searches for those.
	reviewInterval = 250 * time.Millisecond
)

var (
	errFull      = errors.New("the listener is full")
	errDisplaced = errors.New("the handshake was not finished, and its place was needed")
)

// lobby is a listener's record of its connections and their handshakes.
type lobby struct {
	requests map[requestKey]*guest
	pending  []*guest           // not open yet, oldest first
	shares   map[netip.Addr]int // of those, by household
	open     int

	abandoned  [floodSigns]time.Duration // when the last few answers were found unacknowledged, newest first
	reviewedAt time.Duration
}

type requestKey struct {
	remote netip.AddrPort
	id     wire.ConnectID
}

func newLobby() lobby {
	return lobby{requests: map[requestKey]*guest{}, shares: map[netip.Addr]int{}}
}

// request sees to a datagram from a caller that has no slot, and reports false for any other.
func (l *listener) request(now time.Duration, d udp.Datagram, scratch *wire.Scratch) bool {
	request, ok := wire.SniffRequest(d.Data, scratch)
	if !ok {
		return false
	}
	for _, g := range l.review(now) {
		l.junk.Add(1)
		g.dismiss()
	}
	if known := l.known(d.Path.Remote, &request.Command); len(known) > 0 || request.Command.Kind != wire.Connect {
		for _, g := range known {
			// A waiting caller also tries other formats. In this one they would read as random commands.
			if request.Command.Kind != wire.Connect || request.Format.Dialect == g.dialect && request.Format.Checksum == g.checksum {
				g.take(now, d.Data, scratch)
				g.answer()
			}
		}
		return true
	}
	format, ok := l.formatFor(request, d.Path.Remote)
	if !ok {
		return true
	}
	if displaced := l.makeRoom(now); displaced != nil {
		l.warnings.warn("dropping unfinished handshakes to make room for new ones", displaced.logRemote)
		l.junk.Add(1)
		displaced.dismiss()
	}
	l.admit(now, d, format, &request.Command)
	return true
}

// dismiss ends a handshake in silence, so that a caller who is real asks again.
func (g *guest) dismiss() {
	g.change(func(time.Duration) {
		if !g.peer.Opened() {
			g.peer.Drop(errDisplaced)
		}
	})
}

// known returns the handshakes that a command belongs to. A caller who gives up does not say which.
func (l *listener) known(remote netip.AddrPort, c *wire.Command) (guests []*guest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if g := l.requests[requestKey{remote, c.Offer.ID}]; g != nil && c.Kind == wire.Connect {
		return []*guest{g}
	}
	if c.Kind == wire.Disconnect && l.shares[adapters.Household(remote.Addr())] > 0 {
		guests = slices.DeleteFunc(slices.Clone(l.pending), func(g *guest) bool { return g.key.remote != remote })
	}
	if len(guests) > 1 {
		return nil
	}
	return guests
}

// admit starts a handshake, and holds it, answers it or refuses it.
func (l *listener) admit(now time.Duration, d udp.Datagram, format wire.Format, request *wire.Command) {
	g := &guest{key: requestKey{d.Path.Remote, request.Offer.ID}, dialect: format.Dialect, checksum: format.Checksum}
	l.mu.Lock()
	room := l.findSlot(g) && l.open < l.options.MaxPeers && len(l.arrivals) < cap(l.arrivals) && !l.isClosed()
	peer := protocol.Hold(now, l.options.peerConfig(), format, g.slot, request, len(d.Data))
	g.conn = newConn(&l.endpoint, d.Path, peer, func(state protocol.State) { l.moved(g, state) })
	if room {
		l.slots[g.slot].Store(g)
		l.requests[g.key], l.pending = g, append(l.pending, g)
		l.shares[adapters.Household(g.key.remote.Addr())]++
		if g.held = l.options.Hold && !l.flooded(now); g.held {
			l.arrivals <- g.conn
		}
	}
	l.mu.Unlock()
	switch {
	case !room:
		l.refuse(g)
	case g.held:
		g.answer() // which only starts its timer
	default:
		g.Declare(adapters.Terms{})
	}
}

func (l *listener) isClosed() bool {
	select {
	case <-l.closed:
		return true
	default:
		return false
	}
}

func (l *listener) refuse(g *guest) {
	l.warnings.warn("refused a connection: the listener is full", func(e *zerolog.Event) { e.Func(g.logRemote).Int("limit", l.options.MaxPeers) })
	l.RefusedOnce(adapters.RefusedFull, g.key.remote, g.key.id)
	g.abort(0, errFull)
}

// findSlot chooses at random, so that the slot is hard to guess for one who forges the address.
func (l *listener) findSlot(g *guest) bool {
	slots := wire.MaxSlots
	if g.dialect == wire.ZPL {
		slots = wire.LowSlots
	}
	for first, i := rand.IntN(slots), 0; i < slots; i++ {
		if g.slot = uint16((first + i) % slots); l.slots[g.slot].Load() == nil {
			return true
		}
	}
	return false
}

// moved follows a connection's state.
func (l *listener) moved(g *guest, state protocol.State) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.requests[g.key] != g {
		return
	}
	switch state {
	case protocol.Answering:
		g.answeredAt = clock()
	case protocol.Open:
		l.leavePending(g)
		g.open = true
		if l.open++; g.held {
			break
		}
		if l.open > l.options.MaxPeers || len(l.arrivals) == cap(l.arrivals) {
			l.reader.Go(func() { l.refuse(g) })
		} else {
			l.arrivals <- g.conn
		}
	case protocol.Closed:
		delete(l.requests, g.key)
		l.slots[g.slot].Store(nil)
		if g.open {
			l.open--
		} else if l.leavePending(g); g.overdue(clock()) {
			l.noteAbandoned(clock())
		}
	default:
	}
}

func (l *lobby) leavePending(g *guest) {
	l.pending = slices.DeleteFunc(l.pending, func(other *guest) bool { return other == g })
	household := adapters.Household(g.key.remote.Addr())
	if l.shares[household]--; l.shares[household] == 0 {
		delete(l.shares, household)
	}
}

// makeRoom returns the handshake that must go if every slot is taken, or anyone could close the port
// with one datagram for each. It is the oldest of the address that has most of them.
func (l *listener) makeRoom(now time.Duration) (oldest *guest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.requests) < min(l.options.MaxPeers+spareSlots, wire.MaxSlots) {
		return nil
	}
	largest := 0
	for _, g := range l.pending {
		if share := l.shares[adapters.Household(g.key.remote.Addr())]; share > largest {
			oldest, largest = g, share
		}
	}
	l.noteAbandoned(now)
	return oldest
}

func (g *guest) overdue(now time.Duration) bool {
	return g.answeredAt != 0 && now-g.answeredAt > overdue
}

func (l *lobby) noteAbandoned(now time.Duration) {
	copy(l.abandoned[1:], l.abandoned[:])
	l.abandoned[0] = now
}

func (l *lobby) flooded(now time.Duration) bool {
	oldest := l.abandoned[floodSigns-1]
	return oldest != 0 && now-oldest < floodMemory
}

// review looks for signs of a flood. In one, it returns the held handshakes, to free their places at the host.
func (l *listener) review(now time.Duration) (unwanted []*guest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.options.Hold || now-l.reviewedAt < reviewInterval {
		return nil
	}
	l.reviewedAt = now
	for _, g := range l.pending {
		if g.overdue(now) {
			g.answeredAt = 0 // it counts once
			l.noteAbandoned(now)
		}
	}
	for _, g := range l.pending {
		// One that has just been answered may be a real player's, who would not ask again.
		if g.held && g.answeredAt == 0 && l.flooded(now) {
			unwanted = append(unwanted, g)
		}
	}
	return unwanted
}
