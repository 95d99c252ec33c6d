package server_test

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// heldConn is the relay's end of a handshake, whose other end a test plays.
type heldConn struct {
	remote    netip.AddrPort
	ready     chan struct{}
	completes time.Duration // after it is answered; negative for never

	mu sync.Mutex
	heldState
}

type heldState struct {
	terms                  adapters.Terms
	declared               []adapters.Terms
	distance, added        time.Duration
	answered, open, closed bool
	silentSince            time.Time
	ended                  *adapters.Ended
}

func newHeld(address string, terms adapters.Terms, completes time.Duration) *heldConn {
	return &heldConn{
		remote: netip.AddrPortFrom(netip.MustParseAddr(address), 1), ready: make(chan struct{}, 1),
		completes: completes, heldState: heldState{terms: terms},
	}
}

func (c *heldConn) state() heldState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.heldState
}

func (c *heldConn) quietly(change func(*heldState)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.heldState)
}

func (c *heldConn) change(change func(*heldState)) {
	c.quietly(change)
	select {
	case c.ready <- struct{}{}:
	default:
	}
}

func (c *heldConn) Declare(terms adapters.Terms) {
	c.quietly(func(s *heldState) {
		if !s.answered && c.completes >= 0 {
			time.AfterFunc(c.completes, func() { c.change(func(s *heldState) { s.open = !s.closed }) })
		}
		s.answered, s.declared = true, append(s.declared, terms)
	})
}

func (s heldState) lastDeclared() adapters.Terms { return s.declared[len(s.declared)-1] }

func (c *heldConn) Terms() adapters.Terms         { return c.state().terms }
func (c *heldConn) Open() bool                    { return c.state().open }
func (c *heldConn) Distance() time.Duration       { return c.state().distance }
func (c *heldConn) AddDistance(d time.Duration)   { c.quietly(func(s *heldState) { s.added = d }) }
func (c *heldConn) Close(context.Context, uint32) { c.quietly(func(s *heldState) { s.closed = true }) }
func (c *heldConn) Hello() adapters.Hello         { return adapters.Hello{Channels: c.Terms().Channels} }
func (c *heldConn) Remote() netip.AddrPort        { return c.remote }
func (c *heldConn) Ready() <-chan struct{}        { return c.ready }
func (*heldConn) Overhead() world.Overhead        { return world.Overhead{Payload: 1200} }
func (*heldConn) Send(world.Message) error        { return nil }
func (*heldConn) Flush()                          {}
func (*heldConn) Stats() adapters.Stats           { return adapters.Stats{} }

func (c *heldConn) Receive(into []world.Message) ([]world.Message, error) {
	if ended := c.state().ended; ended != nil {
		return into, ended
	}
	return into, nil
}

func (c *heldConn) end(cause error) {
	c.change(func(s *heldState) { s.ended = &adapters.Ended{Cause: cause} })
}
func (c *heldConn) fallSilent() { c.quietly(func(s *heldState) { s.silentSince = time.Now() }) }

func (c *heldConn) Reading() (r adapters.Reading, ok bool) {
	if since := c.state().silentSince; !since.IsZero() {
		r.Silence, r.Overdue = time.Since(since), time.Since(since) >= 2*time.Second
	}
	return r, true
}

// doorway is a listener that hands out what a test puts in it.
type doorway chan adapters.Conn

func (d doorway) Accept(ctx context.Context) (adapters.Conn, error) {
	select {
	case conn := <-d:
		return conn, nil
	case <-ctx.Done():
		return nil, net.ErrClosed
	}
}

func (doorway) Addr() netip.AddrPort { return netip.AddrPort{} }
func (doorway) Close() error         { return nil }

// heldHost has so many places. A dial waits for one.
type heldHost struct {
	mu      sync.Mutex
	places  int
	terms   adapters.Terms
	conns   []*heldConn
	callers []adapters.Caller
}

func (h *heldHost) dial(ctx context.Context, _ adapters.Hello) (adapters.Conn, error) {
	for ctx.Err() == nil {
		if conn := h.seat(adapters.CallerOf(ctx)); conn != nil {
			return conn, nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	return nil, ctx.Err()
}

func (h *heldHost) seat(caller adapters.Caller) *heldConn {
	h.mu.Lock()
	defer h.mu.Unlock()
	taken := 0
	for _, conn := range h.conns {
		if !conn.state().closed {
			taken++
		}
	}
	if taken == h.places {
		return nil
	}
	conn := newHeld("127.0.0.1", h.terms, 0)
	h.conns, h.callers = append(h.conns, conn), append(h.callers, caller)
	return conn
}

func (h *heldHost) open(places int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.places = places
}

// players returns the connections that the host's game has heard of.
func (h *heldHost) players() (heard []*heldConn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, conn := range h.conns {
		if conn.state().answered {
			heard = append(heard, conn)
		}
	}
	return heard
}
