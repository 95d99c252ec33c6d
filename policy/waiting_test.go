package policy

import (
	"fmt"
	"testing"
	"time"

	"snaprelay/world"
)

const crowdBodies, crowdRoom = 20, 18

// playCrowd has bodies move a metre in every round, and objects with no pose change as often.
// It returns the mean number of rounds between the updates of each kind.
func playCrowd(t *testing.T, poseless int) (ofPoseless, ofBodies float64) {
	t.Helper()
	const rounds = 200
	s := newScene(Defaults())
	var objects []*world.Object
	for i := range poseless {
		o, err := s.table.Add(world.Key(crowdBodies+i), world.Traits{ID: uint64(crowdBodies + i)})
		if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, o)
	}
	s.beforePlan = func(stamp *world.Stamp) {
		for _, o := range objects {
			s.table.Update(o, &world.State{Stamp: stamp, Pose: world.Pose{Rotation: world.Identity}, Record: fmt.Append(nil, s.tick)})
		}
	}
	moves, bodies, others := places{}, 0, 0
	for round := range rounds {
		for key := range world.Key(crowdBodies) {
			moves[key] = float32(round)
		}
		for _, key := range s.round(crowdRoom, moves) {
			if key < crowdBodies {
				bodies++
			} else {
				others++
			}
		}
	}
	return float64(rounds*poseless) / float64(others), float64(rounds*crowdBodies) / float64(bodies)
}

func TestAChangeWithNoSizeKeepsUpWithBodiesThatMoveFast(t *testing.T) {
	if poseless, _ := playCrowd(t, 1); poseless > 2.5 {
		t.Errorf("it is sent once in %.1f rounds", poseless)
	}
}

func TestManyChangesWithNoSizeLeaveTheBodiesAShare(t *testing.T) {
	if _, bodies := playCrowd(t, 500); bodies > 2.5 {
		t.Errorf("a body is sent once in %.1f rounds", bodies)
	}
}

func TestDoubtAboutAnObjectDoesNotRestartItsWait(t *testing.T) {
	s := newScene(Defaults())
	roster := world.NewRoster[world.Key](s.table, world.Lifetime{}, nil)
	s.round(1, places{1: 0})
	o := s.table.Find(1)
	roster.Fragile(o)
	s.beforePlan = func(stamp *world.Stamp) {
		roster.Age(s.now)
		roster.Heard(o, stamp)
	}
	for round := range 11 {
		if round%2 == 0 && round > 0 {
			roster.Doubt()
			if plan := s.Plan(s.now); len(plan) > 0 {
				t.Fatalf("round %d: an object that may be gone is planned", round)
			}
		}
		s.round(0, places{1: float32(round + 1)})
	}
	if got, want := s.Age(s.now, o), 500*time.Millisecond; got != want {
		t.Errorf("it has waited %v, want %v", got, want)
	}
	s.round(1, places{1: 20})
	if s.round(0, places{1: 21}); s.Age(s.now, o) != 0 {
		t.Errorf("after an update, the next has waited %v at once", s.Age(s.now, o))
	}
}
