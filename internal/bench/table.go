package bench

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

var tableLines = []struct {
	label string
	cell  func(Row) string
}{
	{"", func(r Row) string { return string(r.Contender) }},
	{"wire, kB/s", func(r Row) string { return fmt.Sprintf("%.1f", r.Wire/1000) + ratioNote(r, r.WireRatio) }},
	{"shown error, mm", func(r Row) string { return figure(r.Samples, "%.1f", r.PositionMM) + ratioNote(r, r.PositionRatio) }},
	{"shown error, degrees", func(r Row) string { return figure(r.Samples, "%.2f", r.RotationDeg) }},
	{"own age p50, ms", func(r Row) string { return figure(r.OwnArrived, "%.1f", r.OwnAgeP50MS) }},
	{"own age p99, ms", func(r Row) string { return figure(r.OwnArrived, "%.1f", r.OwnAgeP99MS) }},
	{"own records arrived", func(r Row) string { return fmt.Sprintf("%d of %d", r.OwnArrived, r.OwnSent) }},
	{"own records altered", func(r Row) string { return fmt.Sprint(r.OwnAltered) }},
	{"events arrived", func(r Row) string { return fmt.Sprintf("%d of %d", r.Events-r.EventsLost, r.Events) }},
	{"events out of order", func(r Row) string { return fmt.Sprint(r.EventsOutOfOrder) }},
	{"bodies astray", func(r Row) string { return fmt.Sprint(r.Astray) }},
	{"largest state, bytes", func(r Row) string { return fmt.Sprint(r.LargestState) }},
}

// WriteTable prints results side by side, with their ratios to direct's in brackets.
func WriteTable(out io.Writer, results []Result) error {
	var text strings.Builder
	rows := withRatios(results)
	for _, line := range tableLines {
		cells := []string{line.label}
		for _, row := range rows {
			cells = append(cells, line.cell(row))
		}
		text.WriteString(strings.Join(cells, "\t") + "\n")
	}
	for _, row := range rows {
		if row.Disconnected != "" {
			fmt.Fprintf(&text, "%s ended early: %s\n", row.Contender, row.Disconnected)
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	_, err := io.WriteString(table, text.String())
	return cmp.Or(err, table.Flush())
}

func withRatios(results []Result) []Row {
	var direct Result
	if i := slices.IndexFunc(results, func(r Result) bool { return r.Contender == Direct }); i >= 0 {
		direct = results[i]
	}
	rows := make([]Row, len(results))
	for i, r := range results {
		rows[i] = Row{r, ratio(r.Wire, direct.Wire), ratio(r.PositionMM, direct.PositionMM)}
	}
	return rows
}

func ratio(value, base float64) float64 {
	if base == 0 {
		return 0
	}
	return value / base
}

func ratioNote(r Row, ratio float64) string {
	switch {
	case r.Contender == Direct || ratio == 0:
		return ""
	case ratio < 0.01:
		return fmt.Sprintf(" (1/%.0f)", 1/ratio)
	case ratio < 0.5:
		return fmt.Sprintf(" (1/%.1f)", 1/ratio)
	}
	return fmt.Sprintf(" (%.2fx)", ratio)
}

// figure formats a value that was taken from some samples, or a dash if there were none.
func figure(samples int, format string, value float64) string {
	if samples == 0 {
		return "-"
	}
	return fmt.Sprintf(format, value)
}
