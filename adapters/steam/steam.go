// Package steam is a model of the sending side of Steam networking sockets. It
// does not talk to Steam. The rules are those of the open-source GameNetworkingSockets
// library, with one lane. Package gns is that library itself, and its tests compare the two.
//
// It wraps another transport and adds nothing on the wire, so any client of
// that transport can connect. Messages wait in one first-in, first-out buffer,
// where they never expire, and drain at a fixed rate whatever the path does.
// Flush acts as the NoNagle flag.
//
// A message goes to the inner transport whole, at the moment when Steam would
// have sent its last piece. Ordering, resends and receiving are the inner
// transport's. Unlike other connections, these allow Stats from any goroutine,
// so that queue time can be sampled from outside.
package steam

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/plain"
)

// Options are Steam's settings. Zero means Steam's default, and a value outside
// Steam's range is held to that range.
type Options struct {
	// SendRate is in bytes of UDP payload a second, 1 KiB to 100 MiB. The default is 256 KiB.
	SendRate int
	// SendBuffer is the most bytes that may be pending, 4 KiB to 256 MiB. The default is 512 KiB.
	SendBuffer int
	// Nagle is how long a partly filled packet waits for Flush, at most 20 ms.
	// The default is 5 ms, and a negative value means no wait.
	Nagle time.Duration
}

func (o Options) complete() Options {
	return Options{
		SendRate:   min(max(cmp.Or(o.SendRate, 256<<10), 1<<10), 100<<20),
		SendBuffer: min(max(cmp.Or(o.SendBuffer, 512<<10), 4<<10), 256<<20),
		Nagle:      min(max(cmp.Or(o.Nagle, 5*time.Millisecond), 0), 20*time.Millisecond),
	}
}

// Dialer returns a dialer whose connections send as Steam would.
func Dialer(inner adapters.Dialer, o Options) adapters.Dialer {
	return func(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
		dialed, err := inner(ctx, hello)
		if err != nil {
			return nil, err
		}
		return newConn(dialed, o, func(*conn) {}).offered(), nil
	}
}

// Listen returns a listener whose connections send as Steam would. Closing it closes inner.
func Listen(inner adapters.Listener, o Options) adapters.Listener {
	return &listener{Listener: inner, options: o, open: map[*conn]struct{}{}}
}

type listener struct {
	adapters.Listener
	options Options

	mu   sync.Mutex
	open map[*conn]struct{} // nil after Close
}

func (l *listener) Accept(ctx context.Context) (adapters.Conn, error) {
	accepted, err := l.Listener.Accept(ctx)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		accepted.Close(ctx, 0) // it ended with the inner listener, so this does not wait
		return nil, net.ErrClosed
	}
	c := newConn(accepted, l.options, l.forget)
	l.open[c] = struct{}{}
	return c.offered(), nil
}

func (l *listener) Junk() uint64 { return adapters.Junk(l.Listener) }

func (l *listener) WatchRefusals(report func(adapters.Refusal, netip.AddrPort)) {
	adapters.WatchRefusals(l.Listener, report)
}

func (l *listener) Share(h plain.Handler) { plain.Share(l.Listener, h) }

func (l *listener) forget(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.open, c)
}

func (l *listener) Close() error {
	err := l.Listener.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	for c := range l.open {
		c.stop()
	}
	l.open = nil
	return err
}
