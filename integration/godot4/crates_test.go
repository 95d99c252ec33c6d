package godot4

import (
	"slices"
	"sync"
	"testing"

	"snaprelay/integration/internal/arena"
	"snaprelay/internal/lab/bench"
)

var styles = []string{"always", "onchange", "velocity", "euler", "transform", "2d"}

func TestRealGodotPlaysThroughTheRelay(t *testing.T) {
	findGodot(t)
	var mu sync.Mutex
	later, pushes := map[string][]float64{}, map[string][]float64{} // in ms beyond direct, by route
	t.Run("match", func(t *testing.T) {
		for i, style := range styles {
			for j, link := range []bench.Link{bench.Clean, bench.Home} {
				if link.Name == bench.Home.Name && i > 1 {
					continue // the other styles differ only in their records
				}
				// Each link meets both movers.
				mover := []string{"server", "client"}[(i+j)%2]
				m := match{link: link, style: style, mover: mover, crates: 60, seconds: 9, level: true, seed: uint64(i + 1)}
				t.Run(style+"/"+link.Name, func(t *testing.T) {
					t.Parallel()
					verdicts := m.play(t)
					t.Logf("%+v", verdicts)
					mu.Lock()
					defer mu.Unlock()
					for route, v := range verdicts {
						if direct := verdicts[arena.Direct]; link.Name == bench.Clean.Name {
							// On a busy machine each further process waits for a core. A call that only passes through shows how long.
							waits := max(v.Echo-direct.Echo, 0)
							later[route] = append(later[route], v.AgeMedian-direct.AgeMedian-waits)
							pushes[route] = append(pushes[route], v.pushLasts()-direct.Push)
						}
					}
				})
			}
		}
	})
	// A stall of the machine spoils a match or two, but not the median of all. BenchmarkCrates has the figures.
	for route := range later {
		if len(later[route]) == len(styles) && (median(later[route]) > 15 || median(pushes[route]) > 350) {
			t.Errorf("%s on the clean link, in ms beyond direct: state is %v old, and a push lasts %v", route, later[route], pushes[route])
		}
	}
}

// pushLasts takes a push that was never corrected to have lasted as long as the level.
func (v verdict) pushLasts() float64 {
	if v.Pushes == 0 {
		return 3000
	}
	return v.Push
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[(len(values)-1)/2] }

// BenchmarkCrates plays 300 crates with a client on each route, and reports what the clients measure. It takes about 2 minutes:
//
//	go test ./integration/godot4 -run '^$' -bench Crates -benchtime 1x -count 3
func BenchmarkCrates(b *testing.B) {
	var seed uint64
	for _, link := range []bench.Link{bench.Clean, bench.Home} {
		b.Run(link.Name, func(b *testing.B) {
			seed++
			for route, v := range (match{link: link, style: "always", mover: "server", crates: 300, seconds: 12, seed: seed}).play(b) {
				b.ReportMetric(v.Age, route+"-age-ms")
				b.ReportMetric(v.AgeP99, route+"-p99-ms")
				b.ReportMetric(v.Echo, route+"-echo-ms")
				b.ReportMetric(v.wire/1000, route+"-kB/s")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkUndescribed plays those crates on the clean link with game: none.
func BenchmarkUndescribed(b *testing.B) {
	verdicts := match{link: bench.Clean, style: "always", mover: "server", crates: 300, seconds: 12, undescribed: true, seed: 1}.play(b)
	for route, v := range verdicts {
		b.ReportMetric(v.wire/1000, route+"-kB/s")
	}
	b.ReportMetric(0, "ns/op")
}
