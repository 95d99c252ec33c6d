package speed

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"snaprelay/internal/lab/sim"
)

func loadTrace(b *testing.B, name string) *sim.Trace {
	trace, err := sim.LoadTrace(filepath.Join(cmp.Or(os.Getenv("TRACES"), "../../testdata/traces"), name+".phyt.gz"))
	if errors.Is(err, fs.ErrNotExist) {
		b.Skipf("set TRACES to a folder with %s.phyt.gz", name)
	}
	must(b, err)
	return trace
}

// startHost loops a recording once so many players have joined.
func startHost(b *testing.B, trace *sim.Trace, players int) netip.AddrPort {
	listener := listen(b)
	b.Cleanup(sim.StartHost(listener, sim.HostOptions{Trace: trace, Clients: players, Endless: true}).Close)
	return listener.Addr()
}

// join has stand-in clients send input at 60 Hz. They must keep up with the host, since a relay that falls behind would look cheap.
func join(b *testing.B, address netip.AddrPort, players int, output string) {
	for range players {
		client, conn := sim.NewClient(), dial(b, address, output)
		inBackground(b, func(ctx context.Context) {
			if err := client.Play(ctx, conn); err != nil && ctx.Err() == nil {
				b.Error(err)
			}
			if got, want := client.Log().Rounds, int(window.Seconds())*sim.TickRate/sim.Interval; got < want {
				b.Errorf("a client saw %d snapshots, want at least %d", got, want)
			}
		})
	}
}

// BenchmarkTessera plays on a clean link, with no rate set.
func BenchmarkTessera(b *testing.B) {
	for _, c := range []struct {
		name, trace, output string
		players             int
	}{
		{"idle", "room", "native", 0},
		{"32 on room", "room", "native", 32},
		{"32 on room in frames", "room", "frames", 32},
		{"16 on field", "field", "native", 16},
		{"16 on field in frames", "field", "frames", 16},
	} {
		b.Run(c.name, func(b *testing.B) {
			relay, address := startRelay(b, named("tessera"), startHost(b, loadTrace(b, c.trace), c.players), c.output)
			join(b, address, c.players, c.output)
			watch(b, relay)[0].report(b)
		})
	}
}

// BenchmarkBesideNginx plays the same match of four twice at once: shaped by the relay, and forwarded unread by nginx.
func BenchmarkBesideNginx(b *testing.B) {
	const players = 4
	for _, name := range []string{"room", "field"} {
		for _, output := range []string{"native", "frames"} {
			b.Run(name+" "+output, func(b *testing.B) {
				trace := loadTrace(b, name)
				nginx, forwarded := startNginx(b, startHost(b, trace, players))
				relay, shaped := startRelay(b, named("tessera"), startHost(b, trace, players), output)
				join(b, forwarded, players, "native")
				join(b, shaped, players, output)
				costs := watch(b, relay, nginx)
				costs[0].report(b)
				b.ReportMetric(100*costs[1].cores, "nginx-%")
				b.ReportMetric(costs[0].cores/costs[1].cores, "relay/nginx")
			})
		}
	}
}
