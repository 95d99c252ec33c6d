package arena

import (
	"testing"

	"snaprelay/conf"
	"snaprelay/internal/lab/bench"
)

const (
	testSeconds  = 5
	benchSeconds = 8
	mostLater    = 35  // ms beyond direct, with frames
	oldestAtHome = 150 // ms
)

// ExpectSaving drafts a config and plays it through frames. They must be so many times smaller than direct.
// A busy machine slows the host, and then direct is taken to be fullPace bytes a second, which the game sends otherwise.
func ExpectSaving(t *testing.T, game Game, times, fullPace float64) {
	t.Helper()
	direct, frames := Contest{Config: Draft(t, game), Output: conf.Frames, Link: bench.Clean, Seconds: testSeconds}.Play(t, game)
	t.Logf("%.1f times fewer bytes\ndirect: %+v\nframes: %+v", direct.Wire/frames.Wire, direct, frames)
	if max(direct.Wire, fullPace) < times*frames.Wire {
		t.Errorf("want %v times fewer bytes", times)
	}
}

// MeasureSaving reports what frames save under the unedited draft. Unless times is 0, it holds them to that, and to their age.
func MeasureSaving(b *testing.B, game Game, draft string, times float64) {
	direct, frames := Contest{Config: draft, Output: conf.Frames, Link: bench.Clean, Seconds: benchSeconds}.Play(b, game)
	b.ReportMetric(direct.Wire/frames.Wire, "times-fewer")
	report(b, direct, frames, conf.Frames)
	if times > 0 && (direct.Wire < times*frames.Wire || frames.Age > direct.Age+mostLater) {
		b.Errorf("want %v times fewer bytes, at most %d ms later\ndirect: %+v\nframes: %+v", times, mostLater, direct, frames)
	}
}

// MeasureHomeLink reports what a stock client sees on the home link, under the draft with its opt-ins.
func MeasureHomeLink(b *testing.B, game Game, draft string, seed uint64) {
	direct, native := Contest{Config: WithOptIns(b, draft), Output: conf.Native, Link: bench.Home, Seconds: benchSeconds, Seed: seed}.Play(b, game)
	report(b, direct, native, conf.Native)
	if native.Age >= oldestAtHome {
		b.Errorf("want state under %d ms old\ndirect: %+v\nnative: %+v", oldestAtHome, direct, native)
	}
	if direct.InputAge > 0 && (native.InputAge == 0 || native.InputAge > 2*direct.InputAge) {
		b.Errorf("want the other player's input at most twice as old as directly\ndirect: %+v\nnative: %+v", direct, native)
	}
}

func report(b *testing.B, direct, relayed Side, output string) {
	b.ReportMetric(0, "ns/op")
	for route, side := range map[string]Side{Direct: direct, output: relayed} {
		b.ReportMetric(side.Wire/1000, route+"-kB/s")
		b.ReportMetric(side.Age, route+"-age-ms")
		if side.InputAge > 0 {
			b.ReportMetric(side.InputAge, route+"-input-age-ms")
		}
	}
}
