package pipeline_test

import (
	"bytes"
	"math"
	"testing"
	"time"

	"snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// onlyFrames withholds nothing in these worlds, but the relay cannot know that.
const onlyFrames = "policy: {radius: 10000m}\n"

func smallGames() map[string]dialect {
	tessera := tesseraDialect()
	readParts := tessera.read
	tessera.read = func(m world.Message, see func(tick, id uint32, x float32)) {
		if m.Data[0] == tesserawire.TypeSnapshot {
			m.Data = append([]byte{tesserawire.TypePart}, m.Data[1:]...)
		}
		readParts(m, see)
	}
	return map[string]dialect{
		"layout": layoutDialect("omission: true, splitting: true"), "whole": layoutDialect(""),
		"tessera": tessera, "godot3": godot3Dialect(true, ""), "godot4": godot4Dialect(),
	}
}

// show is a host that moves some objects, and a client that may mind if a tick goes back.
type show struct {
	*bundled
	dialect
	rounds    uint32
	xs        []float32
	places    map[uint32]float32
	ticks     map[uint32]uint32
	cameWhole map[uint32]bool // the newest of those
	ordered   bool            // the client minds, where one came whole and the other did not
	wholes    int             // messages
}

func newShow(t *testing.T, d dialect, config string, compress bool) *show {
	s := &show{bundled: newBundled(t, config, compress), dialect: d, places: map[uint32]float32{}, ticks: map[uint32]uint32{}, cameWhole: map[uint32]bool{}}
	s.see = func(m world.Message) {
		whole := s.wasWhole(m)
		if whole {
			s.wholes++
		}
		d.read(m, func(tick, id uint32, x float32) {
			if s.ordered && tick < s.ticks[id] && whole != s.cameWhole[id] {
				t.Fatalf("at %v object %d has tick %d after %d", s.now, id, tick, s.ticks[id])
			}
			if tick >= s.ticks[id] {
				s.ticks[id], s.cameWhole[id] = tick, whole
			}
			s.places[id] = x
		})
	}
	s.play(4*roundTime, d.greet(40)...)
	return s
}

// run moves some objects for a while, in jerks or else evenly. It returns the wire bytes, and the share of rounds that came whole.
func (s *show) run(d time.Duration, objects int, jerky bool) (wire int, whole float64) {
	s.wire, s.wholes = 0, 0
	for s.xs = s.xs[:min(objects, len(s.xs))]; len(s.xs) < objects; {
		s.xs = append(s.xs, float32(len(s.xs)))
	}
	for range d / roundTime {
		for i := range s.xs {
			if jerky {
				s.xs[i] += float32(1+(int(s.rounds)+i)%3) / 4
			} else {
				s.xs[i] += 0.0123 * float32(i+1)
			}
		}
		s.rounds++
		m := s.round(s.rounds*s.step, s.xs)
		s.play(roundTime, m)
	}
	return s.wire, float64(s.wholes) / float64(d/roundTime)
}

func TestStateTakesTheCheaperWay(t *testing.T) {
	for game, d := range smallGames() {
		for name, w := range map[string]struct {
			objects int
			jerky   bool
		}{"few": {2, true}, "many": {20, false}} {
			t.Run(game+"/"+name, func(t *testing.T) {
				if testing.Short() && !w.jerky && game != "layout" {
					t.Skip("slow")
				}
				cost := func(config string) int {
					s := newShow(t, d, config, true)
					s.run(3*time.Second, w.objects, w.jerky)
					wire, _ := s.run(4*time.Second, w.objects, w.jerky)
					return wire
				}
				chosen, frames, lossless := cost(d.config), cost(d.config+onlyFrames), cost("")
				if chosen > min(frames, lossless*110/100) {
					t.Errorf("%d bytes, where frames take %d and no description %d", chosen, frames, lossless)
				}
			})
		}
	}
}

func TestFramesComeBackWhenTheGameGrowsAndGoWhenItShrinks(t *testing.T) {
	d := smallGames()["godot4"]
	s := newShow(t, d, d.config, true)
	s.ordered = true
	for _, phase := range []struct {
		objects int
		whole   bool
	}{{2, true}, {40, false}, {2, true}} {
		settling := 2 * time.Second
		if phase.whole {
			settling = 8 * time.Second
		}
		s.run(settling, phase.objects, phase.whole)
		if _, whole := s.run(2*time.Second, phase.objects, phase.whole); whole > 0.9 != phase.whole {
			t.Errorf("with %d objects, %.0f%% of the rounds came whole", phase.objects, 100*whole)
		}
	}
}

func TestNoChangeShowsOlderStateOnALinkThatReorders(t *testing.T) {
	for game, d := range smallGames() {
		t.Run(game, func(t *testing.T) {
			s := newShow(t, d, d.config, true)
			s.run(4*time.Second, 2, true)
			s.ordered, s.jitter, s.loss = true, 3*roundTime, 0.05
			var whole float64
			for range 3 {
				s.run(time.Second, 6, true) // growth starts a comparison
				_, share := s.run(3*time.Second, 2, true)
				whole += share / 3
			}
			if s.loss = 0; whole == 0 {
				t.Error("nothing went whole")
			}
			s.play(2 * time.Second)
			if off := math.Abs(float64(s.places[2] - s.xs[1])); off > 0.002 {
				t.Errorf("the object ends %.3f m off", off)
			}
		})
	}
}

func TestFramesTakeOverWhenTheRateCannotCarryWholeMessages(t *testing.T) {
	d := smallGames()["layout"]
	s := newShow(t, d, d.config+"shaping: {rate: 3kB/s}\n", true)
	if _, whole := s.run(8*time.Second, 2, true); whole < 0.5 {
		t.Fatalf("%.0f%% of the rounds came whole", 100*whole)
	}
	round := s.round
	s.round = func(tick uint32, xs []float32) world.Message {
		for i := range xs {
			xs[i] += s.dice.Float32()
		}
		return round(tick, xs)
	}
	s.run(time.Second, 80, true)
	if wire, whole := s.run(5*time.Second, 80, true); whole > 0 || wire > 5*3000*115/100 { // the acknowledgements are in it
		t.Errorf("%.0f%% of the rounds came whole, in %d bytes", 100*whole, wire)
	}
}

func TestWhatTheConfigWithholdsNeverGoesWhole(t *testing.T) {
	d := smallGames()["godot4"]
	for _, config := range []string{
		onlyFrames, "policy: {preset: bolt}\n", "policy: {rules: [{match: {kind: server}, divisor: 2}]}\n", "shaping: {snapshot_rate: 4kB/s}\n",
	} {
		s := newShow(t, d, d.config+config, true)
		if _, whole := s.run(5*time.Second, 2, true); whole > 0 || len(s.places) != 2 {
			t.Errorf("%s: %.0f%% of the rounds came whole, and %d objects", config, 100*whole, len(s.places))
		}
	}
}

func TestWithoutCompressionFramesPrevail(t *testing.T) {
	d := smallGames()["godot3"]
	chosen, _ := newShow(t, d, d.config, false).run(60*time.Second, 2, true)
	frames, _ := newShow(t, d, d.config+onlyFrames, false).run(60*time.Second, 2, true)
	if chosen > frames*106/100 {
		t.Errorf("%d bytes, where frames take %d", chosen, frames)
	}
}

func TestTheLastStateArrivesThoughItsWholeMessageIsLost(t *testing.T) {
	for game, d := range smallGames() {
		t.Run(game, func(t *testing.T) {
			s := newShow(t, d, d.config, true)
			s.run(5*time.Second, 2, true)
			if _, whole := s.run(time.Second, 2, true); whole < 0.9 {
				t.Fatalf("%.0f%% of the rounds came whole", 100*whole)
			}
			s.loss = 1
			s.run(2*roundTime, 2, true)
			s.loss = 0
			s.play(time.Second)
			if off := math.Abs(float64(s.places[2] - s.xs[1])); off > 0.002 {
				t.Errorf("the object ends %.3f m off", off)
			}
		})
	}
}

func TestAWholeMessageWaitsForSpawnsAndRespectsDespawns(t *testing.T) {
	d := smallGames()["godot4"]
	s := newShow(t, d, d.config, true)
	s.run(5*time.Second, 2, true)
	spawn, despawn := d.greet(41)[40], world.Message{Data: little.AppendUint32([]byte{5}, 1040)}
	exists, shown, see := false, 0, s.see
	s.see = func(m world.Message) {
		exists = bytes.Equal(m.Data, spawn.Data) || exists && !bytes.Equal(m.Data, despawn.Data)
		see(m)
		if _, ok := s.places[41]; ok && !exists {
			t.Fatalf("at %v a state came for an object that the client does not have", s.now)
		} else if ok {
			shown++
		}
		delete(s.places, 41)
	}
	round := s.round
	s.round = func(tick uint32, xs []float32) world.Message {
		m := round(tick, xs)
		little.PutUint32(m.Data[len(m.Data)-24:], 41)
		return m
	}
	s.loss = 1
	s.play(5*time.Millisecond, spawn)
	s.loss = 0
	s.run(time.Second, 2, true)
	s.play(5*time.Millisecond, despawn)
	if s.run(time.Second, 2, true); shown < 10 {
		t.Errorf("the object had %d states", shown)
	}
}
