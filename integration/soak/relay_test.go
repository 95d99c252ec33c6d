package soak

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"snaprelay/conf"
	"snaprelay/integration/internal/program"
)

func TestMain(m *testing.M) { program.Main(m, 1) }

// route is a listener of the relay.
type route struct {
	transport, output string
	address           netip.AddrPort
}

func (r route) String() string { return r.output + " over " + r.transport }

// relay is the program under test, in a process of its own.
type relay struct {
	t      *testing.T
	routes []route
	admin  string

	*program.Process
}

func launch(t *testing.T, host netip.AddrPort) *relay {
	r := &relay{t: t}
	config := fmt.Sprintf("game: tessera\nupstream: {address: '%v', separate_addresses: true}\nadmin: {address: '127.0.0.1:0'}\nlisten:\n", host)
	for _, transport := range []string{conf.ENet, conf.WebRTC, conf.Steam} {
		for _, output := range []string{conf.Native, conf.Frames} {
			config += fmt.Sprintf("  - {transport: %s, output: %s, address: '127.0.0.1:0'}\n", transport, output)
		}
	}
	r.Process, _ = program.Relay(t, program.Go(t, "cmd/relay"), config)
	var admin entry
	r.Read("metrics", &admin)
	r.admin = "http://" + admin.Address
	if !eventually(func() bool { return len(r.Lines(`"listening"`)) == 6 }) {
		t.Fatal("the relay did not start")
	}
	for _, e := range r.entries(`"listening"`) {
		r.routes = append(r.routes, route{e.Transport, e.Output, netip.MustParseAddrPort(e.Address)})
	}
	return r
}

// entry is a line of the relay's log.
type entry struct{ Level, Message, Transport, Output, Address string }

// entries fails the test at an error, or at a line that is not JSON, such as a panic's.
func (r *relay) entries(phrases ...string) (entries []entry) {
	for _, line := range r.Lines(phrases...) {
		var e entry
		if err := json.Unmarshal([]byte(line), &e); err != nil || e.Level == "error" {
			r.t.Errorf("the relay wrote %s", line)
		}
		entries = append(entries, e)
	}
	return entries
}

func (r *relay) get(path string) string {
	response, err := http.Get(r.admin + path)
	must(r.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	must(r.t, err)
	return string(body)
}

// figures holds the relay's metrics, each summed over its labels.
type figures map[string]float64

// saveHeap keeps a profile for go tool pprof, if the test runs with -artifacts.
func (r *relay) saveHeap(name string) {
	must(r.t, os.WriteFile(filepath.Join(r.t.ArtifactDir(), name), []byte(r.get("/debug/pprof/heap?gc=1")), 0o600))
}

func (r *relay) measure() figures {
	// What a pool holds survives one collection.
	r.get("/debug/pprof/heap?gc=1")
	_, heap, _ := strings.Cut(r.get("/debug/pprof/heap?gc=1&debug=1"), "# HeapAlloc = ")
	f := figures{}
	for line := range strings.Lines(r.get("/metrics")) {
		if value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' ')+1:]), 64); err == nil {
			f[line[:strings.IndexAny(line, "{ ")]] += value
		}
	}
	// These two metrics include the scrape's own workers and buffers, which vary.
	var goroutines, live float64
	_, err := fmt.Sscanf(r.get("/debug/pprof/goroutine?debug=1"), "goroutine profile: total %g", &goroutines)
	must(r.t, err)
	_, err = fmt.Sscan(heap, &live)
	must(r.t, err)
	f["go_goroutines"], f["go_memstats_heap_alloc_bytes"] = goroutines, live
	return f
}
