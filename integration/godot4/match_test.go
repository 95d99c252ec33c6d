package godot4

import (
	"bytes"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/internal/edge/connect"
	"snaprelay/internal/lab/netem"
	relay "snaprelay/internal/serve/server"
	"snaprelay/world"
)

const (
	patience = time.Minute
	anyPort  = "127.0.0.1:0"
	placed   = `{name: godot4, own_node: "{id}", poses: [{position: 1, rotation: 2}]}`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// startRelay runs a config that lacks only its upstream, and returns the host's port too.
func startRelay(t *testing.T, config string) (*relay.Server, adapters.Listener) {
	// A throttle could drop the player's first position, and the radius has no centre without it.
	port := must(enet.Listen(anyPort, enet.Options{HoldThrottle: true}))
	t.Cleanup(func() { port.Close() })
	cfg := must(conf.Parse("relay.yaml", fmt.Appendf(nil, "upstream: {address: %q}\n%s", port.Addr(), config)))
	r := must(relay.Start(cfg, zerolog.New(zerolog.NewTestWriter(t))))
	t.Cleanup(func() { r.Close() })
	return r, port
}

func startHost(t *testing.T, port adapters.Listener) *host {
	h := &host{conn: must(port.Accept(patient(t)))}
	if id := h.conn.Hello().Data; id != playerID {
		t.Errorf("the host sees peer %d", id)
	}
	var running sync.WaitGroup
	running.Go(func() { h.run(t.Context()) })
	t.Cleanup(func() { running.Wait(); h.conn.Close(t.Context(), 0) })
	return h
}

func dial(t *testing.T, to netip.AddrPort, output string) adapters.Conn {
	if output == conf.Frames {
		local := must(enet.Listen(anyPort, enet.Options{HoldThrottle: true}))
		beside := connect.Start(connect.Options{Listener: local, Relay: enet.Dialer(to.String(), enet.Options{HoldThrottle: true})})
		t.Cleanup(func() { beside.Close() })
		to = local.Addr()
	}
	conn := must(enet.Dialer(to.String(), enet.Options{})(patient(t), adapters.Hello{Data: playerID, Channels: 255}))
	t.Cleanup(func() { conn.Close(t.Context(), 0) })
	return conn
}

// wrong names something that the client does not show as it finally is, among the boxes up to farthest.
func (c *client) wrong(farthest int, tolerance float32) string {
	final := map[address]int{platform: 3, other: 5}
	for i := range farthest + 1 {
		final[boxAddress(i)] = i
	}
	delete(final, boxAddress(doomed))
	for a, i := range final {
		s, want := c.synchronizers[a], truth(i, movingPolls)
		if s == nil || s.Health != want.Health || s.Position.Distance(want.Position) > tolerance || s.Rotation.Distance(want.Rotation) > 10*tolerance {
			return fmt.Sprintf("%v is %v, want %v", a, s, want)
		}
	}
	return ""
}

func TestAClientOnALossyLinkEndsWithTheHostsWorld(t *testing.T) {
	for name, c := range map[string]struct {
		game, output, radius string
		farthest             int
		tolerance            float32
	}{
		"no config":         {"godot4", conf.Native, "none", boxes - 1, 0},
		"no config, frames": {"godot4", conf.Frames, "none", boxes - 1, 0},
		"poses":             {placed, conf.Native, "none", boxes - 1, 0.001},
		"poses, frames":     {placed, conf.Frames, "none", boxes - 1, 0.002},
		"radius":            {placed, conf.Native, "30m", 29, 0.001},
		"radius, frames":    {placed, conf.Frames, "30m", 29, 0.002},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, port := startRelay(t, fmt.Sprintf("game: %s\nlisten: [{address: %q, output: %s}]\nshaping: {rate: 40kB/s}\npolicy: {radius: %s}",
				c.game, anyPort, c.output, c.radius))
			link := netem.Link{Delay: 20 * time.Millisecond}
			proxy := must(netem.NewProxy(r.Addrs()[0], link, link, 1))
			t.Cleanup(proxy.Close)
			began := time.Now()
			player := newClient(t, dial(t, proxy.Addr(), c.output))
			player.inOrder = c.output == conf.Native || c.game != placed
			if c.output == conf.Frames { // which may carry the host's own messages
				player.largest = largestSync
			}
			h := startHost(t, port)
			link.Loss = 0.1
			proxy.Set(link, link)
			defer proxy.Set(netem.Link{}, netem.Link{})

			for ctx := patient(t); !h.stopped.Load() || len(player.reliable) < len(h.reliable) || player.wrong(c.farthest, c.tolerance) != ""; player.poll() {
				if time.Sleep(pollPeriod); ctx.Err() != nil {
					t.Fatalf("gave up with %d reliable messages; %s", len(player.reliable), player.wrong(c.farthest, c.tolerance))
				}
			}
			if !slices.EqualFunc(player.reliable, h.reliable, bytes.Equal) {
				t.Error("the reliable messages differ from the host's")
			}
			// With frames the host's messages stay whole, so a far box is listed and stays where it was.
			if n := player.records[boxAddress(boxes-1)]; c.farthest < boxes-1 && n > 0 && (c.output == conf.Native || player.wrong(boxes-1, 0.1) == "") {
				t.Errorf("%d records came from beyond the radius", n)
			}
			if n := r.Stats().Lifetime.Counters[world.Undecodable]; n > 0 {
				t.Errorf("%d messages were not understood", n)
			}
			_, wire := proxy.Offered()
			t.Logf("%d bytes on the wire, for %d bytes of SYNC", wire, h.syncBytes.Load())
			if took := time.Since(began); float64(wire) > 40_000*(took.Seconds()+0.5) {
				t.Errorf("that is over the budget for %v", took)
			}
		})
	}
}
