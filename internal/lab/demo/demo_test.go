package demo

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/internal/lab/bench"
)

func TestDemoShowsProgressAndAFaultlessRelay(t *testing.T) {
	c := yardOnABadLink()
	c.Virtual = true
	for _, interactive := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			start := time.Now()
			if err := run(t.Context(), &out, interactive, c); err != nil {
				t.Fatal(err)
			}
			if took := time.Since(start); took > 12*time.Second {
				t.Errorf("it took %v", took)
			}
			for _, want := range []string{
				`3 s +direct .* mm \| relay .* mm \| frames .* mm`, `outcome +kept up +\w+ +kept up +kept up\n`,
				`events arrived .* 80 of 80 +80 of 80\n`, `bodies misplaced +0 +\d+ +0 +0\n`,
			} {
				if !regexp.MustCompile(want).MatchString(out.String()) {
					t.Errorf("%s is not in\n%s", want, &out)
				}
			}
			if strings.Contains(out.String(), "\r") != interactive {
				t.Errorf("interactive is %t, and the output is %q", interactive, &out)
			}
		})
	}
}

func TestDemoStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if err := Run(ctx, io.Discard, false); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error %v", err)
	}
}

func TestOutcomeNeverPassesAStallOffAsASaving(t *testing.T) {
	healthy := func(wire float64) bench.Result {
		return bench.Result{Wire: wire, OwnArrived: 98, OwnSent: 100, OwnAgeP99MS: 60}
	}
	for want, direct := range map[string]bench.Result{
		"kept up":      healthy(210_000),
		"lagged":       {Wire: 210_000, OwnArrived: 100, OwnSent: 100, OwnAgeP99MS: 400},
		"stalled":      {Wire: 15_000, OwnSent: 100},
		"disconnected": {Wire: 15_000, OwnArrived: 60, OwnSent: 100, Disconnected: "timed out"},
	} {
		text := outcome{healthy(200_000), [...]bench.Result{direct, healthy(40_000), healthy(10_000)}}.String()
		if !regexp.MustCompile(`outcome +kept up +`+want+` +kept up`).MatchString(text) || !strings.Contains(text, "20% of that, and 5% with frames") {
			t.Errorf("a direct player that %s gave\n%s", want, text)
		}
		if explained := strings.Contains(text, "15 kB/s is no saving"); explained != (direct.Wire == 15_000) {
			t.Errorf("a direct player that %s gave\n%s", want, text)
		}
	}
}
