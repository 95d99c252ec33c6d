package demo

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"snaprelay/internal/lab/bench"
)

// A player whose own state is ever about this old has fallen behind.
const (
	laggedMS  = 200
	stalledMS = 1000
)

// outcome is what the players saw.
type outcome struct {
	ideal bench.Result // directly, on a perfect link
	sides [len(sides)]bench.Result
}

func stalled(r bench.Result) bool {
	return r.Disconnected != "" || r.OwnArrived < r.OwnSent/2 || r.OwnAgeP99MS > stalledMS
}

func fate(r bench.Result) string {
	switch {
	case r.Disconnected != "":
		return "disconnected"
	case stalled(r):
		return "stalled"
	case r.OwnAgeP99MS > laggedMS:
		return "lagged"
	}
	return "kept up"
}

func ownAge(r bench.Result, ms float64) string {
	if r.OwnArrived == 0 {
		return "none arrived"
	}
	return fmt.Sprintf("%.0f", ms)
}

var rows = []struct {
	label string
	cell  func(bench.Result) string
}{
	{"player", func(r bench.Result) string { return r.Contender }},
	{"outcome", fate},
	{"wire, kB/s", func(r bench.Result) string {
		if stalled(r) {
			return fmt.Sprintf("%.1f, stalled", r.Wire/1000)
		}
		return fmt.Sprintf("%.1f", r.Wire/1000)
	}},
	{"shown error, mm", func(r bench.Result) string { return fmt.Sprintf("%.1f", r.PositionMM) }},
	{"shown error, degrees", func(r bench.Result) string { return fmt.Sprintf("%.2f", r.RotationDeg) }},
	{"own state age p50, ms", func(r bench.Result) string { return ownAge(r, r.OwnAgeP50MS) }},
	{"own state age p99, ms", func(r bench.Result) string { return ownAge(r, r.OwnAgeP99MS) }},
	{"own states arrived", func(r bench.Result) string { return fmt.Sprintf("%d of %d", r.OwnArrived, r.OwnSent) }},
	{"events arrived", func(r bench.Result) string { return fmt.Sprintf("%d of %d", r.Events-r.EventsLost, r.Events) }},
	{"bodies misplaced", func(r bench.Result) string { return fmt.Sprint(r.Astray) }},
}

// String returns a table, and says what it means.
func (o outcome) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "link\tperfect"+strings.Repeat("\tbad", len(sides)))
	for _, row := range rows {
		cells := []string{row.label, row.cell(o.ideal)}
		for _, r := range o.sides {
			cells = append(cells, row.cell(r))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // a Builder takes every write

	direct, relay, frames := o.sides[0], o.sides[1], o.sides[2]
	fmt.Fprintf(&text, "\nThe first column is a fourth player, for scale: the game needs %.0f kB/s as it is.\n", o.ideal.Wire/1000)
	fmt.Fprintf(&text, "The relay used %.0f%% of that, and %.0f%% with frames.\n", 100*relay.Wire/o.ideal.Wire, 100*frames.Wire/o.ideal.Wire)
	if stalled(direct) {
		fmt.Fprintf(&text, "The direct player stalled, so its %.0f kB/s is no saving: the rest never left the\n", direct.Wire/1000)
		text.WriteString("host in time. ENet makes a snapshot over 1372 bytes reliable and slows down when\n" +
			"the link fills, so snapshots queue, and events wait behind them.\n")
	}
	text.WriteString(`
Shown error is how far moving bodies are drawn from where they really are.
Own state age is how old a player's own state is when it arrives.
A body is misplaced if it is still in the wrong place once the world is at rest.
To watch the difference in a browser: relay demo --web
`)
	return text.String()
}
