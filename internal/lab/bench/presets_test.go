package bench

import (
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"snaprelay/conf"
	"snaprelay/policy"
	"snaprelay/world"
)

// shortReplay is long enough for steady means on a clean link.
const shortReplay = 4 * time.Second

func TestPresetsAreCrossedWithRatesAndListedByRate(t *testing.T) {
	lineup, err := Options{Presets: []string{"all"}, Rates: []string{"34kB/s", "16kB/s"}}.lineup()
	if err != nil || len(lineup) != 2*len(policy.Presets()) {
		t.Fatalf("error %v, contenders %v", err, lineup)
	}
	var results []Result
	for _, c := range lineup {
		l := c.Config.Listen[0]
		if c.series != "relay "+l.Policy.Preset {
			t.Errorf("%s has the preset %s and the series %q", c, l.Policy.Preset, c.series)
		}
		results = append(results, Result{Contender: c.Name, Rate: l.Shaping.Rate, Wire: 1500, PositionMM: 2, Samples: 1})
	}
	var out strings.Builder
	err = WriteTable(&out, results)
	const want = "relay fusion 16kB/s 1.5 2.0 0.00 - 0 0 relay smooth 34kB/s"
	if err != nil || !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
		t.Errorf("error %v; %q is not in\n%s", err, want, &out)
	}
}

func TestTheTesseraPresetMatchesTheEngine(t *testing.T) {
	for _, link := range []Link{Clean, Tight} {
		preset := Relay.With("tessera", func(cfg *conf.Config, l *conf.Listener) {
			cfg.Game.QuantizedBody, cfg.Game.PlainParts = true, true
			rule := policy.Rule{Treatment: world.DefaultTreatment()}
			rule.Treatment.Format = "quantized_body"
			l.Policy.Preset, l.Policy.Rules, l.Shaping.SnapshotRate = "tessera", []policy.Rule{rule}, link.Budget
		})
		preset.Unrated = true
		// Which datagrams are lost moves either's error by a sixth, so a lossy link is played several times.
		seeds := uint64(1)
		if link.Down.Loss > 0 {
			seeds = 8
		}
		var engine, relay Result
		add := func(sum *Result, r Result) {
			sum.Wire, sum.PositionMM, sum.RotationDeg = sum.Wire+r.Wire, sum.PositionMM+r.PositionMM, sum.RotationDeg+r.RotationDeg
		}
		for seed := range seeds {
			add(&engine, runVirtual(t, Case{Link: link, Contender: Engine, Replay: shortReplay, Seed: seed, Rest: tick}))
			relayed := runVirtual(t, Case{Link: link, Contender: preset, Replay: shortReplay, Seed: seed})
			checkFaultless(t, relayed)
			add(&relay, relayed)
		}
		for name, ratio := range map[string]float64{
			"wire": relay.Wire / engine.Wire, "position": relay.PositionMM / engine.PositionMM, "rotation": relay.RotationDeg / engine.RotationDeg,
		} {
			if !(math.Abs(ratio-1) <= 0.15) {
				t.Errorf("%s link: %s is %.2f times the engine's", link.Name, name, ratio)
			}
		}
	}
}

func TestEveryProfilePlaysAndEachSavingSaves(t *testing.T) {
	files, _ := filepath.Glob("../../../conf/profiles/*.yaml")
	lineup, err := Options{Configs: files}.lineup()
	if err != nil {
		t.Fatal(err)
	}
	wire := map[string]float64{}
	for i, c := range lineup {
		r := runVirtual(t, Case{Contender: c, Replay: 2 * time.Second, Rest: time.Second})
		checkFaultless(t, r)
		wire[strings.TrimSuffix(filepath.Base(files[i]), ".yaml")] = r.Wire
	}
	for _, order := range [][]string{{"all", "quantized", "exact", "baseline"}, {"steam", "rate", "baseline"}, {"sleep", "baseline"}} {
		for pair := range len(order) - 1 {
			if less, more := wire[order[pair]], wire[order[pair+1]]; less == 0 || less >= more {
				t.Errorf("%s takes %.0f B/s, and %s %.0f", order[pair], less, order[pair+1], more)
			}
		}
	}
}
