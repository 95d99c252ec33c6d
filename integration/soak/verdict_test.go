package soak

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A resource is something that the relay must give back, to within its slack above the baseline.
type resource struct {
	name, metric string
	slack        float64
}

func (r resource) kept(baseline, now figures) bool {
	return now[r.metric] > baseline[r.metric]+r.slack
}

var counts = []resource{
	{"players", "snaprelay_players", 0},
	{"goroutines", "go_goroutines", 0},
	{"sockets and other descriptors", "process_open_fds", 0},
	{"libenet's C allocations", "snaprelay_enet_allocations", 0},
}

var memory = []resource{
	// Maps and the runtime's own lists keep the size of the busiest moment.
	{"live Go heap, bytes", "go_memstats_heap_alloc_bytes", 1 << 20},
	// Neither Go nor malloc returns free pages at once, so this one is only shown.
	{"resident memory, bytes", "process_resident_memory_bytes", math.Inf(1)},
}

var resources = slices.Concat(counts, memory)

// awaitRest returns the figures once the awaited resources are back, or as they stand when patience ends.
func (s *soak) awaitRest(baseline figures, awaited []resource) (now figures) {
	eventually(func() bool {
		time.Sleep(200 * time.Millisecond)
		now = s.relay.measure()
		return !slices.ContainsFunc(awaited, func(r resource) bool { return r.kept(baseline, now) })
	})
	return now
}

func (s *soak) judge(joins int, baseline, end figures) {
	for _, r := range resources {
		if _, measured := end[r.metric]; !measured || r.kept(baseline, end) {
			s.t.Errorf("%s (%s): %.0f at the end, and %.0f at the start", r.name, r.metric, end[r.metric], baseline[r.metric])
		}
	}
	if end["go_goroutines"] > baseline["go_goroutines"] {
		s.t.Log(s.relay.get("/debug/pprof/goroutine?debug=1"))
	}
	if retries := int(s.retries.Load()); retries > 2+joins/100 {
		s.t.Errorf("%d of %d joins had to be tried again while the host was up", retries, joins)
	}
	// A full socket buffer may lose some, and the last datagrams of players who have left add some.
	if counted := end["snaprelay_junk_total"]; counted < 0.9*float64(s.junk.Load()) {
		s.t.Errorf("%.0f of %d junk datagrams were counted", counted, s.junk.Load())
	}
}

func (s *soak) report(took time.Duration, baseline, busy, end figures) {
	var text strings.Builder
	fmt.Fprintf(&text, "in %v: %d joins and leaves, %d of them silent and %d tried again; %d stalled players; 1 restart of the host\n",
		took.Round(time.Second), s.joins.Load(), s.silent.Load(), s.retries.Load(), s.stalls.Load())
	fmt.Fprintf(&text, "%d events arrived, and %d players had one lost or out of order\n", s.events.Load(), s.faults.Load())
	fmt.Fprintf(&text, "%d junk datagrams were sent, and %.0f counted\n\n", s.junk.Load(), end["snaprelay_junk_total"])
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = fmt.Fprintln(table, "\tbaseline\tunder load\tat the end\t")
	for _, r := range resources {
		_, _ = fmt.Fprintf(table, "%s\t%.0f\t%.0f\t%.0f\t\n", r.name, baseline[r.metric], busy[r.metric], end[r.metric])
	}
	must(s.t, table.Flush())

	text.WriteString("\nthe relay's log:\n")
	lines := map[string]int{}
	for _, e := range s.relay.entries() {
		lines[e.Level+": "+e.Message]++
	}
	for _, message := range slices.Sorted(maps.Keys(lines)) {
		fmt.Fprintf(&text, "%7d  %s\n", lines[message], message)
	}
	s.t.Log(text.String())
}
