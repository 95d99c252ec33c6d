// Package forward carries plain UDP between strangers and the host: server browsers' queries, and side ports.
package forward

import (
	"bytes"
	"context"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/plain"
)

const (
	// A session beyond either bound ends the one that has been idle longest.
	sessionsPerAddress, sessionsInAll = 32, 512
	// sessionLife runs from the sender's last datagram. The host's own do not extend it.
	sessionLife = 10 * time.Second
)

// Forwarder holds the sessions and the limits of all of a relay's routes.
type Forwarder struct {
	source  func(sender netip.Addr) netip.Addr
	log     zerolog.Logger
	linger  time.Duration
	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	limits   limits
	sessions map[caller]*session
	stats    Stats
}

// Stats counts datagrams since the start.
type Stats struct {
	Queries, Answers uint64
	Dropped          map[Drop]uint64
	Sessions         int // at present
}

type route struct{ target string }

type caller struct {
	*route
	from netip.AddrPort
}

// New returns a forwarder with no routes. If source is not nil, it names
// the address at which a target on IPv4 loopback sees each sender.
func New(source func(sender netip.Addr) netip.Addr, log zerolog.Logger) *Forwarder {
	f := &Forwarder{
		source: source, log: log.Sample(&zerolog.BurstSampler{Burst: 3, Period: 10 * time.Second}), linger: sessionLife,
		limits: newLimits(), sessions: map[caller]*session{},
		stats: Stats{Dropped: map[Drop]uint64{QueryRate: 0, AnswerRate: 0, TooLong: 0, Unreachable: 0}},
	}
	f.life, f.stop = context.WithCancel(context.Background())
	return f
}

// To returns the handler for one port, which sends its datagrams to HOST:PORT and brings back the answers.
func (f *Forwarder) To(target string) plain.Handler {
	r := &route{target}
	return func(from netip.AddrPort, datagram []byte, reply func([]byte)) {
		f.take(caller{r, from}, datagram, reply)
	}
}

// take only queues, because its caller may be reading for players too.
func (f *Forwarder) take(c caller, datagram []byte, reply func([]byte)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	switch {
	case f.life.Err() != nil:
		return
	case len(datagram) > maxDatagram:
		f.stats.Dropped[TooLong]++
		return
	case !f.limits.admitQuery(now, c.from.Addr()):
		f.stats.Dropped[QueryRate]++
		return
	}
	s := f.sessions[c]
	if s == nil || s.life.Err() != nil {
		s = f.open(c)
	}
	s.heard, s.reply, s.earned = now, reply, s.earned+earnings(len(datagram))
	s.expiry.Reset(f.linger)
	select {
	case s.waiting <- bytes.Clone(datagram):
	default:
		f.stats.Dropped[Unreachable]++
	}
}

// open makes room for a session, and starts it. The caller holds the lock.
func (f *Forwarder) open(c caller) *session {
	s := &session{caller: c, forwarder: f, household: adapters.Household(c.from.Addr()), waiting: make(chan []byte, queryBurstPerAddress)}
	var neighbours []*session
	for _, other := range f.sessions {
		if other.household == s.household {
			neighbours = append(neighbours, other)
		}
	}
	idlest := func(a, b *session) int { return a.heard.Compare(b.heard) }
	if len(neighbours) >= sessionsPerAddress {
		f.end(slices.MinFunc(neighbours, idlest))
	} else if len(f.sessions) >= sessionsInAll {
		f.end(slices.MinFunc(slices.Collect(maps.Values(f.sessions)), idlest))
	}
	s.life, s.stop = context.WithCancel(f.life)
	s.expiry = time.AfterFunc(f.linger, s.stop)
	f.sessions[c] = s
	f.running.Go(s.run)
	return s
}

// end may be called twice. The caller holds the lock.
func (f *Forwarder) end(s *session) {
	s.stop()
	s.expiry.Stop()
	if f.sessions[s.caller] == s {
		delete(f.sessions, s.caller)
	}
}

// Stats returns the present figures.
func (f *Forwarder) Stats() Stats {
	f.mu.Lock()
	defer f.mu.Unlock()
	stats := f.stats
	stats.Dropped, stats.Sessions = maps.Clone(stats.Dropped), len(f.sessions)
	return stats
}

// Close ends every session. The handlers drop whatever they are given after it.
func (f *Forwarder) Close() {
	f.mu.Lock() // no session starts after this
	f.stop()
	f.mu.Unlock()
	f.running.Wait()
}
