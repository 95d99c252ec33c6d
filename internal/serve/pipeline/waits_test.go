package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"snaprelay/policy"
	"snaprelay/world"
)

// crowd plays objects that no strategy can predict. It returns, for each, its updates
// after the first seconds and the most rounds that it went without one.
func (s *stepped) crowd(d dialect, objects int) (updates, longest []int) {
	const resting, warm, rounds = 5, 40, 140
	round, random := 0, rand.New(rand.NewPCG(1, 2))
	xs, shown, last := make([]float32, objects), make([]uint32, objects+1), make([]int, objects+1)
	updates, longest = make([]int, objects+1), make([]int, objects+1)
	s.see = func(m world.Message) {
		d.read(m, func(tick, id uint32, _ float32) {
			if tick != shown[id] && round > last[id] {
				if shown[id], last[id] = tick, round; round >= warm {
					updates[id]++
				}
			}
		})
	}
	s.play(roundTime, d.greet(objects)...)
	for tick := range uint32(20) { // at rest, until the first states have all arrived
		s.play(10*roundTime, d.round((tick*10-200-resting)*d.step, xs))
	}
	for tick := range uint32(resting) {
		s.play(roundTime, d.round((tick-resting)*d.step, xs))
	}
	for ; round < rounds; round++ {
		for i := range xs {
			xs[i] = 1 + 500*random.Float32()
		}
		s.play(roundTime+time.Duration(random.IntN(5)-2)*time.Millisecond, d.round(uint32(round)*d.step, xs))
		for id := 1; id <= objects && round >= warm; id++ {
			longest[id] = max(longest[id], round-last[id]+1)
		}
	}
	return updates, longest
}

// tightRate is a rate at which about so many of a crowd's objects go in each round.
func tightRate(output string, objects, nativeBytes int) string {
	if output == "frames" {
		nativeBytes = 14
	}
	return fmt.Sprintf("shaping: {rate: %dB/s}\n", 20*(150+objects*nativeBytes))
}

func eachPreset(t *testing.T, story func(t *testing.T, preset, output string)) {
	for _, preset := range policy.Presets() {
		if testing.Short() && preset != "smooth" {
			continue
		}
		for _, output := range []string{"native", "frames"} {
			t.Run(preset+"/"+output, func(t *testing.T) { story(t, preset, output) })
		}
	}
}

func TestMaxWaitIsFirmWhereTheBudgetAllows(t *testing.T) {
	const objects, bounded, wait = 240, 120, 10
	for game, c := range map[string]struct {
		dialect
		bytes int
	}{
		"layout": {layoutDialect("omission: true, splitting: true"), 16}, "godot3": {godot3Dialect(true, "longest_silence: 300ms,"), 32},
		"one packet a round": {layoutDialect("omission: true"), 16}, "godot4": {godot4Dialect(), 24},
	} {
		t.Run(game, func(t *testing.T) {
			eachPreset(t, func(t *testing.T, preset, output string) {
				if game == "one packet a round" && output == "frames" {
					return // such a client cannot take them
				}
				rules := fmt.Sprintf("policy: {preset: %s, rules: [{match: {ids: 1-%d}, priority: 0.01, max_wait: %v}]}\n", preset, bounded, wait*roundTime)
				updates, longest := newStepped(t, output, c.config+rules+tightRate(output, 30, c.bytes)).crowd(c.dialect, objects)
				worst, others := 0, 0
				for id := 1; id <= bounded; id++ {
					worst, others = max(worst, longest[id]), others+updates[bounded+id]
				}
				if t.Logf("%d rounds; %d other updates", worst, others); worst > wait || worst < wait/2 || others == 0 {
					t.Errorf("the longest wait was %d rounds, want at most %d on a full link", worst, wait)
				}
			})
		})
	}
}

func TestAPriorityCountsWhenEveryObjectIsOverdue(t *testing.T) {
	const objects, favourite = 300, 7
	for cause, c := range map[string]struct{ game, rule string }{"silence": {"longest_silence: 300ms,", "priority: 1"}, "max_wait": {"", "max_wait: 200ms"}} {
		t.Run(cause, func(t *testing.T) {
			eachPreset(t, func(t *testing.T, preset, output string) {
				d := godot3Dialect(true, c.game)
				rules := fmt.Sprintf("policy: {preset: %s, rules: [{match: {ids: %d}, priority: 50}, {match: {ids: 1-999}, %s}]}\n", preset, favourite, c.rule)
				updates, longest := newStepped(t, output, d.config+rules+tightRate(output, 26, 32)).crowd(d, objects)
				if t.Logf("%d against %d", updates[favourite], updates[favourite+1]); updates[favourite] < max(70, 3*updates[favourite+1]) {
					t.Errorf("in 100 rounds it had %d updates, and its neighbour %d", updates[favourite], updates[favourite+1])
				}
				for id, rounds := range longest {
					if rounds > 30 {
						t.Fatalf("object %d waited %d rounds", id, rounds)
					}
				}
			})
		})
	}
}
