package soak

import (
	"context"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/sim"
	"snaprelay/world"
)

// host is the stand-in game on libenet, with an account of what it sends to each player.
type host struct {
	adapters.Listener
	t       *testing.T
	address netip.AddrPort
	game    *sim.Host

	nextID   atomic.Uint32
	accounts sync.Map // by connect data
}

type account struct {
	flooded bool // it is sent a download that never ends
	events  atomic.Int64
	closed  atomic.Bool
}

func startHost(t *testing.T) *host {
	// No other socket of the run is on this address, so none can take the port during a restart.
	h := &host{t: t, address: netip.MustParseAddrPort("127.0.0.78:0")}
	h.start()
	t.Cleanup(h.stop)
	return h
}

func (h *host) start() {
	listener, err := enet.Listen(h.address.String(), enet.Options{})
	must(h.t, err)
	h.Listener, h.address = listener, listener.Addr()
	h.game = sim.StartHost(h, sim.HostOptions{Trace: sim.Scene{Props: 40, Players: 8, Duration: 5 * time.Second}.Trace(), Endless: true})
}

func (h *host) stop() {
	h.game.Close()
	must(h.t, h.Close())
}

// open returns the connect data that makes a player's connection count toward an account.
func (h *host) open(a *account) uint32 {
	id := h.nextID.Add(1)
	h.accounts.Store(id, a)
	return id
}

func (h *host) Accept(ctx context.Context) (adapters.Conn, error) {
	conn, err := h.Listener.Accept(ctx)
	if err != nil {
		return nil, err
	}
	a, _ := h.accounts.Load(conn.Hello().Data)
	return accounted{conn, a.(*account)}, nil
}

type accounted struct {
	adapters.Conn
	*account
}

func (c accounted) Send(m world.Message) error {
	err := c.Conn.Send(m)
	if err == nil && m.Data[0] == tesserawire.TypeCustom {
		c.events.Add(1)
	}
	return err
}

var download = world.Message{Data: tesserawire.Custom{Sub: 10, Payload: noise(100_000)}.Append(nil)}

// Flush comes once a tick.
func (c accounted) Flush() {
	if c.flooded {
		_ = c.Conn.Send(download) // if it is refused, enough is under way
	}
	c.Conn.Flush()
}

func (c accounted) Close(ctx context.Context, data uint32) {
	c.closed.Store(true)
	c.Conn.Close(ctx, data)
}
