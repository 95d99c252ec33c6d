package godot

import (
	"net/netip"
	"testing"
	"time"

	"snaprelay/internal/netem"
)

var home = netem.Link{Delay: 40 * time.Millisecond, Loss: 0.02, Rate: 256_000, Queue: 100 * time.Millisecond}

// BenchmarkHomeLink plays 256 boxes over a home link, directly and through the relay,
// and reports what the client measures. Run it with -benchtime 1x -count 3.
func BenchmarkHomeLink(b *testing.B) {
	const boxes, seconds = 256, 8
	var seed uint64
	run := func(b *testing.B, mode string, route func(host netip.AddrPort) (netip.AddrPort, *netem.Proxy)) (*engine, float64) {
		seed++
		host, address := serve(b, "--boxes=256", "--mode="+mode)
		door, proxy := route(address)
		client := play(b, door, seconds)
		r := client.result()
		_, bytes := proxy.Offered()
		host.expectNoErrors("server")
		rate := float64(bytes) / seconds / 1000
		for unit, value := range map[string]float64{
			"ns/op": 0, "age-ms": r.Age, "age-p99-ms": r.AgeP99, "echo-ms": r.Echo, "seen": float64(r.Seen), "kB/s": rate,
		} {
			b.ReportMetric(value, unit)
		}
		return client, rate
	}
	for _, mode := range modes {
		var unshaped float64 // what the game sends when nothing holds it back
		for _, direct := range []struct {
			name string
			link netem.Link
		}{{"unshaped", netem.Link{}}, {"direct", home}} {
			b.Run(mode+"/"+direct.name, func(b *testing.B) {
				_, rate := run(b, mode, func(host netip.AddrPort) (netip.AddrPort, *netem.Proxy) {
					proxy := link(b, host, direct.link, seed)
					return proxy.Addr(), proxy
				})
				if direct.link != home {
					unshaped = max(unshaped, rate)
				}
			})
		}
		for _, output := range outputs {
			b.Run(mode+"/"+output, func(b *testing.B) {
				client, rate := run(b, mode, func(host netip.AddrPort) (netip.AddrPort, *netem.Proxy) {
					return startRelay(b, host, nil).route(output, "", home, seed)
				})
				if client.expectPlayed(boxes + 1); unshaped > 0 {
					b.ReportMetric(unshaped/rate, "times-smaller")
				}
			})
		}
	}
}
