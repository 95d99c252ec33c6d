package speed

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/netem"
)

// BenchmarkLossless plays games with no description over a link of 40 ms each way: directly, and
// at the same time through the relay and relay connect. RECORDINGS names another folder of them.
func BenchmarkLossless(b *testing.B) {
	forEachScript(b, func(b *testing.B, s script) {
		for _, loss := range []float64{0, 0.05} {
			b.Run(fmt.Sprint("loss ", loss), func(b *testing.B) { compareRoutes(b, s, netem.Link{Delay: 40 * time.Millisecond, Loss: loss}) })
		}
	})
}

// BenchmarkLosslessPlayers has several players share a relay, and with it the cost of waking the process.
func BenchmarkLosslessPlayers(b *testing.B) {
	const players = 8
	forEachScript(b, func(b *testing.B, s script) {
		host, link := listen(b), netem.Link{Delay: 40 * time.Millisecond}
		relay, address := startRelay(b, named("none"), host.Addr(), "frames")
		var routes []*route
		for range players {
			routes = append(routes, openRoute(b, host, address, link, "frames"))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(playAll(b, s, relay, routes...)/players, "%-of-a-core-each")
	})
}

func forEachScript(b *testing.B, run func(*testing.B, script)) {
	scripts := map[string]func(*testing.B) script{
		"room as floats": func(b *testing.B) script { return fromRoom(b, 1, asFloats) },
		"room as JSON":   func(b *testing.B) script { return fromRoom(b, 3, asJSON) },
		"random bytes":   func(*testing.B) script { return noise() },
	}
	files, _ := filepath.Glob(filepath.Join(cmp.Or(os.Getenv("RECORDINGS"), "../../testdata/recordings"), "*.rec.gz"))
	for _, file := range files {
		scripts[strings.TrimSuffix(filepath.Base(file), ".rec.gz")] = func(b *testing.B) script { return recorded(b, file) }
	}
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		b.Run(name, func(b *testing.B) { run(b, scripts[name](b)) })
	}
}

// playAll returns the relay's share of a core meanwhile, in percent.
func playAll(b *testing.B, s script, relay *program.Process, routes ...*route) float64 {
	before, began := busyTime(b, relay), time.Now()
	var playing sync.WaitGroup
	for _, r := range routes {
		playing.Go(func() { r.play(b, s) })
	}
	playing.Wait()
	return 100 * float64(busyTime(b, relay)-before) / float64(time.Since(began))
}

func compareRoutes(b *testing.B, s script, link netem.Link) {
	host := listen(b)
	relay, address := startRelay(b, named("none"), host.Addr(), "frames")
	direct, frames := openRoute(b, host, host.Addr(), link, "native"), openRoute(b, host, address, link, "frames")
	b.ReportMetric(playAll(b, s, relay, direct, frames), "%-of-a-core")
	time.Sleep(2 * time.Second)

	b.ReportMetric(0, "ns/op")
	for way, name := range []string{toPlayer: "down", toHost: "up"} {
		b.ReportMetric(direct.wire[way]/1000, name+"-direct-kB/s")
		b.ReportMetric(direct.wire[way]/frames.wire[way], name+"-direct/frames")
	}
	directDelay, directMissing := direct.verdict(b)
	delay, missing := frames.verdict(b)
	b.ReportMetric(float64(delay-directDelay)/float64(time.Millisecond), "added-ms")
	b.ReportMetric(directMissing, "%-missing-direct")
	if b.ReportMetric(missing, "%-missing"); link.Loss == 0 && missing > 0 {
		b.Errorf("%.2f%% of the messages are missing on a clean link", missing)
	}
}

// busyTime is finer than the ticks that watch counts.
func busyTime(b *testing.B, p *program.Process) (busy time.Duration) {
	threads, err := procfs.AllThreads(p.ID())
	must(b, err)
	for _, thread := range threads {
		stat, err := thread.Schedstat()
		must(b, err)
		busy += time.Duration(stat.RunningNanoseconds)
	}
	return busy
}
