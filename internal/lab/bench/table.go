package bench

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// gap stands for a figure that does not exist.
const gap = "-"

var tableLines = []struct {
	label string
	cell  func(Row) string
}{
	{"", func(r Row) string { return r.Contender }},
	{"relay transport", func(r Row) string { return cmp.Or(r.Transport, gap) }},
	{"relay output", func(r Row) string { return cmp.Or(r.Output, gap) }},
	{"relay preset", func(r Row) string { return cmp.Or(r.Preset, gap) }},
	{"relay rate, kB/s", func(r Row) string { return figure(r.Rate, "%g", float64(r.Rate)/1000) }},
	{"wire, kB/s", func(r Row) string { return fmt.Sprintf("%.1f", r.Wire/1000) + ratioNote(r.WireRatio) }},
	{"shown error, mm", func(r Row) string { return figure(r.Samples, "%.1f", r.PositionMM) + ratioNote(r.PositionRatio) }},
	{"shown error, degrees", func(r Row) string { return figure(r.Samples, "%.2f", r.RotationDeg) }},
	{"own state age p50, ms", func(r Row) string { return figure(r.OwnArrived, "%.1f", r.OwnAgeP50MS) }},
	{"own state age p99, ms", func(r Row) string { return figure(r.OwnArrived, "%.1f", r.OwnAgeP99MS) + ratioNote(r.OwnAgeRatio) }},
	{"queue time p99, ms", func(r Row) string { return figure(r.Batches, "%.1f", r.QueueP99MS) }},
	{"queue time max, ms", func(r Row) string { return figure(r.Batches, "%.1f", r.QueueMaxMS) }},
	{"fresh after outage, ms", freshCell},
	{"own states arrived", func(r Row) string { return fmt.Sprintf("%d of %d", r.OwnArrived, r.OwnSent) }},
	{"own states altered", func(r Row) string { return fmt.Sprint(r.OwnAltered) }},
	{"records not bit-identical", exactnessCell},
	{"events arrived", func(r Row) string { return fmt.Sprintf("%d of %d", r.Events-r.EventsLost, r.Events) }},
	{"events out of order", func(r Row) string { return fmt.Sprint(r.EventsOutOfOrder) }},
	{"bodies misplaced", func(r Row) string { return fmt.Sprint(r.Astray) }},
	{"misplaced means beyond", func(r Row) string { return fmt.Sprintf("%.4g mm, %.4g deg", r.AstrayMM, r.AstrayDeg) }},
	{"largest state message, bytes", func(r Row) string { return fmt.Sprint(r.LargestState) }},
}

// mostSideBySide is how many contenders fit across a terminal.
const mostSideBySide = 6

// WriteTable prints results side by side, with their ratios to the first one's in brackets.
// If there are too many for that, each gets one line of its main figures.
func WriteTable(out io.Writer, results []Result) error {
	var text strings.Builder
	if len(results) > mostSideBySide {
		writeList(&text, results)
	} else {
		writeSideBySide(&text, withRatios(results))
	}
	for _, row := range results {
		if row.Disconnected != "" {
			fmt.Fprintf(&text, "%s ended early: %s\n", row.Contender, row.Disconnected)
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	_, err := io.WriteString(table, text.String())
	return cmp.Or(err, table.Flush())
}

// writeSideBySide leaves out a line without any figure.
func writeSideBySide(text *strings.Builder, rows []Row) {
	for _, line := range tableLines {
		cells := []string{line.label}
		for _, row := range rows {
			cells = append(cells, line.cell(row))
		}
		if slices.ContainsFunc(cells[1:], func(cell string) bool { return cell != gap }) {
			text.WriteString(strings.Join(cells, "\t") + "\n")
		}
	}
}

// writeList puts the results of one rate together, as those are the ones to compare.
func writeList(text *strings.Builder, results []Result) {
	text.WriteString("\twire, kB/s\terror, mm\terror, degrees\town state age p99, ms\tevents lost\tmisplaced\n")
	byRate := func(a, b Result) int { return cmp.Compare(a.Rate, b.Rate) }
	for _, r := range slices.SortedStableFunc(slices.Values(results), byRate) {
		fmt.Fprintf(text, "%s\t%.1f\t%s\t%s\t%s\t%d\t%d\n", r.Contender, r.Wire/1000, figure(r.Samples, "%.1f", r.PositionMM),
			figure(r.Samples, "%.2f", r.RotationDeg), figure(r.OwnArrived, "%.1f", r.OwnAgeP99MS), r.EventsLost, r.Astray)
	}
}

func exactnessCell(r Row) string {
	if r.Exactness == nil {
		return gap
	}
	return fmt.Sprintf("%d of %d", r.Exactness.Altered, r.Exactness.Records)
}

func freshCell(r Row) string {
	switch {
	case r.Outage == nil:
		return gap
	case !r.Outage.Recovered:
		return "never"
	}
	return fmt.Sprintf("%.0f", r.Outage.FreshMS)
}

func withRatios(results []Result) []Row {
	rows := make([]Row, len(results))
	for i, r := range results {
		rows[i].Result = r
		if first := results[0]; i > 0 {
			rows[i] = Row{r, ratio(r.Wire, first.Wire), ratio(r.PositionMM, first.PositionMM), ratio(r.OwnAgeP99MS, first.OwnAgeP99MS)}
		}
	}
	return rows
}

func ratio(value, base float64) float64 {
	if base == 0 {
		return 0
	}
	return value / base
}

func ratioNote(ratio float64) string {
	switch {
	case ratio == 0:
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
		return gap
	}
	return fmt.Sprintf(format, value)
}
