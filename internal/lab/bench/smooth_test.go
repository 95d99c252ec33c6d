package bench

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"snaprelay/conf"
	"snaprelay/internal/lab/sim"
)

var (
	sweptRates = flag.String("rates", "", "compare the presets at these `rates`, on whole traces, and on those in $TRACES too")
	sweptLink  = flag.String("link", Clean.Name, "the `link` for that")
)

// tie is how much more error than another preset's the default may show.
const tie = 1.10

func TestSmoothShowsTheLeastErrorAtEveryBudget(t *testing.T) {
	rates, replay, folder := []string{"4kB/s", "10kB/s", "24kB/s", "128kB/s"}, shortReplay, ""
	if *sweptRates != "" {
		rates, replay, folder = strings.Split(*sweptRates, ","), 0, os.Getenv("TRACES")
	} else if testing.Short() {
		rates = rates[1:2]
	}
	link := slices.IndexFunc(links, func(l Link) bool { return l.Name == *sweptLink })
	files, err := filepath.Glob(filepath.Join(cmp.Or(folder, "../../../testdata/traces"), "*.phyt.gz"))
	if err != nil || len(files) == 0 || link < 0 {
		t.Fatalf("error %v, traces %v, link %d", err, files, link)
	}
	for _, file := range files {
		trace, err := sim.LoadTrace(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, output := range []string{conf.Native, conf.Frames} {
			for _, rate := range rates {
				t.Run(strings.TrimSuffix(filepath.Base(file), ".phyt.gz")+" "+output+" "+strings.TrimSuffix(rate, "/s"), func(t *testing.T) {
					comparePresets(t, Case{Trace: trace, Link: links[link], Replay: replay, Rest: tick}, output, rate)
				})
			}
		}
	}
}

func comparePresets(t *testing.T, c Case, output, rate string) {
	lineup, err := Options{Presets: []string{allPresets}, Rates: []string{rate}, Outputs: []string{output}}.lineup()
	if err != nil {
		t.Fatal(err)
	}
	var results []Result
	for _, c.Contender = range lineup {
		results = append(results, meanOverLosses(t, c))
	}
	smooth, others := results[0], results[1:]
	if smooth.Preset != "smooth" || smooth.Samples == 0 {
		t.Fatalf("the first result is %+v", smooth)
	}
	position := slices.MinFunc(others, func(a, b Result) int { return cmp.Compare(a.PositionMM, b.PositionMM) })
	rotation := slices.MinFunc(others, func(a, b Result) int { return cmp.Compare(a.RotationDeg, b.RotationDeg) })
	report := t.Logf
	if smooth.PositionMM > tie*position.PositionMM || smooth.RotationDeg > tie*rotation.RotationDeg {
		report = t.Errorf
	}
	report("%.1f kB/s; %.1f mm, %.2f times %s's %.1f; %.2f°, %.2f times %s's %.2f", smooth.Wire/1000,
		smooth.PositionMM, smooth.PositionMM/position.PositionMM, position.Preset, position.PositionMM,
		smooth.RotationDeg, smooth.RotationDeg/rotation.RotationDeg, rotation.Preset, rotation.RotationDeg)
}

// meanOverLosses plays a lossy link several times, since which datagrams are lost moves the error by a sixth.
func meanOverLosses(t *testing.T, c Case) Result {
	mean, runs := runVirtual(t, c), 1.0
	for c.Link.Down.Loss > 0 && runs < 4 {
		c.Seed, runs = c.Seed+1, runs+1
		r := runVirtual(t, c)
		mean.PositionMM += (r.PositionMM - mean.PositionMM) / runs
		mean.RotationDeg += (r.RotationDeg - mean.RotationDeg) / runs
	}
	return mean
}
