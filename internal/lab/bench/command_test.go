package bench

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestBadOptionsAreUsageErrors(t *testing.T) {
	for want, o := range map[string]Options{
		`link "wifi"`:             {Link: "wifi"},
		`props "exact"`:           {Props: "exact"},
		`contender "tcp"`:         {Contenders: []string{"relay", "tcp"}},
		`--rate: "-1"`:            {Rates: []string{"-1"}},
		`--transport: "tcp"`:      {Transports: []string{"enet", "tcp"}},
		"needs --transport steam": {SendRates: []string{"32KiB/s"}},
		`--output: "zip"`:         {Outputs: []string{"zip"}},
		`--tolerance: "1mm"`:      {Tolerances: []string{"1mm"}},
		`"2" needs a unit`:        {Tolerances: []string{"1mm/2"}},
		`--preset: "source"`:      {Presets: []string{"all", "source"}},
		"does not end in .svg":    {Plot: "plot.png"},
		"--plot: stat absent":     {Plot: "absent/plot.svg"},
		"outage 5s":               {Outage: 5 * time.Second},
		"rest -1s":                {Rest: -time.Second},
		"absent.phyt.gz":          {Trace: "absent.phyt.gz"},
		"absent.yaml":             {Configs: []string{"absent.yaml"}},
	} {
		if err := Command(t.Context(), io.Discard, o); !errors.Is(err, ErrUsage) || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want a usage error with %q", err, want)
		}
	}
}

func TestRateComesFromTheOptionThenTheConfigThenTheLink(t *testing.T) {
	config := filepath.Join(t.TempDir(), "relay.yaml")
	if err := os.WriteFile(config, []byte("shaping: {rate: 20kB/s}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, o := range map[int]Options{
		10_000: {Link: "tight", Configs: []string{config}, Rates: []string{"10kB/s"}},
		20_000: {Link: "tight", Configs: []string{config}},
		34_000: {Link: "tight"},
		0:      {Link: "tight", Configs: []string{config}, Rates: []string{"none"}},
	} {
		o.Contenders = []string{"relay"}
		cases, err := o.cases()
		if err != nil {
			t.Fatal(err)
		}
		if got := cases[0].Contender.configOn(cases[0].Link).Listen[0].Shaping.Rate; got != want {
			t.Errorf("%+v gave a rate of %d, want %d", o, got, want)
		}
	}
}

func TestEachCombinationOfSettingsIsAContender(t *testing.T) {
	lineup, err := Options{Games: []string{"none"}, Transports: []string{"enet", "steam"}, Rates: []string{"34kB/s", "none"}}.lineup()
	var got []string
	for _, c := range lineup {
		got = append(got, fmt.Sprintf("%s: %s %s %d", c, c.Config.Game.Name, c.Config.Listen[0].Transport, c.rateOn(Home)))
	}
	want := []string{
		"relay enet 34kB/s: none enet 34000", "relay enet no-rate: none enet 0",
		"relay steam 34kB/s: none steam 34000", "relay steam no-rate: none steam 0",
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("error %v, contenders %q", err, got)
	}
}

func TestTableShowsRatiosAndGaps(t *testing.T) {
	var out strings.Builder
	err := WriteTable(&out, []Result{
		{Contender: "direct", Wire: 200_000, PositionMM: 2, Samples: 1, Disconnected: "timed out"},
		{Contender: "relay", Wire: 40_000, PositionMM: 2.2, Samples: 1, OwnArrived: 1, OwnAgeP99MS: 41},
	})
	words := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"200.0 40.0 (1/5.0)", "2.0 2.2 (1.10x)", "p99, ms - 41.0", "direct ended early: timed out"} {
		if err != nil || !strings.Contains(words, want) {
			t.Errorf("error %v; %q is not in\n%s", err, want, &out)
		}
	}
}
