package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"snaprelay/internal/lab/sim"
)

// ErrUsage is wrapped by the errors that bad Options cause.
var ErrUsage = errors.New("bad benchmark option")

// Options is the command line of relay bench. Every field may be left empty.
type Options struct {
	Trace      string // a .phyt.gz file, or the built-in scene
	Link       string // clean (the default), home, tight or lossy
	Outage     time.Duration
	Props      string // full (the default), predicted or packed
	Everything bool
	TickedHost bool
	Contenders []string      // direct, engine and relay by default, or the relay alone if it has several settings to compare
	Rest       time.Duration // 3 s by default
	JSON       bool
	Plot       string // an SVG file to write

	// The relay's settings. It runs once for each combination.
	Configs    []string // files
	Games      []string
	Transports []string
	SendRates  []string
	Presets    []string // all stands for every one
	Rates      []string // otherwise the config's, and failing that one that suits the link
	Outputs    []string
	Tolerances []string
	Connect    bool
}

// Report is what Command prints as JSON.
type Report struct {
	Trace      string    `json:"trace"`
	Bodies     int       `json:"bodies"`
	Link       string    `json:"link"`
	Props      sim.Props `json:"props"`
	Everything bool      `json:"everything"`
	TickedHost bool      `json:"ticked_host"`
	Connect    bool      `json:"connect"`
	OutageMS   int64     `json:"outage_ms"`
	Rows       []Row     `json:"results"`
}

// Row is a result with its ratios to the first contender's. A ratio is zero if that one measured nothing.
type Row struct {
	Result
	WireRatio     float64 `json:"wire_ratio,omitempty"`
	PositionRatio float64 `json:"position_error_ratio,omitempty"`
	OwnAgeRatio   float64 `json:"own_age_p99_ratio,omitempty"`
}

// Command runs the contenders one after another on real sockets, and prints their results.
func Command(ctx context.Context, out io.Writer, o Options) error {
	cases, err := o.cases()
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUsage, err)
	}
	c := cases[0]
	report := Report{
		Trace: cmp.Or(o.Trace, "built-in scene"), Bodies: c.Trace.Bodies(), Link: c.Link.Name, Props: c.Props,
		Everything: c.Everything, TickedHost: c.TickedHost, Connect: o.Connect, OutageMS: o.Outage.Milliseconds(),
	}
	if !o.JSON {
		if _, err := fmt.Fprintf(out, "%s\n%s\n\n", report.heading(), duration(cases)); err != nil {
			return err
		}
	}
	var results []Result
	for _, c := range cases {
		result, err := Run(ctx, c)
		if err != nil {
			return fmt.Errorf("%s: %w", c.Contender, err)
		}
		results = append(results, result)
	}
	if o.JSON {
		report.Rows = withRatios(results)
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(report)
	} else {
		err = WriteTable(out, results)
	}
	if err != nil || o.Plot == "" {
		return err
	}
	return savePlot(o.Plot, report.heading(), results)
}

// checkPlot finds a bad name before the minutes that a comparison takes.
func checkPlot(file string) error {
	if file == "" {
		return nil
	}
	if !strings.EqualFold(filepath.Ext(file), ".svg") {
		return fmt.Errorf("--plot: %q does not end in .svg", file)
	}
	if _, err := os.Stat(filepath.Dir(file)); err != nil {
		return fmt.Errorf("--plot: %w", err)
	}
	return nil
}

func duration(cases []Case) string {
	each := min(cases[0].Trace.Duration(), defaultReplay) + cmp.Or(cases[0].Rest, defaultRest)
	return fmt.Sprintf("Each contender plays in real time, which takes about %v in all.", (each * time.Duration(len(cases))).Round(time.Second))
}

func (o Options) cases() ([]Case, error) {
	c := Case{
		Outage: o.Outage, Rest: o.Rest, Props: cmp.Or(sim.Props(o.Props), sim.FullProps),
		Everything: o.Everything, TickedHost: o.TickedHost, Seed: 1,
	}
	link := slices.IndexFunc(links, func(l Link) bool { return l.Name == cmp.Or(o.Link, Clean.Name) })
	switch {
	case link < 0:
		return nil, fmt.Errorf("link %q is not clean, home, tight or lossy", o.Link)
	case !slices.Contains([]sim.Props{sim.FullProps, sim.PredictedProps, sim.PackedProps}, c.Props):
		return nil, fmt.Errorf("props %q is not full, predicted or packed", o.Props)
	case o.Outage < 0 || o.Outage > longestOutage:
		return nil, fmt.Errorf("outage %v is not between 0 and %v", o.Outage, longestOutage)
	case o.Rest < 0:
		return nil, fmt.Errorf("rest %v is negative", o.Rest)
	}
	if err := checkPlot(o.Plot); err != nil {
		return nil, err
	}
	c.Link = links[link]
	chosen, err := o.lineup()
	if err != nil {
		return nil, err
	}
	if c.Trace, err = sim.TraceOrYard(o.Trace); err != nil {
		return nil, err
	}
	var cases []Case
	for _, c.Contender = range chosen {
		cases = append(cases, c)
	}
	return cases, nil
}

func (r Report) heading() string {
	heading := fmt.Sprintf("%s: %d bodies, %s props, %s link", filepath.Base(r.Trace), r.Bodies, r.Props, r.Link)
	if r.OutageMS > 0 {
		heading += fmt.Sprintf(", an outage of %d ms", r.OutageMS)
	}
	if r.Connect {
		heading += ", the player behind relay connect"
	}
	if r.Everything {
		heading += ", every object in every snapshot"
	}
	if r.TickedHost {
		heading += ", host serviced once a tick"
	}
	return heading
}
