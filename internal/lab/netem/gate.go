package netem

import (
	"bytes"
	"net/netip"
	"sync"
)

// Gate makes its target look like a program that seldom reads its socket: what
// clients send waits until Release, and what the target sends passes at once.
type Gate struct {
	proxy    *Proxy
	capacity int

	mu    sync.Mutex
	held  []func()
	bytes int
}

// NewGate starts a gate on a free port of 127.0.0.1. Like a socket's buffer, it drops what exceeds its capacity in bytes.
func NewGate(target netip.AddrPort, capacity int) (g *Gate, err error) {
	g = &Gate{capacity: capacity}
	if g.proxy, err = newProxy(target, Link{}, Link{}, 0, g.hold); err != nil {
		return nil, err
	}
	return g, nil
}

// Addr returns the address that clients send to.
func (g *Gate) Addr() netip.AddrPort { return g.proxy.Addr() }

func (g *Gate) hold(datagram []byte, write func([]byte)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.bytes+len(datagram) > g.capacity || len(datagram) == 0 {
		return
	}
	kept := bytes.Clone(datagram)
	g.held, g.bytes = append(g.held, func() { write(kept) }), g.bytes+len(kept)
}

// Release gives the target all that is waiting, in order.
func (g *Gate) Release() {
	g.mu.Lock()
	held := g.held
	g.held, g.bytes = nil, 0
	g.mu.Unlock()
	for _, write := range held {
		write()
	}
}

// Close discards what is waiting.
func (g *Gate) Close() { g.proxy.Close() }
