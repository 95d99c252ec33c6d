package policy

import (
	"slices"
	"testing"
	"time"

	"snaprelay/frame"
	"snaprelay/world"
)

func preset(name string, rules ...Rule) Settings {
	s := Defaults()
	s.Preset, s.Rules = name, rules
	return s
}

func everyObject(change func(*world.Treatment)) Rule {
	rule := Rule{Treatment: world.DefaultTreatment()}
	change(&rule.Treatment)
	return rule
}

func priority(id uint64, p float32) Rule {
	return ruleFor(id, func(t *world.Treatment) { t.Priority = p })
}

// moving plays rounds in which some objects all move, and returns the rounds, from 1, in which each was sent.
func (s *scene) moving(rounds, limit int, keys ...world.Key) map[world.Key][]int {
	sent := map[world.Key][]int{}
	for round := 1; round <= rounds; round++ {
		moves := places{}
		for _, key := range keys {
			moves[key] = float32(s.tick) + float32(key)/8
		}
		for _, key := range s.round(limit, moves) {
			sent[key] = append(sent[key], round)
		}
	}
	return sent
}

// resting plays rounds in which nothing moves, and returns those in which an object was sent.
func (s *scene) resting(rounds int, key world.Key) (sent []int) {
	for round := 1; round <= rounds; round++ {
		if slices.Contains(s.round(9, nil), key) {
			sent = append(sent, round)
		}
	}
	return sent
}

func want[T comparable](t *testing.T, what string, got []T, expected ...T) {
	t.Helper()
	if !slices.Equal(got, expected) {
		t.Errorf("%s: got %v, want %v", what, got, expected)
	}
}

func TestTesseraOrdersByTierThenAgeThenID(t *testing.T) {
	s := newScene(preset("tessera", priority(4, 2)))
	sent := s.moving(6, 2, 1, 2, 3, 4)
	want(t, "the high tier", sent[4], 1, 2, 3, 4, 5, 6)
	want(t, "the lowest id", sent[1], 1, 4)
	want(t, "the highest id", sent[3], 3, 6)

	s = newScene(preset("tessera", priority(4, 2)))
	want(t, "a low tier beside a busy high one", s.moving(100, 1, 1, 4)[1])
}

func TestTesseraSendsAChangeThreeTimesAndRefreshesAfterFortyRounds(t *testing.T) {
	s := newScene(preset("tessera", everyObject(func(t *world.Treatment) { t.Dormant = false })))
	s.moving(5, 9, 1)
	want(t, "after the last change", s.resting(90, 1), 1, 2, 42, 82)
}

func TestTesseraCountsADormantSendAsAllThree(t *testing.T) {
	s := newScene(preset("tessera"))
	s.moving(5, 9, 1)
	want(t, "after the last change", s.resting(39, 1), 1)
	if last := s.log[1][len(s.log[1])-1]; !last.Reliable || !last.Final {
		t.Errorf("the dormant send is %+v", last)
	}
}

func TestTesseraHasNoMarginAndForcesASendOnReturn(t *testing.T) {
	settings := preset("tessera")
	settings.Radius = 10
	s := newScene(settings)
	s.round(9, places{0: 0, 1: 9})
	s.table.Anchor = s.table.Find(0)
	s.resting(5, 1)
	want(t, "just outside", s.round(9, places{0: -1.1}), 0)
	want(t, "back inside", s.round(9, places{0: 0}), 1, 0)
}

func TestUnrealsTable(t *testing.T) {
	for _, c := range []struct{ distance, ahead, want float32 }{
		{25, -25, 0.2}, {20, -20, 0.4}, {5.1, -1, 0.4}, {5, -5, 1},
		{50, 50, 2}, {79, 56, 2}, {79, 55, 0.4}, {80, 80, 0.4}, {31, 1, 1}, {32, 1, 0.4}, {0, 0, 1},
	} {
		if got := FacingTable.weight(c.distance, c.ahead); got != c.want {
			t.Errorf("%v m away and %v ahead weighs %v, want %v", c.distance, c.ahead, got, c.want)
		}
	}
}

// watching returns a scene whose player stands at the origin and looks along x.
func watching(settings Settings, first places) *scene {
	s := newScene(settings)
	s.round(9, first)
	s.table.Anchor, _ = s.table.Add(99, world.Traits{})
	s.table.Place(s.table.Anchor, world.Pose{Rotation: world.Identity.Turn(world.Vec3{0, 3.14159 / 2, 0})})
	return s
}

