package gns

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/gns/internal/native"
	"snaprelay/adapters/internal/arrivals"
	"snaprelay/adapters/internal/udp"
	"snaprelay/adapters/link"
)

const (
	defaultPeers = 1024
	// A relay's player's end is answered at once, and has longestGreeting to state its Hello.
	longestGreeting = 5 * time.Second
	// mostGreeting bounds those of one household that have not done so yet.
	mostGreeting = 16
)

type listener struct {
	arrivals.Refusals
	engine   *engine
	handle   uint32
	address  netip.AddrPort
	settings settings
	hold     bool
	arrivals chan *conn // with room for every peer
	closed   chan struct{}
	closing  sync.Once
}

func listen(e link.Endpoint, o link.Options) (adapters.Listener, error) {
	g, err := use(e.GNS.Library, o.ToRelay)
	if err != nil {
		return nil, err
	}
	l := &listener{engine: g, settings: settingsOf(e, o), hold: o.Hold, arrivals: make(chan *conn, cmp.Or(o.MaxPeers, defaultPeers)), closed: make(chan struct{})}
	if err := l.bind(e); err != nil {
		g.leave()
		return nil, err
	}
	return l, nil
}

// bind tries the port itself first, because the library neither picks a free one nor says why it cannot have one.
func (l *listener) bind(e link.Endpoint) error {
	g, options := l.engine, l.engine.optionsOf(e)
	g.mu.Lock()
	defer g.mu.Unlock()
	for range 3 {
		trial, err := udp.Listen(e.Address)
		if err != nil {
			return err
		}
		l.address = trial.Addr()
		if err := trial.Close(); err != nil {
			return err
		}
		if l.handle = g.Listen(g.sockets, native.AddressOf(l.address), int32(len(options)), &options[0]); l.handle != 0 {
			g.listeners[l.handle] = l
			return nil
		}
	}
	return errors.New("GameNetworkingSockets cannot open the port")
}

// takeRequest is given only requests whose address has answered the library's challenge.
func (g *engine) takeRequest(request *native.StatusChange) {
	c := g.admit(request)
	if c == nil {
		g.Close(g.sockets, request.Conn, plainReason, "the relay is full", false)
		return
	}
	if c.framing != nil || !c.listener.hold {
		c.Declare(adapters.Terms{})
	}
	if c.framing == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.listener.offer(c)
	}
}

// admit returns nil if there is no room.
func (g *engine) admit(request *native.StatusChange) *conn {
	g.mu.Lock()
	defer g.mu.Unlock()
	l, remote := g.listeners[request.Listener], request.Remote.AddrPort()
	if l == nil {
		return nil
	}
	peers, greeting := 0, 0
	for _, c := range g.conns {
		if c.listener != l {
			continue
		}
		// Only the engine's goroutine writes this Hello.
		if peers++; c.framing != nil && c.framing.hello.Channels == 0 && adapters.Household(c.remote.Addr()) == adapters.Household(remote.Addr()) {
			greeting++
		}
	}
	switch {
	case peers >= cap(l.arrivals):
		l.Refused(adapters.RefusedFull, remote)
		return nil
	case greeting >= mostGreeting:
		l.Refused(adapters.RefusedHandshake, remote)
		return nil
	}
	c := newConn(g, request.Conn, remote, l.settings, adapters.Hello{Channels: lanes})
	if c.listener = l; request.Identity.Is(relayName) {
		c.hello, c.framing = adapters.Hello{}, newFraming(adapters.Hello{})
	}
	g.conns[c.handle] = c
	return c
}

// offer passes a connection to Accept. The caller holds its lock.
func (l *listener) offer(c *conn) {
	select {
	case l.arrivals <- c:
	default:
		l.Refused(adapters.RefusedFull, c.remote)
		c.end(&adapters.Ended{}, 0, "the relay is full")
	}
}

func (l *listener) Accept(ctx context.Context) (adapters.Conn, error) {
	return arrivals.Accept(ctx, l.arrivals, l.closed)
}

func (l *listener) Addr() netip.AddrPort { return l.address }

func (l *listener) Close() error {
	l.closing.Do(func() {
		g := l.engine
		close(l.closed)
		g.mu.Lock()
		delete(g.listeners, l.handle)
		g.mu.Unlock()
		for _, c := range g.all() {
			if c.listener == l {
				c.abort(&adapters.Ended{Cause: net.ErrClosed}, 0, "")
			}
		}
		g.CloseListener(g.sockets, l.handle)
		g.awaitPoll()
		g.leave()
	})
	return nil
}
