package gns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/gns/internal/native"
	"snaprelay/adapters/internal/udp"
	"snaprelay/adapters/link"
	"snaprelay/world"
)

const (
	// dialLimit is the library's own, and applies unless a held player sets another.
	dialLimit = 10 * time.Second
	// addressTurn is how long each of a name's several addresses is tried at a time.
	addressTurn = 3 * time.Second
)

func dialer(e link.Endpoint, o link.Options) adapters.Dialer {
	if o.Via.IsValid() {
		e.Address = o.Via.String()
	}
	return func(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
		if hello.Channels < 1 || hello.Channels > mostChannels {
			return nil, fmt.Errorf("channel count %d is outside 1 to %d", hello.Channels, mostChannels)
		}
		if !adapters.CallerOf(ctx).Held {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, dialLimit)
			defer cancel()
		}
		targets, err := udp.Resolve(ctx, e.Address)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		g, err := use(e.GNS.Library, o.ToRelay)
		if err != nil {
			return nil, err
		}
		c, err := g.dialAny(ctx, targets, e, o, hello)
		if err != nil {
			g.leave()
			return nil, err
		}
		c.leave = sync.OnceFunc(g.leave)
		return c, nil
	}
}

func (g *engine) dialAny(ctx context.Context, targets []netip.AddrPort, e link.Endpoint, o link.Options, hello adapters.Hello) (*conn, error) {
	if g.asRelay != o.ToRelay {
		return nil, errors.New("GameNetworkingSockets has one identity in a process, which cannot be both a stock peer and a relay client")
	}
	if len(targets) == 1 {
		return g.dial(ctx, targets[0], e, o, hello)
	}
	for i := 0; ; i++ {
		turn, cancel := context.WithTimeout(ctx, addressTurn)
		c, err := g.dial(turn, targets[i%len(targets)], e, o, hello)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return c, err
		}
	}
}

func (g *engine) dial(ctx context.Context, target netip.AddrPort, e link.Endpoint, o link.Options, hello adapters.Hello) (*conn, error) {
	options := g.optionsOf(e)
	g.mu.Lock() // so that no news of the connection comes before it is known
	c := newConn(g, g.Connect(g.sockets, native.AddressOf(target), int32(len(options)), &options[0]), target, settingsOf(e, o), hello)
	if o.ToRelay {
		c.framing = newFraming(hello)
	}
	if c.handle != 0 {
		g.conns[c.handle] = c
	}
	g.mu.Unlock()
	if c.handle == 0 {
		return nil, fmt.Errorf("GameNetworkingSockets cannot open a socket to %v", target)
	}

	select {
	case <-c.ready:
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.open:
		c.signal() // for whatever has happened since
		return c, nil
	case c.ended == nil:
		c.end(&adapters.Ended{}, 0, "")
		return nil, fmt.Errorf("%v has not accepted; is it running, and does it speak GameNetworkingSockets? %w", target, ctx.Err())
	case c.ended.Cause == nil:
		return nil, fmt.Errorf("%v refuses, saying %q: %w", target, c.ended.Text, c.ended)
	}
	return nil, fmt.Errorf("%v; a host that is built on Steam must allow unauthenticated peers: %w", target, c.ended)
}

// connected completes the handshake of a dialed connection.
func (c *conn) connected() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended != nil {
		return
	}
	if c.begin(); c.framing != nil {
		_ = c.hand(nil, world.Message{Data: helloMessage(c.hello)}, 0) // the buffer is empty, so only an end refuses it
		c.flush()
	}
}
