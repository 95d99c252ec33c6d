package records

import (
	"testing"
	"time"
)

func TestTimingTellsAPartFromAPauseAndAStragglerFromARestart(t *testing.T) {
	type message struct {
		at   int // ms
		tick uint64
		want Move
	}
	for name, c := range map[string]struct {
		Tick
		messages []message
	}{
		"parts, spread over the round": {Tick{}, []message{{1, 1, Stayed}, {40, 1, Stayed}, {50, 2, Advanced}}},
		"a pause":                      {Tick{}, []message{{50, 1, Stayed}, {100, 1, Paused}, {101, 1, Stayed}, {150, 1, Paused}, {200, 2, Advanced}, {240, 2, Stayed}}},
		"a contradiction":              {Tick{Contradicts: true}, []message{{0, 1, Paused}}},
		"stragglers":                   {Tick{}, []message{{30, 255, Late}, {50, 2, Advanced}, {900, 0, Late}, {901, 1, Late}, {910, 3, Advanced}}},
		"a restart":                    {Tick{}, []message{{50, 250, Late}, {100, 251, Late}, {150, 252, Rewound}, {200, 253, Advanced}}},
		"an ordered restart":           {Tick{Ordered: true}, []message{{0, 0, Late}, {50, 255, Rewound}, {100, 0, Advanced}}},
		"beyond a straggler's reach":   {Tick{Reach: 20}, []message{{0, 238, Late}, {0, 237, Rewound}}},
	} {
		var ticks Ticks
		start := time.Unix(0, 0)
		ticks.Begin(start, 1)
		for _, m := range c.messages {
			now := start.Add(time.Duration(m.at) * time.Millisecond)
			c.Value, c.Bits, c.Period = m.tick, 8, 50*time.Millisecond
			move, _ := ticks.Judge(now, c.Tick)
			if move != m.want {
				t.Errorf("%s: tick %d at %d ms is move %d, want %d", name, m.tick, m.at, move, m.want)
			}
			if move >= Advanced {
				ticks.Begin(now, m.tick)
			}
		}
	}
}
