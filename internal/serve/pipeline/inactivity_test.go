package pipeline_test

import (
	"strings"
	"testing"
	"time"

	"snaprelay/internal/serve/pipeline"
	"snaprelay/policy"
	"snaprelay/world"
)

func TestTheInactivityWarningNeedsRulesThatSkipRoundsForTooLong(t *testing.T) {
	for _, c := range []struct {
		name                   string
		ticksPerRound, divisor uint32 // at 30 ticks a second
		threshold              time.Duration
		warns                  bool
	}{
		{name: "a host at 6 Hz", ticksPerRound: 5},
		{name: "a host at 2 Hz", ticksPerRound: 15},
		{name: "a host at 1 Hz", ticksPerRound: 30},
		{name: "a threshold below the host's round", ticksPerRound: 3, threshold: 60 * time.Millisecond},
		{name: "a divisor within the threshold", ticksPerRound: 2, divisor: 4},
		{name: "a divisor beyond the threshold", ticksPerRound: 2, divisor: 4, threshold: 251 * time.Millisecond, warns: true},
		{name: "a divisor on a host at 2 Hz", ticksPerRound: 15, divisor: 2, warns: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			virtually(t, func(r *rig) {
				r.describe()
				every := policy.Rule{Treatment: world.DefaultTreatment()}
				every.Treatment.Divisor = c.divisor
				r.options.Policy.Rules, r.options.Policy.Inactivity = []policy.Rule{every}, c.threshold
				r.options.Frames = pipeline.FrameSettings(r.options.Game, r.options.Policy)
				r.join()
				r.send(r.host, spawn(1))
				for round := range uint32(10) {
					r.send(r.host, snapshot(1+round*c.ticksPerRound, 1, float32(round)))
					_, _ = r.after(time.Duration(c.ticksPerRound)*time.Second/30, r.client)
				}
				if log := r.log.String(); strings.Contains(log, "inactivity_threshold") != c.warns {
					r.Errorf("want a warning: %v; the log:\n%s", c.warns, log)
				}
			})
		})
	}
}
