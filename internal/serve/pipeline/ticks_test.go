package pipeline_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"snaprelay/policy"
	"snaprelay/world"
)

const roundTime = 50 * time.Millisecond

// watch returns where the client has each object, from now on.
func (s *stepped) watch(d dialect) map[uint32]float32 {
	places := map[uint32]float32{}
	s.see = func(m world.Message) { d.read(m, func(_, id uint32, x float32) { places[id] = x }) }
	return places
}

func TestTheClientFollowsWhateverTheTickDoes(t *testing.T) {
	const turn, stop, end = 20, 45, 110 // rounds
	moves := map[string]func(round int64) int64{
		"pause":           func(r int64) int64 { return min(r, turn) },
		"pause and go on": func(r int64) int64 { return r - min(max(r-turn, 0), 10) },
		"never runs":      func(int64) int64 { return 0 },
		"half speed":      func(r int64) int64 { return r / 2 },
	}
	for _, by := range []int64{-2, -5, -15, -25, -30_000, -1 << 29, 2, 50, 40_000, 1 << 29, 1 << 31} {
		moves[fmt.Sprint("jump by ", by)] = func(r int64) int64 { return r + by*min(r/turn, 1) }
	}
	for game, d := range map[string]dialect{
		"layout": layoutDialect("omission: true, splitting: true"), "whole": layoutDialect(""),
		"tessera": tesseraDialect(), "godot3": godot3Dialect(true, ""), "godot4": godot4Dialect(),
	} {
		for name, move := range moves {
			eachOutput(t, game+"/"+name, d.config, func(s *stepped) {
				places, caughtUp := s.watch(d), int64(turn+4)
				if back := move(turn-1) - move(turn); game == "tessera" && back > 0 && back < 20 {
					caughtUp += back // like its client, the relay waits for the newest tick to be passed
				}
				s.play(roundTime, d.greet(2)...)
				for round := range int64(end) {
					x := float32(min(round, stop)) / 10
					s.play(roundTime, d.round(uint32(move(round)-turn-1)*d.step, []float32{x, x})) // across the wrap
					for id := uint32(1); id <= 2; id++ {
						// Tessera's client takes no second key for a tick, so none is made for it.
						if game == "tessera" && id == 2 && move(round) == move(round-1) || round < caughtUp {
							continue
						}
						allowed := 0.002
						if round <= stop+1 && move(round+2) < move(round)+2 {
							allowed += 0.1 // a round under a repeated tick may pass for a part of the one before
						}
						if game == "tessera" && id == 2 && round <= stop+5 {
							allowed += 0.1 // it makes up a key that is skipped
						}
						if off := math.Abs(float64(places[id] - x)); off > allowed {
							s.t.Fatalf("in round %d object %d is %.3f m off", round, id, off)
						}
					}
				}
			})
		}
	}
}

func TestNothingFollowsARestartUnderATickFromBeforeIt(t *testing.T) {
	d := layoutDialect("omission: true, splitting: true")
	eachOutput(t, "layout", d.config, func(s *stepped) {
		for round := range uint32(5) {
			s.play(roundTime, d.round(1000+round, []float32{1, 2, 3}))
		}
		s.see = func(m world.Message) {
			d.read(m, func(tick, id uint32, _ float32) {
				if tick >= 1000 || id == 3 {
					s.t.Fatalf("object %d came under tick %d", id, tick)
				}
			})
		}
		for round := range uint32(60) {
			s.play(roundTime, d.round(round, []float32{4, 5}))
		}
	})
}

func TestTesserasMotionStaysSmoothAfterAShortRestart(t *testing.T) {
	d := tesseraDialect()
	s := newStepped(t, "frames", d.config)
	places := s.watch(d)
	for _, first := range []uint32{0, 5} {
		s.play(roundTime, d.greet(2)...)
		for round := first; round < 14; round++ {
			x := float32(round+first) / 10
			if s.play(roundTime, d.round(round*d.step, []float32{x, x})); math.Abs(float64(places[2]-x)) > 0.002 {
				t.Fatalf("in round %d from %d the object is at %v, want %v", round, first, places[2], x)
			}
		}
	}
}

func TestFramesDeliverAWholeSnapshotOnce(t *testing.T) {
	const rounds = 70
	for game, d := range map[string]dialect{"layout": layoutDialect("longest_silence: 300ms"), "godot3": godot3Dialect(false, "longest_silence: 300ms,")} {
		for _, preset := range policy.Presets() {
			for _, period := range []time.Duration{roundTime, 10 * roundTime} {
				t.Run(fmt.Sprint(game, "/", preset, "/", period), func(t *testing.T) {
					s, got, total := newStepped(t, "frames", d.config+"policy: {preset: "+preset+"}\n"), map[uint32]int{}, 0
					s.see = func(m world.Message) {
						d.read(m, func(tick, _ uint32, _ float32) { got[tick]++; total++ })
					}
					for round := range uint32(rounds) {
						if round == rounds-1 { // the last is lost, and so is its first repair
							until := s.now.Add(300 * time.Millisecond)
							s.down.lose = func() bool { return s.now.Before(until) }
						}
						s.play(period, d.round(round*uint32(period/roundTime), []float32{float32(round)}))
					}
					if s.play(5 * time.Second); total != len(got) || total < rounds*3/4 || got[(rounds-1)*uint32(period/roundTime)] != 1 {
						t.Errorf("the host sent %d snapshots, and the client got %d of them in %d messages", rounds, len(got), total)
					}
				})
			}
		}
	}
}
