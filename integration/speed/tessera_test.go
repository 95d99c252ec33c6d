package speed

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"snaprelay/internal/lab/sim"
)

// BenchmarkTessera has stand-in clients send input at 60 Hz while the host loops a recording, on a clean link with no rate set.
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
			trace, err := sim.LoadTrace(filepath.Join(cmp.Or(os.Getenv("TRACES"), "../../testdata/traces"), c.trace+".phyt.gz"))
			if errors.Is(err, fs.ErrNotExist) {
				b.Skipf("set TRACES to a folder with %s.phyt.gz", c.trace)
			}
			must(b, err)
			listener := listen(b)
			host := sim.StartHost(listener, sim.HostOptions{Trace: trace, Clients: c.players, Endless: true})
			b.Cleanup(host.Close)
			relay, address := startRelay(b, named("tessera"), listener.Addr(), c.output)
			clients := make([]*sim.Client, c.players)
			for i := range clients {
				clients[i] = sim.NewClient()
				conn := dial(b, address, c.output)
				inBackground(b, func(ctx context.Context) {
					if err := clients[i].Play(ctx, conn); err != nil && ctx.Err() == nil {
						b.Error(err)
					}
				})
			}
			watch(b, relay).report(b)
			// A relay that falls behind would look cheap.
			rounds := int(window.Seconds()) * sim.TickRate / sim.Interval
			for _, client := range clients {
				if got := client.Log().Rounds; got < rounds {
					b.Errorf("a client saw %d rounds, want at least %d", got, rounds)
				}
			}
		})
	}
}
