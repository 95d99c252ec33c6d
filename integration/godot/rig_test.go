package godot

import (
	"cmp"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/conf"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/edge/connect"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/serve/server"
	"snaprelay/internal/serve/transports"
	"snaprelay/world"
)

const (
	anyPort = "127.0.0.1:0"
	example = "../../conf/godot3-boxes.yaml"
)

var (
	modes   = []string{"array", "dict", "pernode", "rset"}
	outputs = []string{conf.Native, conf.Frames}
	nearby  = netem.Link{Delay: 10 * time.Millisecond}
)

// rig is the relay of the example config in front of a host, within the test's process.
type rig struct {
	t     testing.TB
	cfg   *conf.Config
	relay *server.Server
	log   *program.Log
	close func()
}

func startRelay(t testing.TB, host netip.AddrPort, change func(*conf.Config)) *rig {
	t.Helper()
	cfg, err := conf.Load(example, conf.Overrides{})
	must(t, err)
	cfg.Upstream.Address = host.String()
	for i := range cfg.Listen {
		cfg.Listen[i].Address = anyPort
	}
	if change != nil {
		change(cfg)
	}
	r := &rig{t: t, cfg: cfg, log: program.NewLog(t)}
	r.relay, err = server.Start(cfg, zerolog.New(r.log))
	must(t, err)
	r.close = sync.OnceFunc(func() { must(t, r.relay.Close()) })
	t.Cleanup(r.close)
	return r
}

// route returns the address at which a client with some compression gets an output.
func (r *rig) route(output, compression string) netip.AddrPort {
	r.t.Helper()
	if output == conf.Native {
		return r.relay.Addrs()[0]
	}
	log := zerolog.New(r.log)
	local, remote := conf.DefaultEndpoint(), conf.DefaultEndpoint()
	local.Address, local.Compression, remote.Address = anyPort, cmp.Or(compression, "none"), r.relay.Addrs()[1].String()
	listener, err := transports.Listen(local, transports.ForGame(log))
	must(r.t, err)
	client := connect.Start(connect.Options{Listener: listener, Relay: transports.Dialer(remote, transports.ForUpstream(log)), Log: log})
	r.t.Cleanup(func() { must(r.t, client.Close()) })
	return listener.Addr()
}

// awaitObjects waits until the relay holds a number of objects for its only player.
func (r *rig) awaitObjects(n int) {
	r.t.Helper()
	eventually(r.t, "the relay has the world", func() bool {
		players := r.relay.Stats().Players
		return len(players) == 1 && players[0].Objects == n
	})
}

// traffic waits until a game has begun on a link. The function that it returns gives the wire bytes a second toward the client since then.
func traffic(t testing.TB, proxy *netem.Proxy, warmUp time.Duration) func() float64 {
	t.Helper()
	const handshake = 1000 // at most, in bytes
	sent := func() float64 {
		_, bytes := proxy.Offered()
		return float64(bytes)
	}
	eventually(t, "the game begins", func() bool { return sent() > handshake })
	time.Sleep(warmUp)
	began, before := time.Now(), sent()
	return func() float64 { return (sent() - before) / time.Since(began).Seconds() }
}

// finish hangs up on the players. All that the host sent must have been understood.
func (r *rig) finish() {
	r.t.Helper()
	defer r.close()
	if n := r.relay.Stats().Lifetime.Counters[world.Undecodable]; n > 0 {
		r.t.Errorf("%d messages could not be decoded", n)
	}
}
