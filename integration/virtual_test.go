package integration

import (
	"testing"
	"testing/synctest"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/conf"
	"snaprelay/internal/edge/connect"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/serve/server"
	"snaprelay/internal/serve/transports"
)

// onVirtualTime runs a test of how soon or how often things happen, once for each output.
// The whole relay runs, on the in-memory transport, so the machine's speed plays no part.
func onVirtualTime(t *testing.T, test func(*testing.T, route)) {
	on(t, func(t *testing.T, via route) { virtually(t, via, test) }, route{virtual: true}, route{virtual: true, connect: true, frames: true})
}

func virtually(t *testing.T, via route, test func(*testing.T, route)) {
	via.virtual = true
	synctest.Test(t, func(t *testing.T) { test(t, via) })
}

func listenInMemory(t testing.TB, o memory.Options) *memory.Listener {
	listener := memory.Listen(o)
	t.Cleanup(func() { must(t, listener.Close()) })
	return listener
}

// startInMemory starts a relay whose players all share one link.
func (r *rig) startInMemory() (*server.Server, error) {
	l, log := r.cfg.Listen[0], zerolog.New(r.log)
	r.front = memory.Listen(memory.Options{Seed: 1, Probe: transports.ForPlayers(r.cfg, l, log).Probe})
	return server.StartOn(r.cfg, log, r.host.(*memory.Listener).Dial, transports.ListenOver(r.front, l.Endpoint))
}

func (r *rig) connectInMemory(l netem.Link, hello adapters.Hello) (adapters.Conn, *link) {
	r.t.Helper()
	path, dial := &link{set: r.front.SetLinks, offered: r.front.Offered}, r.front.Dial
	path.become(l)
	if r.route.connect {
		local := memory.Listen(memory.Options{})
		relay := transports.DialOver(dial, r.cfg.Listen[0].Endpoint)
		client := connect.Start(connect.Options{Listener: local, Relay: relay, Name: conf.ENet, Log: zerolog.New(r.playerLog)})
		r.t.Cleanup(func() { must(r.t, client.Close()) })
		dial = local.Dial
	}
	conn, err := dial(r.t.Context(), hello)
	must(r.t, err)
	return conn, path
}
