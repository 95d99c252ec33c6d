package godot

import (
	"net/netip"
	"testing"

	"snaprelay/conf"
	"snaprelay/integration/internal/arena"
	"snaprelay/internal/lab/netem"
)

// guest is a client that stays until its connection ends. Its progress is
// judged by its traffic and not by the clock, so a busy machine only makes a test slower.
type guest struct {
	engine
	link *netem.Proxy
}

func join(t testing.TB, door netip.AddrPort, args ...string) guest {
	t.Helper()
	proxy := arena.Link(t, door, nearby, nearby, 1)
	return guest{play(t, proxy.Addr(), 600, args...), proxy}
}

// playOn waits until both ends have played for about a second and a half.
func (g guest) playOn() {
	g.t.Helper()
	const turns, input, state = 15, 400, 2000 // bytes in each turn
	for range turns {
		up, down := g.link.Offered()
		eventually(g.t, "the game goes on", func() bool {
			sent, received := g.link.Offered()
			return sent >= up+input && received >= down+state
		})
	}
}

// visit has a second client come, play and go, through a plain relay that can hang up on it.
func visit(t testing.TB, door netip.AddrPort) engine {
	t.Helper()
	plain := startRelay(t, door, func(cfg *conf.Config) {
		cfg.Game, cfg.Listen = conf.Game{Name: conf.NoGame}, cfg.Listen[:1]
	})
	visitor := join(t, plain.route(conf.Native, ""))
	visitor.playOn()
	plain.close()
	return visitor.engine
}
