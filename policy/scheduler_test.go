package policy

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"snaprelay/world"
)

// scene plays rounds at 20 Hz to a client that holds the last pose it was sent.
type scene struct {
	*Scheduler
	table *world.Table
	now   time.Time
	tick  uint32
	shown world.Notes[shown]
	log   map[world.Key][]world.Update

	beforePlan func(*world.Stamp)
}

type shown struct {
	pose           world.Pose
	version        uint32
	known, settled bool
}

func newScene(s Settings) *scene {
	sc := &scene{table: world.NewTable(1000, s.Treat()), now: time.Unix(0, 0), log: map[world.Key][]world.Update{}}
	sc.Scheduler = NewScheduler(sc.now, s, Scale{UnitsPerMetre: 1, TickRate: 60}, sc.table, sc)
	return sc
}

func (s *scene) View(o *world.Object) world.View {
	seen := s.shown.For(o)
	behind := seen.version != o.Version
	missing := !seen.known || behind && o.State.Has&world.HasPose == 0
	return world.View{Deviation: seen.pose.Deviation(o.State.Pose), Missing: missing, Behind: behind, Settled: seen.settled}
}

type places map[world.Key]float32

// round moves objects along x, sends at most limit updates, and returns their keys.
func (s *scene) round(limit int, moves places) (keys []world.Key) {
	s.now, s.tick = s.now.Add(50*time.Millisecond), s.tick+3
	stamp := &world.Stamp{Tick: s.tick, HasTick: true, Period: 50 * time.Millisecond}
	s.table.Advance(stamp, true)
	for key, x := range moves {
		o := s.table.Find(key)
		if o == nil {
			o, _ = s.table.Add(key, world.Traits{ID: uint64(key)})
		}
		pose := world.Pose{Position: world.Vec3{x}, Rotation: world.Identity}
		s.table.Update(o, &world.State{Stamp: stamp, Pose: pose, Has: world.HasPose, Record: fmt.Append(nil, x)})
	}
	if s.beforePlan != nil {
		s.beforePlan(stamp)
	}
	plan := s.Plan(s.now)
	for _, u := range plan[:min(limit, len(plan))] {
		*s.shown.For(u.Object) = shown{u.Object.State.Pose, u.Object.Version, true, u.Final}
		s.Sent(s.now, u)
		keys = append(keys, u.Object.Key)
		s.log[u.Object.Key] = append(s.log[u.Object.Key], u)
	}
	return keys
}

func ruleFor(id uint64, change func(*world.Treatment)) Rule {
	rule := Rule{Match: Match{IDs: &IDRange{id, id}}, Treatment: world.DefaultTreatment()}
	change(&rule.Treatment)
	return rule
}

func TestTheLargestWeightedErrorGoesFirst(t *testing.T) {
	settings := Defaults()
	settings.Rules = []Rule{ruleFor(4, func(t *world.Treatment) { t.Priority = 10 })}
	s := newScene(settings)
	s.round(9, places{1: 0, 2: 0, 3: 0, 4: 0, 5: 0})
	got := s.round(9, places{1: 0.01, 2: 0.5, 3: 0.0005, 4: 0.02, 5: float32(math.NaN())})
	if want := []world.Key{5, 2, 4, 1}; !slices.Equal(got, want) {
		t.Errorf("order %v, want %v", got, want)
	}
}

func TestAMovementEndsWithOneReliableUpdateAndSlowRefreshes(t *testing.T) {
	s := newScene(Defaults())
	s.round(9, places{1: 0})
	s.round(9, places{1: 1})
	clear(s.log)
	for range 20 * 30 {
		s.round(9, nil)
	}
	updates := s.log[1]
	if len(updates) < 3 || len(updates) > 6 {
		t.Fatalf("%d updates in 30 s of rest", len(updates))
	}
	for i, u := range updates {
		if !u.Final || u.Reliable != (i == 0) {
			t.Errorf("update %d: final %v, reliable %v", i, u.Final, u.Reliable)
		}
	}
}

func TestFirstStatesFinishWhileLargerErrorsTakeTheBudget(t *testing.T) {
	s := newScene(Defaults())
	moves := places{}
	for key := range world.Key(60) {
		moves[key] = 0
	}
	s.round(0, moves)
	clear(moves)
	for i := range 200 {
		for key := range world.Key(20) {
			moves[key] = float32(i + 1)
		}
		s.round(4, moves)
	}
	if len(s.log) != 60 {
		t.Errorf("only %d of 60 objects were ever sent", len(s.log))
	}
}

