package admin

import (
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
)

// scrape returns the relay's own series, without their prefix.
func (r *rig) scrape() map[string]float64 {
	samples := map[string]float64{}
	for line := range strings.Lines(r.expect("GET /metrics", http.StatusOK, "go_goroutines").body) {
		if sample, ours := strings.CutPrefix(strings.TrimSpace(line), "snaprelay_"); ours {
			at := strings.LastIndex(sample, " ")
			samples[sample[:at]] = must(strconv.ParseFloat(sample[at+1:], 64))
		}
	}
	return samples
}

func stage(name string) string { return fmt.Sprintf("downstream_bytes_total{stage=%q}", name) }

func TestMetricsFollowAGame(t *testing.T) {
	t.Parallel()
	r := newRig(t, tessera+"shaping: {rate: 8kB/s}\nlimits: {players: 2}")
	idle := r.scrape()
	r.startGame(200, 2)
	first, _ := r.join(), r.join()
	if third, err := enet.Dialer(r.relay.Addrs()[0].String(), enet.Options{})(t.Context(), adapters.Hello{Channels: 2}); err == nil {
		defer third.Close(t.Context(), 0)
	}
	stranger := must(net.Dial("udp4", r.relay.Addrs()[0].String()))
	defer stranger.Close()
	must(stranger.Write([]byte("junk")))
	var busy map[string]float64
	for _, series := range []string{
		"saturated_rounds_total", `drops_total{reason="superseded"}`, `refusals_total{reason="full"}`, "junk_total", "upstream_bytes_total", "objects",
		"state_age_seconds_sum", "queue_time_seconds_count", "decode_seconds_count", "encode_seconds_sum", "encode_worst_seconds",
	} {
		eventually(t, series+" rises", func() bool { busy = r.scrape(); return busy[series] > 0 })
	}
	host, policy, packed, wire := busy[stage("from_host")], busy[stage("after_policy")], busy[stage("after_compression")], busy[stage("wire")]
	if host <= policy || packed <= 0 || packed >= wire || wire >= host {
		t.Errorf("bytes at each stage: %v, %v, %v, %v", host, policy, packed, wire)
	}
	players := fmt.Sprintf("players{listener=%q}", r.relay.Addrs()[0])
	if busy[players] != 2 || len(busy) != len(idle) {
		t.Errorf("%v players, and %d series where an idle relay has %d", busy[players], len(busy), len(idle))
	}
	if problems := must(promlint.New(strings.NewReader(r.call("GET /metrics").body)).Lint()); len(problems) > 0 {
		t.Errorf("promlint: %v", problems)
	}

	r.relay.Player(1).Kick()
	r.awaitEnd(first)
	eventually(t, "one player is left", func() bool { return r.scrape()[players] == 1 })
	for series, n := range r.scrape() {
		if strings.Contains(series, "_total") && n < busy[series] {
			t.Errorf("%s fell from %v to %v when a player left", series, busy[series], n)
		}
	}
}

func TestStagesBehindENetsCompressorAreAbsent(t *testing.T) {
	samples := newRig(t, "listen: [{compression: range}]").scrape()
	for name, want := range map[string]bool{"from_host": true, "after_policy": true, "after_compression": false, "wire": false, "wire_at_most": true} {
		if _, present := samples[stage(name)]; present != want {
			t.Errorf("%s: present is %v", name, present)
		}
	}
}
