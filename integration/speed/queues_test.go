package speed

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

const (
	mib         = 1 << 20
	crowd       = 320
	crowdedTime = 25 * time.Second // less than the 30 s in which a stalled host times out
)

// flood is what each of a crowd is sent, or sends.
type flood struct {
	name, output, rate string
	size, count        int
	upload             bool
	unfinished         bool // the last quarter of the message never comes
	tooMuch            bool // the relay may have to disconnect some
}

// BenchmarkQueues offers a crowd many times limits.total_queue_bytes, and checks the formula of docs/operations.md.
func BenchmarkQueues(b *testing.B) {
	for _, f := range []flood{
		{name: "downloads", output: "native", rate: "8kB/s", size: 33_000, count: 492},
		{name: "downloads with frames", output: "frames", rate: "8kB/s", size: 33_000, count: 492},
		{name: "downloads in small messages", output: "native", rate: "8kB/s", size: 200, count: 80_000},
		{name: "one large message each", output: "native", rate: "8kB/s", size: 4 * mib, count: 1, tooMuch: true},
		{name: "one large message each, with no rate", output: "native", size: 4 * mib, count: 1},
		{name: "uploads to a stalled host", output: "native", size: 33_000, count: 60, upload: true},
		{name: "unfinished uploads", output: "native", size: 4 * mib, count: 1, upload: true, unfinished: true, tooMuch: true},
	} {
		b.Run(f.name, f.run)
	}
}

func (f flood) run(b *testing.B) {
	host := listen(b)
	upstream := host.Addr()
	stall := func() {}
	if f.upload {
		proxy, err := netem.NewProxy(upstream, netem.Link{}, netem.Link{}, 1)
		must(b, err)
		b.Cleanup(proxy.Close)
		upstream, stall = proxy.Addr(), func() { proxy.Filter(func(bool, []byte) bool { return false }) }
	}
	relay, address := program.Relay(b, relayBinary(b), fmt.Sprintf(
		"upstream: {address: %q}\nlisten: [{address: %[2]q, output: %s}]\nadmin: {address: %[2]q}\nshaping: {rate: %[5]s}\nlimits: {players_per_address: %[4]d}\n",
		upstream, anyPort, f.output, crowd, cmp.Or(f.rate, "none")))
	var admin struct{ Address netip.AddrPort }
	relay.Read("serving the dashboard", &admin)

	senders, receivers := make([]adapters.Conn, crowd), make([]adapters.Conn, crowd)
	for i := range crowd {
		client := dial(b, address, f.output)
		guest, err := host.Accept(b.Context())
		must(b, err)
		b.Cleanup(func() { client.Close(b.Context(), 0) })
		if senders[i], receivers[i] = guest, client; f.upload {
			senders[i], receivers[i] = client, guest
		}
	}
	stall()

	message, sent := world.Message{Data: make([]byte, f.size)}, make([]int, crowd)
	noise := rand.NewChaCha8([32]byte{})
	var queued float64
	for began, looked := time.Now(), time.Now(); time.Since(began) < crowdedTime; time.Sleep(20 * time.Millisecond) {
		for i, sender := range senders {
			for ; sent[i] < f.count && sender.Stats().Backlog < 64<<10; sent[i]++ {
				_, _ = noise.Read(message.Data[:min(f.size, 64<<10)])
				if f.offer(sender, message) != nil {
					break
				}
			}
			sender.Flush()
			_, _ = receivers[i].Receive(nil) // whoever is lost shows in the metrics
		}
		if time.Since(looked) > 250*time.Millisecond {
			looked, queued = time.Now(), max(queued, scrape(b, admin.Address)["queued_bytes"])
		}
	}

	metrics := scrape(b, admin.Address)
	process, err := procfs.NewProc(relay.ID())
	must(b, err)
	status, err := process.NewStatus()
	must(b, err)
	resident, worst, evicted := float64(status.VmHWM), float64(worstCase(f.output)), metrics["queue_evictions_total"]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(queued/mib, "MiB-queued")
	b.ReportMetric(resident/mib, "MiB-resident")
	b.ReportMetric(resident/worst, "of-the-formula")
	b.ReportMetric(metrics["slowed_players"], "slowed")
	b.ReportMetric(evicted, "disconnected")
	if resident > worst || evicted > 0 && !f.tooMuch {
		b.Errorf("%.0f MiB are resident where the formula gives %.0f, and %.0f players were disconnected", resident/mib, worst/mib, evicted)
	}
	if lost := relay.Lines("player left"); len(lost) > 0 {
		b.Errorf("the relay logged %q", lost[0])
	}
}

func (f flood) offer(conn adapters.Conn, m world.Message) error {
	if !f.unfinished {
		return conn.Send(m)
	}
	streamer := conn.(adapters.Streamer)
	defer streamer.Release(f.size * 3 / 4)
	return streamer.Begin(m)
}

// worstCase is the formula, for a relay with no game.
func worstCase(output string) int {
	each := mib / 4
	if output == conf.Frames {
		each += 3 * mib
	}
	return 64*mib + conf.DefaultLimits().TotalQueueBytes*5/4 + crowd*each
}

// scrape returns the relay's metrics that have no labels.
func scrape(b *testing.B, admin netip.AddrPort) map[string]float64 {
	response, err := http.Get("http://" + admin.String() + "/metrics")
	must(b, err)
	defer response.Body.Close()
	metrics := map[string]float64{}
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		name, text, _ := strings.Cut(strings.TrimPrefix(lines.Text(), "snaprelay_"), " ")
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			metrics[name] = value
		}
	}
	return metrics
}
