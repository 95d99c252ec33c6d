package bench

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"math"
	"os"
	"slices"
	"strings"
	"unicode/utf8"
)

//go:embed plot.svg.tmpl
var plotSource string

var plotTemplate = template.Must(template.New("plot").Parse(plotSource))

// The layout, in pixels. The template has the same panel size.
const (
	panelWidth, panelHeight = 320, 280
	panelStep               = panelWidth + 64
	legendStep              = 22
	letterWidth             = 8
)

// The colours tell apart for colour-blind readers, on either background. Dashes separate lines that coincide.
var (
	colours = []string{"#009e73", "#e69f00", "#3d8fe0", "#d55e00", "#cc79a7", "#8c8c8c", "#56b4e9"}
	dashes  = []string{"none", "9 4", "2 4", "9 4 2 4", "4 4"}
)

type plot struct {
	Title         string
	Width, Height int
	Panels        []panel
	Legend        []line
}

type panel struct {
	Left   int
	Label  string
	XTicks []mark
	YTicks []mark
	Lines  []line
}

type line struct {
	Name, Colour, Dashes string
	Top                  int // in the legend
	Points               [][2]int
}

type mark struct {
	At    int
	Label string
}

// savePlot draws shown error against wire bandwidth, in position and in rotation, with a line for each series.
func savePlot(file, title string, results []Result) error {
	measured := slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Samples == 0 || r.Wire == 0 })
	if len(measured) == 0 {
		return errors.New("there is nothing to plot: no watched body moved")
	}
	p := plot{Title: title}
	var series [][]Result
	longestName := 0
	for _, r := range measured {
		name := strings.TrimPrefix(r.Series, Relay.Name+" ")
		i := slices.IndexFunc(p.Legend, func(l line) bool { return l.Name == name })
		if i < 0 {
			i, series, longestName = len(series), append(series, nil), max(longestName, utf8.RuneCountInString(name))
			p.Legend = append(p.Legend, line{Name: name, Colour: colours[i%len(colours)], Dashes: dashes[i%len(dashes)], Top: i * legendStep})
		}
		series[i] = append(series[i], r)
	}
	for _, s := range series {
		slices.SortStableFunc(s, func(a, b Result) int { return cmp.Compare(a.Wire, b.Wire) })
	}
	// A logarithmic axis has no zero, so errors are drawn no lower than the table's last digit.
	p.addPanel("Shown position error, mm", series, func(r Result) float64 { return max(r.PositionMM, 0.1) })
	p.addPanel("Shown rotation error, degrees", series, func(r Result) float64 { return max(r.RotationDeg, 0.01) })
	p.Width = 2*panelStep + 90 + longestName*letterWidth
	p.Height = max(panelHeight, len(series)*legendStep) + 124

	var svg bytes.Buffer
	if err := plotTemplate.Execute(&svg, p); err != nil {
		return err
	}
	if err := os.WriteFile(file, svg.Bytes(), 0o644); err != nil {
		return fmt.Errorf("cannot write the plot: %w", err)
	}
	return nil
}

func (p *plot) addPanel(label string, series [][]Result, shown func(Result) float64) {
	wire := func(r Result) float64 { return r.Wire / 1000 }
	all := slices.Concat(series...)
	x, y := newAxis(all, wire, 0, panelWidth), newAxis(all, shown, panelHeight, 0)
	lines := slices.Clone(p.Legend)
	for i, s := range series {
		for _, r := range s {
			lines[i].Points = append(lines[i].Points, [2]int{x.place(wire(r)), y.place(shown(r))})
		}
	}
	slices.Reverse(lines) // the first is drawn on top
	p.Panels = append(p.Panels, panel{Left: len(p.Panels) * panelStep, Label: label, XTicks: x.ticks(), YTicks: y.ticks(), Lines: lines})
}

// axis is a logarithmic scale from values to pixels.
type axis struct {
	low, high float64 // as powers of ten
	from, to  int
}

func newAxis(results []Result, value func(Result) float64, from, to int) axis {
	low, high := math.Inf(1), math.Inf(-1)
	for _, r := range results {
		low, high = min(low, math.Log10(value(r))), max(high, math.Log10(value(r)))
	}
	const leastSpan = 0.6 // always holds two ticks
	margin := max((high-low)/20, (leastSpan-(high-low))/2)
	return axis{low - margin, high + margin, from, to}
}

func (a axis) place(value float64) int {
	return a.from + int(math.Round((math.Log10(value)-a.low)/(a.high-a.low)*float64(a.to-a.from)))
}

// ticks returns round values, more of them to a decade when there are few decades.
func (a axis) ticks() (marks []mark) {
	steps := []float64{1, 1.5, 2, 3, 4, 5, 7}
	if decades := a.high - a.low; decades > 3.5 {
		steps = []float64{1}
	} else if decades > 1.2 {
		steps = []float64{1, 2, 5}
	}
	for power := math.Floor(a.low); power <= a.high; power++ {
		for _, step := range steps {
			if at := power + math.Log10(step); at >= a.low && at <= a.high {
				value := step * math.Pow(10, power)
				marks = append(marks, mark{a.place(value), fmt.Sprintf("%.6g", value)})
			}
		}
	}
	return marks
}
