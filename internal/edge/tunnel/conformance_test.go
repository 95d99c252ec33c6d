package tunnel

import (
	"context"
	"net"
	"sync"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/adapters/steam"
	"snaprelay/internal/lab/adaptertest"
)

// greeter answers greetings in the background, as the server does.
type greeter struct {
	adapters.Listener
	conns   chan adapters.Conn
	running sync.WaitGroup
}

func greet(inner adapters.Listener, welcome Welcome) *greeter {
	g := &greeter{Listener: inner, conns: make(chan adapters.Conn, 64)}
	g.running.Go(func() {
		defer close(g.conns)
		for {
			carrier, err := inner.Accept(context.Background())
			if err != nil {
				return
			}
			if conn, err := Accept(context.Background(), carrier, welcome, testLimit); err == nil {
				g.conns <- conn
			}
		}
	})
	return g
}

func (g *greeter) Accept(ctx context.Context) (adapters.Conn, error) {
	select {
	case conn, open := <-g.conns:
		if !open {
			return nil, net.ErrClosed
		}
		return conn, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (g *greeter) Close() error {
	defer g.running.Wait()
	return g.Listener.Close()
}

func TestConformance(t *testing.T) {
	link := memory.Link{Delay: 20 * time.Millisecond, Loss: 0.05}
	for name, c := range map[string]struct {
		capped, bundled bool
		compression     string
	}{
		"Plain": {}, "SteamStyle": {capped: true}, "Zstd": {compression: Zstd}, "S2": {compression: S2},
		"Bundles": {bundled: true, compression: Zstd}, "PlainBundles": {bundled: true}, "SteamStyleBundles": {capped: true, bundled: true, compression: S2},
	} {
		t.Run(name, func(t *testing.T) {
			adaptertest.Run(t, adaptertest.Transport{
				RoundTrip: 2 * link.Delay, Lossy: true, Virtual: true,
				Listen: func(t *testing.T) (adapters.Listener, adapters.Dialer) {
					l := memory.Listen(memory.Options{ToListener: link, ToDialer: link, Seed: 1})
					listener, dial := adapters.Listener(l), adapters.Dialer(l.Dial)
					if c.capped {
						listener, dial = steam.Listen(l, steam.Options{}), steam.Dialer(dial, steam.Options{})
					}
					welcome := compressing(t, c.compression, nil)
					if c.bundled {
						welcome.Bundles = &Bundling{}
					}
					return greet(listener, welcome), func(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
						conn, _, err := Dial(ctx, dial, hello, testLimit)
						if err != nil {
							return nil, err
						}
						return conn, nil
					}
				},
			})
		})
	}
}
