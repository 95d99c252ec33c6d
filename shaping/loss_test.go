package shaping

import (
	"testing"
	"time"
)

// shortfall returns the share of a game's demand that the budget would have held back.
func (f *flow) shortfall(d time.Duration) (share float64) {
	steps := int(d / sliceTime)
	for range steps {
		f.run(sliceTime)
		share += max(1-f.rate/f.demand, 0) / float64(steps)
	}
	return share
}

func TestRandomLossIsNotTakenForANarrowLink(t *testing.T) {
	const seeds = 40
	for _, demand := range []float64{10_000, 30_000, 150_000} {
		for _, longer := range []time.Duration{0, 20 * time.Millisecond, 50 * time.Millisecond} {
			var mean, worst float64
			for seed := range uint64(seeds) {
				f := newFlow(wan(0, 0), 0, seed)
				f.demand = demand
				f.run(time.Second)
				f.link.Link.Loss, f.link.Link.Delay = 0.1, f.link.Link.Delay+longer
				f.run(2 * time.Second)
				share := f.shortfall(6 * time.Second)
				mean, worst = mean+share/seeds, max(worst, share)
			}
			if mean > 0.04 || worst > 0.33 {
				t.Errorf("10%% loss on a route %v longer held back %.2f of %.0f B/s on average, and %.2f at worst", longer, mean, demand, worst)
			}
		}
	}
}