func TestUnrealSendsWhatIsAheadAt50mTenTimesAsOftenAsWhatIsBehindAt25m(t *testing.T) {
	settings := preset("unreal")
	settings.Stages.Frequency = none
	for _, fromInput := range []bool{false, true} {
		s := watching(settings, places{1: -25, 2: 50})
		if fromInput { // the input outranks the anchor's rotation
			s.table.Anchor.State.Rotation, s.table.Facing = world.Identity, world.Vec3{1, 0, 0}
		}
		behind := 0
		for i := range 100 {
			if slices.Contains(s.round(1, places{1: -25 - float32(i+1)/1000, 2: 50 + float32(i+1)/1000}), 1) {
				behind++
			}
		}
		// 0.2 × 10 rounds equals 2 × 1 round, and the tie goes to the one that has waited longer.
		if behind < 9 || behind > 10 {
			t.Errorf("from input %v: what is behind was sent in %d of 100 rounds", fromInput, behind)
		}
	}
}

func TestUnrealWeighsPriorityByTimeAndGivesANewObjectOneSecond(t *testing.T) {
	settings := preset("unreal", priority(1, 3))
	settings.Stages.Frequency = none
	s := newScene(settings)
	sent := s.moving(42, 1, 1, 2)
	// The new one is worth 1 s at once. From then on it needs three rounds to match a priority of 3.
	if sent[2][0] != 2 || len(sent[2]) < 11 || len(sent[2]) > 14 {
		t.Errorf("the lower priority was sent in rounds %v", sent[2])
	}
}

func TestUnrealsFrequencyIsACeilingThatAPendingObjectBypasses(t *testing.T) {
	s := newScene(preset("unreal", everyObject(func(t *world.Treatment) { t.Frequency = 4 })))
	// The wait is 250 ms and up to a round of jitter, which makes it six rounds.
	if sent := len(s.moving(600, 9, 1)[1]); sent < 99 || sent > 102 {
		t.Errorf("%d updates in 30 s at 4 Hz", sent)
	}
	s.moving(6, 0, 1)
	want(t, "once there is room", s.moving(1, 9, 1)[1], 1)
}

func TestUnrealsAdaptiveFrequencySlowsAnIdleObject(t *testing.T) {
	var waits []int
	s := newScene(preset("unreal", everyObject(func(t *world.Treatment) { t.MinFrequency, t.Dormant = 2, true })))
	s.moving(20, 9, 1)
	for range 30 {
		s.resting(20*30, 1)
		for s.now.Sub(s.start)-s.entries.For(s.table.Find(1)).sentAt < 7*time.Second {
			s.round(9, nil)
		}
		waits = append(waits, s.moving(40, 9, 1)[1][0]-1)
	}
	if slices.Max(waits) > 10 || slices.Max(waits) < 7 {
		t.Errorf("after 7 s idle the first update waited %v rounds, want up to 10", waits)
	}
	// 0.7 of the last gap, with jitter and in whole rounds, settles at four or five rounds.
	if sent := len(s.moving(100, 9, 1)[1]); sent < 20 {
		t.Errorf("only %d updates in 100 rounds once it kept changing", sent)
	}
}

func TestUnrealKeepsAnObjectRelevantForFiveSeconds(t *testing.T) {
	settings := preset("unreal")
	settings.Radius, settings.Stages.Frequency = 10, none
	s := watching(settings, places{1: 5})
	s.round(9, places{1: 6})
	last := 0
	for round := 1; round < 150; round++ {
		if slices.Contains(s.round(9, places{1: 20 + float32(round)}), 1) {
			last = round
		}
	}
	if last != 99 {
		t.Errorf("last sent %d rounds after it left, want 99", last)
	}
}

func TestBoltsLowPriorityGetsThroughWhenItsStalenessMakesUpTheDifference(t *testing.T) {
	s := newScene(preset("bolt", priority(1, 10), priority(2, 3)))
	want(t, "3 against 10", s.moving(24, 1, 1, 2)[2], 8, 16, 24)
}

func TestASendRateThinsTheRounds(t *testing.T) {
	settings := preset("bolt")
	settings.Stages.SendRate = 5
	if sent := newScene(settings).moving(200, 9, 1)[1]; len(sent) < 50 || len(sent) > 51 {
		t.Errorf("%d updates in 10 s at 5 Hz", len(sent))
	}
}

