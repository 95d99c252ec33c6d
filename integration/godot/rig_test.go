package godot

import (
	"cmp"
	"net/netip"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/conf"
	"snaprelay/internal/connect"
	"snaprelay/internal/netem"
	"snaprelay/internal/server"
	"snaprelay/internal/transports"
	"snaprelay/world"
)

const anyPort = "127.0.0.1:0"

var (
	modes   = []string{"array", "dict", "pernode", "rset"}
	outputs = []string{conf.Native, conf.Frames}
	nearby  = netem.Link{Delay: 10 * time.Millisecond}
)

// rig is the relay of the example config, in front of a host.
type rig struct {
	t     testing.TB
	cfg   *conf.Config
	relay *server.Server
	log   transcript
}

func startRelay(t testing.TB, host netip.AddrPort, change func(*conf.Config)) *rig {
	t.Helper()
	cfg, err := conf.Load("../../conf/godot3-boxes.yaml", conf.Overrides{})
	must(t, err)
	cfg.Upstream.Address = host.String()
	for i := range cfg.Listen {
		cfg.Listen[i].Address = anyPort
	}
	if change != nil {
		change(cfg)
	}
	r := &rig{t: t, cfg: cfg}
	r.relay, err = server.Start(cfg, zerolog.New(&r.log))
	must(t, err)
	t.Cleanup(func() {
		if must(t, r.relay.Close()); t.Failed() {
			t.Log(&r.log)
		}
	})
	return r
}

func link(t testing.TB, to netip.AddrPort, l netem.Link, seed uint64) *netem.Proxy {
	t.Helper()
	proxy, err := netem.NewProxy(to, l, l, seed)
	must(t, err)
	t.Cleanup(proxy.Close)
	return proxy
}

// route returns the address at which a client with some compression gets an output, and the link on the way.
func (r *rig) route(output, compression string, l netem.Link, seed uint64) (netip.AddrPort, *netem.Proxy) {
	r.t.Helper()
	if output == conf.Native {
		proxy := link(r.t, r.relay.Addrs()[0], l, seed)
		return proxy.Addr(), proxy
	}
	proxy, log := link(r.t, r.relay.Addrs()[1], l, seed), zerolog.New(&r.log)
	local, remote := conf.DefaultEndpoint(), conf.DefaultEndpoint()
	local.Address, local.Compression, remote.Address = anyPort, cmp.Or(compression, "none"), proxy.Addr().String()
	listener, err := transports.Listen(local, transports.ForGame(log))
	must(r.t, err)
	client := connect.Start(connect.Options{Listener: listener, Relay: transports.Dialer(remote, transports.ForUpstream(log)), Log: log})
	r.t.Cleanup(func() { must(r.t, client.Close()) })
	return listener.Addr(), proxy
}

// awaitObjects waits until the relay holds a number of objects for its only player.
func (r *rig) awaitObjects(n int) {
	r.t.Helper()
	eventually(r.t, "the relay has the world", func() bool {
		players := r.relay.Stats().Players
		return len(players) == 1 && players[0].Objects == n
	})
}

func (r *rig) expectAllDecoded() {
	r.t.Helper()
	if n := r.relay.Stats().Totals[world.Undecodable]; n > 0 {
		r.t.Errorf("%d messages could not be decoded", n)
	}
}
