package speed

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/internal/edge/tunnel"
)

const (
	anyPort = "127.0.0.1:0"
	warmUp  = 3 * time.Second
	window  = 10 * time.Second
)

var twoChannels = adapters.Hello{Channels: 2}

func TestMain(m *testing.M) { program.Main(m, 1) }

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func relayBinary(b *testing.B) string {
	if path := os.Getenv("RELAY"); path != "" {
		return path
	}
	return program.Go(b, "cmd/relay")
}

// startRelay runs a relay with default settings, but for room for every player at one address.
func startRelay(b *testing.B, game string, upstream netip.AddrPort, output string) (*program.Process, netip.AddrPort) {
	return program.Relay(b, relayBinary(b), fmt.Sprintf(
		"%s\nupstream: {address: %q}\nlisten: [{address: %q, output: %s}]\nlimits: {players: 1024, players_per_address: 1024}\n", game, upstream, anyPort, output))
}

func named(game string) string { return "game: {name: " + game + "}" }

func listen(b *testing.B) adapters.Listener {
	listener, err := enet.Listen(anyPort, enet.Options{})
	must(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	return listener
}

// dial connects as a stock client does, or for frames as one behind relay connect.
func dial(b *testing.B, address netip.AddrPort, output string) adapters.Conn {
	dialer := enet.Dialer(address.String(), enet.Options{})
	if output == "native" {
		conn, err := dialer(b.Context(), twoChannels)
		must(b, err)
		return conn
	}
	carrier, welcome, err := tunnel.Dial(b.Context(), dialer, twoChannels, 4<<20)
	must(b, err)
	conn, err := rebuild.Wrap(carrier, welcome, func(err error) { b.Error(err) })
	must(b, err)
	return conn
}

// inBackground runs a job until the benchmark ends.
func inBackground(b *testing.B, job func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { job(b.Context()) })
	b.Cleanup(running.Wait)
}

// cost is what a process took while it was watched.
type cost struct {
	cores     float64
	megabytes float64 // resident, at its highest since the start
}

// watch measures processes over the same seconds.
func watch(b *testing.B, processes ...*program.Process) []cost {
	costs := make([]cost, len(processes))
	time.Sleep(warmUp)
	for i, p := range processes {
		costs[i].cores = -cpuTime(b, p).Seconds()
	}
	began := time.Now()
	time.Sleep(window)
	for i, p := range processes {
		costs[i].cores = (costs[i].cores + cpuTime(b, p).Seconds()) / time.Since(began).Seconds()
		process, err := procfs.NewProc(p.ID())
		must(b, err)
		status, err := process.NewStatus()
		must(b, err)
		costs[i].megabytes = float64(status.VmHWM) / 1e6
		if trouble := append(p.Lines(`"level":"warn"`), p.Lines(`"level":"error"`)...); len(trouble) > 0 {
			b.Errorf("the relay logged %q", trouble)
		}
	}
	return costs
}

// cpuTime is in the kernel and out of it. The scheduler counts nanoseconds, where a process's stat has hundredths of a second.
func cpuTime(b *testing.B, p *program.Process) (total time.Duration) {
	threads, err := procfs.AllThreads(p.ID())
	must(b, err)
	for _, thread := range threads {
		stat, err := thread.Schedstat()
		must(b, err)
		total += time.Duration(stat.RunningNanoseconds)
	}
	return total
}

func (c cost) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*c.cores, "%-of-a-core")
	b.ReportMetric(c.megabytes, "MB")
}
