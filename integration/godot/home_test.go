package godot

import (
	"fmt"
	"testing"
	"time"

	"snaprelay/conf"
	"snaprelay/integration/internal/arena"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/bench"
)

const (
	homeBoxes   = 256
	homeSeconds = 8
)

// BenchmarkHomeLink plays 256 boxes over the home link in each mode, directly and through
// the built relay with the example config, and reports what the client measures. It takes about 6 minutes:
//
//	go test ./integration/godot -run '^$' -bench HomeLink -benchtime 1x -count 3
func BenchmarkHomeLink(b *testing.B) {
	var seed uint64
	for _, mode := range modes {
		b.Run(mode, func(b *testing.B) {
			var unshaped float64 // the most that the game sends when nothing holds it back
			b.Run("unshaped", func(b *testing.B) {
				_, wire := playOver(b, bench.Clean, mode, arena.Direct, 3, 0)
				unshaped = max(unshaped, wire)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(wire/1000, "kB/s")
			})
			for _, route := range arena.Routes {
				b.Run(route, func(b *testing.B) {
					seed++
					r, wire := playOver(b, bench.Home, mode, route, homeSeconds, seed)
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(r.Age, "age-ms")
					b.ReportMetric(r.AgeP99, "age-p99-ms")
					b.ReportMetric(r.Echo, "echo-ms")
					b.ReportMetric(float64(r.Seen), "seen")
					b.ReportMetric(wire/1000, "kB/s")
					if route == conf.Frames && unshaped > 0 {
						b.ReportMetric(unshaped/wire, "times-smaller")
					}
				})
			}
		})
	}
}

// playOver runs one game. It returns the client's result, and the wire bytes a second that were offered to the link.
func playOver(t testing.TB, l bench.Link, mode, route string, seconds int, seed uint64) (result, float64) {
	host, address := serve(t, fmt.Sprint("--boxes=", homeBoxes), "--mode="+mode)
	var p *program.Process
	if route != arena.Direct {
		p = arena.Relay(t, "run", "--config", arena.OnLoopback(t, example), "--upstream", address.String())
		defer arena.Stop(t, p)
	}
	door, proxy := arena.Door(t, route, address, p, l, seed)
	client := play(t, door, seconds)
	wire := traffic(t, proxy, time.Second)
	r, rate := client.result(), wire()
	if route != arena.Direct {
		if client.expectPlayed(homeBoxes + 1); r.ServerClosed {
			t.Error("the client was disconnected")
		}
		host.expectNoErrors()
	}
	return r, rate
}