func TestAnObjectThatMovesBeforeItsFirstUpdateRanksByHowFarItHasGone(t *testing.T) {
	s := newScene(Defaults())
	s.round(9, places{1: 0, 2: 0})
	s.round(0, places{3: 40})
	s.round(0, places{1: 0.1, 2: 1, 3: 40.1})
	want(t, "0.2 m, 2 m and an unsent 1 m", s.round(9, places{1: 0.2, 2: 2, 3: 41}), 2, 3, 1)
}

func TestAnIntervalLimitsTheRate(t *testing.T) {
	settings := Defaults()
	settings.Rules = []Rule{ruleFor(1, func(t *world.Treatment) { t.Interval = 12 })}
	s := newScene(settings)
	for i := range 40 {
		s.round(9, places{1: float32(i), 2: float32(i)})
	}
	if len(s.log[1]) != 10 || len(s.log[2]) != 40 {
		t.Errorf("%d and %d updates, want 10 and 40", len(s.log[1]), len(s.log[2]))
	}
}

func TestTheRadiusHasHysteresisAndForcesAnUpdateOnReturn(t *testing.T) {
	settings := Defaults()
	settings.Radius = 10
	s := newScene(settings)
	if got := s.round(9, places{0: 0, 1: 50}); len(got) != 2 {
		t.Fatalf("with no anchor, sent %v", got)
	}
	s.table.Anchor = s.table.Find(0)
	for _, step := range []struct {
		moves places
		sent  bool
	}{
		{places{1: 40}, false},
		{places{1: 10.5}, false},
		{places{1: 9}, true},
		{places{1: 10.5}, true},
		{places{0: -5}, false},
		{places{0: 5}, true}, // it has not moved, but the player has come back
	} {
		if sent := slices.Contains(s.round(9, step.moves), 1); sent != step.sent {
			t.Errorf("after %v: sent %v", step.moves, sent)
		}
	}
	if s.table.Counters[world.OutOfRange] != 2 {
		t.Errorf("%d states counted as out of range, want 2", s.table.Counters[world.OutOfRange])
	}
}

func TestTheFirstMatchingRuleWins(t *testing.T) {
	with := func(m Match, priority float32) Rule { return Rule{m, world.Treatment{Priority: priority}} }
	treat := Settings{Rules: []Rule{
		with(Match{Prefab: "props/Crate*", Class: "spawned"}, 2),
		with(Match{Prefab: "*(?).tprefab"}, 3),
		with(Match{Kind: "full", IDs: &IDRange{10, 20}}, 4),
	}}.Treat()
	for traits, want := range map[world.Traits]float32{
		{Prefab: "props/Crate/big(1).tprefab", Class: "spawned"}: 2,
		{Prefab: "props/Crate/big(1).tprefab", Class: "scene"}:   3,
		{Kind: "full", ID: 20}:                                   4,
		{Kind: "full", ID: 21}:                                   1,
	} {
		if got := treat(traits).Priority; got != want {
			t.Errorf("%+v has priority %g, want %g", traits, got, want)
		}
	}
}

func TestRepeatsBackOffHoweverRarelyPlansAreMade(t *testing.T) {
	for _, period := range []time.Duration{10 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond} {
		s := newScene(Defaults())
		s.scale.RepeatsRest = true
		for _, x := range []float32{0, 2} { // a new movement starts them over
			s.round(9, places{1: x})
			s.round(9, places{1: x + 1})
			var gaps []time.Duration
			for last, end := s.now, s.now.Add(20*time.Second); s.now.Before(end); s.now = s.now.Add(period) {
				for _, u := range s.Plan(s.now) {
					s.shown.For(u.Object).settled = u.Final
					s.Sent(s.now, u)
					gaps, last = append(gaps, s.now.Sub(last)), s.now
				}
			}
			if len(gaps) < 10 || gaps[1] > firstRepeat+period || slices.Min(gaps[4:]) < longestRepeat/2 || slices.Max(gaps) > longestRepeat+period {
				t.Errorf("with a plan every %v, the waits between repeats are %v", period, gaps)
			}
		}
	}
}

func TestAStateThatIsSoonWithdrawnIsRepeatedInEveryRarePlan(t *testing.T) {
	s := newScene(Defaults())
	s.scale.RepeatsRest = true
	world.NewRoster[world.Key](s.table, world.Lifetime{Withdraw: 2 * time.Second}, nil)
	s.round(9, places{1: 0})
	for i := range 8 {
		s.now = s.now.Add(200 * time.Millisecond)
		if len(s.round(9, nil)) != 1 {
			t.Errorf("plan %d has no repeat", i)
		}
	}
}
