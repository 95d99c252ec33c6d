// Package memory is a transport for tests: ENet's behaviour on an emulated link,
// without sockets. It runs on real time or inside a testing/synctest bubble,
// where the same seed and the same calls give the same outcome.
//
// It follows ENet 1.3.17 in wire sizes, batching, ordering, the reliable window,
// resends, pings and timeouts. It differs in two ways: connecting is immediate
// and free, and the packet throttle is always open.
package memory

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"

	"snaprelay/adapters"
)

const (
	defaultSendBuffer = 4 << 20
	maxUnaccepted     = 4095
	port              = 7777
)

// Options apply to every connection of a Listener. Each connection has links of its own.
type Options struct {
	ToListener, ToDialer Link
	// Seed chooses which datagrams are lost.
	Seed uint64
	// SendBuffer is the backlog in bytes past which Send returns ErrFull; 0 is 4 MiB.
	// A larger message is accepted when there is no backlog.
	SendBuffer int
	// Probe makes the listening side's connections send probes. See adapters.Probes.
	Probe bool
}

// Listener is an adapters.Listener that is reached through its Dial method.
type Listener struct {
	seed                 uint64
	sendBuffer           int
	probe                bool
	toListener, toDialer direction
	unaccepted           chan *conn
	closed               chan struct{}

	mu     sync.Mutex
	dialed uint64
	open   map[*conn]struct{} // the listening ends; nil after Close
}

// direction is what the connections' links have in common.
type direction struct {
	link    atomic.Pointer[Link]
	offered atomic.Uint64
}

// Listen returns a listener. To run on virtual time, call it inside the bubble.
func Listen(options Options) *Listener {
	l := &Listener{
		seed:       options.Seed,
		sendBuffer: cmp.Or(options.SendBuffer, defaultSendBuffer),
		probe:      options.Probe,
		unaccepted: make(chan *conn, maxUnaccepted),
		closed:     make(chan struct{}),
		open:       map[*conn]struct{}{},
	}
	l.SetLinks(options.ToListener, options.ToDialer)
	return l
}

// SetLinks changes the links of all connections, present and future.
func (l *Listener) SetLinks(toListener, toDialer Link) {
	l.toListener.link.Store(&toListener)
	l.toDialer.link.Store(&toDialer)
}

// Offered returns the wire bytes of all connections so far, UDP and IP headers
// included, before the link dropped any.
func (l *Listener) Offered() (toListener, toDialer uint64) {
	return l.toListener.offered.Load(), l.toDialer.offered.Load()
}

// Addr returns a nominal address. Nothing is bound.
func (l *Listener) Addr() netip.AddrPort { return nominalAddr(0) }

func nominalAddr(n uint64) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, byte(n >> 16), byte(n >> 8), byte(n)}), port)
}

// Dial is an adapters.Dialer. It does not wait for Accept.
func (l *Listener) Dial(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
	if hello.Channels < 1 || hello.Channels > maxChannels {
		return nil, fmt.Errorf("dial in memory: %d channels asked for, must be 1 to %d", hello.Channels, maxChannels)
	}
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("dial in memory: %w", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		return nil, fmt.Errorf("dial in memory: the listener is gone: %w", net.ErrClosed)
	}
	if len(l.unaccepted) == maxUnaccepted {
		return nil, fmt.Errorf("dial in memory: %d connections are waiting for Accept", maxUnaccepted)
	}
	l.dialed++
	dialing, listening := newPath(l, hello, l.dialed)
	l.open[listening] = struct{}{}
	l.unaccepted <- listening
	return dialing, nil
}

// Accept waits for a connection. After Close it returns net.ErrClosed.
func (l *Listener) Accept(ctx context.Context) (adapters.Conn, error) {
	select {
	case <-l.closed:
		return nil, net.ErrClosed
	default:
	}
	select {
	case c := <-l.unaccepted:
		return c, nil
	case <-l.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Close ends the connections that are still open, without waiting for delivery.
func (l *Listener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		return nil
	}
	for c := range l.open {
		c.abort(0)
	}
	l.open = nil
	close(l.closed)
	return nil
}

func (l *Listener) forget(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.open, c)
}
