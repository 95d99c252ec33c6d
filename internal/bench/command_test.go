package bench

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestBadOptionsAreUsageErrors(t *testing.T) {
	for want, o := range map[string]Options{
		`link "wifi"`:     {Link: "wifi"},
		`props "exact"`:   {Props: "exact"},
		`contender "tcp"`: {Contenders: []string{"relay", "tcp"}},
		"rate -1":         {Rate: -1},
		"rest -1s":        {Rest: -time.Second},
		"absent.phyt.gz":  {Trace: "absent.phyt.gz"},
		"absent.yaml":     {Config: "absent.yaml"},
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
		10_000: {Link: "tight", Config: config, Rate: 10_000},
		20_000: {Link: "tight", Config: config},
		34_000: {Link: "tight"},
		0:      {},
	} {
		o.Contenders = []string{"relay"}
		cases, err := o.cases()
		if err != nil {
			t.Fatal(err)
		}
		if cfg, err := cases[0].relayConfig(); err != nil || cfg.Listen[0].Shaping.Rate != want {
			t.Errorf("%+v gave %+v, error %v; want a rate of %d", o, cfg, err, want)
		}
	}
}

func TestTableShowsRatiosAndGaps(t *testing.T) {
	var out strings.Builder
	err := WriteTable(&out, []Result{
		{Contender: Direct, Wire: 200_000, PositionMM: 2, Samples: 1, Disconnected: "timed out"},
		{Contender: Relay, Wire: 40_000, PositionMM: 2.2, Samples: 1, OwnArrived: 1, OwnAgeP99MS: 41},
	})
	words := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"200.0 40.0 (1/5.0)", "2.0 2.2 (1.10x)", "p99, ms - 41.0", "direct ended early: timed out"} {
		if err != nil || !strings.Contains(words, want) {
			t.Errorf("error %v; %q is not in\n%s", err, want, &out)
		}
	}
}