func TestBoltsPropertiesGoByPriorityAndStaleness(t *testing.T) {
	s := newScene(preset("bolt"))
	o, _ := s.table.Add(1, world.Traits{})
	o.Treatment.MaxProperties, o.Treatment.PropertyPriority = 1, [world.Properties]float32{3, 1, 0}
	e := &entry{everSent: true}
	var rotations []int
	for update := 1; update <= 8; update++ {
		u := world.Update{Object: o}
		s.chooseProperties(&u, e, world.View{Divisible: true, Deviation: world.Deviation{Position: 1, Rotation: 1}})
		if u.Omit[world.PropertyPosition] == u.Omit[world.PropertyRotation] {
			t.Fatalf("update %d omits %v", update, u.Omit)
		}
		if e.notePropertiesSent(u); !u.Omit[world.PropertyRotation] {
			rotations = append(rotations, update)
		}
	}
	want(t, "updates with the rotation", rotations, 4, 8)
}

func TestFusionsDivisorOfFourAt16HzGives4HzAndHalfASecond(t *testing.T) {
	settings := preset("fusion", everyObject(func(t *world.Treatment) { t.Divisor = 4 }))
	settings.Stages.SendRate = 16
	s := newScene(settings)
	s.moving(1, 9, 1, 2, 3, 4)
	perRound := map[int]int{}
	for key, rounds := range s.moving(200, 9, 1, 2, 3, 4) {
		if len(rounds) < 39 || len(rounds) > 41 {
			t.Errorf("object %d: %d updates in 10 s", key, len(rounds))
		}
		for _, round := range rounds {
			if perRound[round]++; perRound[round] > 1 {
				t.Errorf("round %d has more than one of the four", round)
			}
		}
	}
	if got := frame.InactivityFor(settings.LongestInterval(Scale{TickRate: 60}, 0)); got != 500*time.Millisecond {
		t.Errorf("the threshold is %v", got)
	}
	if got := frame.InactivityFor(preset("fusion").LongestInterval(Scale{TickRate: 60}, 0)); got != 251*time.Millisecond {
		t.Errorf("with no divisor the threshold is %v", got)
	}
}

func TestFusionsBandsAndOverrides(t *testing.T) {
	settings := preset("fusion")
	settings.Bands = []Band{{Beyond: 20, Divisor: 2}, {Beyond: 50, Divisor: 5}}
	s := watching(settings, places{1: 10, 2: 30, 3: 60})
	rates := func() []int {
		counts := make([]int, 3)
		for range 20 {
			step := float32(s.tick) / 1000
			for _, key := range s.round(9, places{1: 10 + step, 2: 30 + step, 3: 60 + step}) {
				counts[key-1]++
			}
		}
		return counts
	}
	want(t, "by band", rates(), 20, 10, 4)
	if s.SetOverride(1, Override{Divisor: 4}) != nil || s.SetOverride(3, Override{Divisor: 1}) != nil {
		t.Fatal("an override was refused")
	}
	want(t, "overridden", rates(), 5, 10, 20)
	if s.SetOverride(1, Override{}) != nil || s.SetOverride(7, Override{Divisor: 2}) == nil {
		t.Error("clearing failed, or an unknown object was accepted")
	}
	want(t, "one cleared", rates(), 20, 10, 20)
}

func TestSmoothFavoursWhatThePlayerFaces(t *testing.T) {
	s := watching(Defaults(), places{1: -20, 2: 20})
	want(t, "a smaller error ahead", s.round(9, places{1: -20.15, 2: 20.1}), 2, 1)
	want(t, "less than half of it ahead", s.round(9, places{1: -20.4, 2: 20.2}), 1, 2)
}

func TestALongestWaitOutranksAnyError(t *testing.T) {
	s := newScene(preset("smooth", ruleFor(1, func(t *world.Treatment) { t.Priority, t.MaxWait = 0.001, 200*time.Millisecond })))
	s.moving(2, 9, 1, 2)
	want(t, "the low priority", s.moving(15, 1, 1, 2)[1], 4, 8, 12)
}

func TestEveryObjectIsHeardFromWithinTheClientsLongestSilence(t *testing.T) {
	settings := Defaults()
	settings.Radius = 10
	s := watching(settings, places{1: 5, 2: 50})
	s.scale.LongestSilence = time.Second
	for key := range world.Key(2) {
		if sent := s.resting(100, key+1); len(sent) < 10 {
			t.Errorf("object %d was sent in rounds %v", key+1, sent)
		}
	}
}

func TestEveryPresetEndsAMovementWithAFinalUpdate(t *testing.T) {
	for _, name := range Presets() {
		s := newScene(preset(name))
		s.moving(10, 9, 1)
		s.Configure(preset(name))
		s.resting(20, 1)
		if !slices.ContainsFunc(s.log[1][1:], func(u world.Update) bool { return u.Final && u.Reliable }) {
			t.Errorf("%s: %+v", name, s.log[1])
		}
	}
}
