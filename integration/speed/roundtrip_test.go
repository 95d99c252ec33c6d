package speed

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"snaprelay/integration/internal/arena"
	"snaprelay/integration/internal/program"
)

// startEcho runs the stock libenet host of ping.c.
func startEcho(b *testing.B, ping string) netip.AddrPort {
	address, err := netip.ParseAddrPort("127.0.0.1:" + strings.TrimSpace(program.Start(b, ping, "echo").Await()))
	must(b, err)
	return address
}

func startNginx(b *testing.B, upstream netip.AddrPort) (*program.Process, netip.AddrPort) {
	nginx, err := exec.LookPath("nginx")
	if err != nil {
		if nginx, err = exec.LookPath("/usr/sbin/nginx"); err != nil {
			b.Skip("this needs nginx with its stream module; on Debian, install nginx-light and libnginx-mod-stream")
		}
	}
	address, folder := arena.FreePort(b), b.TempDir()
	must(b, os.WriteFile(filepath.Join(folder, "nginx.conf"), fmt.Appendf(nil, `
		load_module /usr/lib/nginx/modules/ngx_stream_module.so;
		daemon off; master_process off; pid nginx.pid; error_log stderr notice;
		events {}
		stream { server { listen %s udp; proxy_pass %s; } }`, address, upstream), 0o600))
	process := program.Start(b, nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr")
	process.Await("nginx/")
	return process, address
}

// roundTrips returns the sorted times to each address, in microseconds.
func roundTrips(b *testing.B, ping string, count int, pause time.Duration, to ...netip.AddrPort) [][]float64 {
	args := []string{strconv.Itoa(count), fmt.Sprint(pause.Microseconds())}
	for _, address := range to {
		args = append(args, fmt.Sprint(address.Port()))
	}
	client := program.Start(b, ping, args...)
	client.ExpectSuccess()
	times := make([][]float64, len(to))
	for _, line := range client.Lines() {
		var route int
		var took float64
		_, err := fmt.Sscan(line, &route, &took)
		must(b, err)
		times[route] = append(times[route], took)
	}
	for _, route := range times {
		slices.Sort(route)
	}
	return times
}

func percentile(sorted []float64, percent int) float64 { return sorted[(len(sorted)-1)*percent/100] }

// BenchmarkRoundTrip times 100 bytes between stock libenet peers: direct, through nginx and through the relay by turns.
func BenchmarkRoundTrip(b *testing.B) {
	ping := program.C(b, "../../testdata/ping/ping.c")
	for _, c := range []struct {
		name, game string
		count      int
		pause      time.Duration
	}{
		{"back to back", "none", 20_000, 0},
		{"1 ms apart", "none", 3000, time.Millisecond},
		{"beside shaping", "tessera", 3000, time.Millisecond},
	} {
		b.Run(c.name, func(b *testing.B) {
			host := startEcho(b, ping)
			_, relay := startRelay(b, named(c.game), host, "native")
			_, nginx := startNginx(b, host)
			times := roundTrips(b, ping, c.count, c.pause, host, nginx, relay)
			b.ReportMetric(0, "ns/op")
			for _, percent := range []int{50, 99} {
				for i, route := range []string{"direct", "nginx", "relay"} {
					b.ReportMetric(percentile(times[i], percent), fmt.Sprintf("p%d-%s-µs", percent, route))
				}
				b.ReportMetric(percentile(times[2], percent)/percentile(times[1], percent), fmt.Sprintf("p%d-relay/nginx", percent))
			}
		})
	}
}

// BenchmarkIdlePlayers connects stock libenet clients to a stock host. Both ends only ping, twice a second.
func BenchmarkIdlePlayers(b *testing.B) {
	ping := program.C(b, "../../testdata/ping/ping.c")
	process, relay := startRelay(b, named("none"), startEcho(b, ping), "native")
	program.Start(b, ping, "idle", "1000", fmt.Sprint(relay.Port())).Await("joined")
	watch(b, process)[0].report(b)
}
