package integration

import (
	"testing"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

var withRadius = setup{game: "tessera", config: "policy: {radius: 60m, rules: [{match: {ids: 3-3}, distance_filtered: false}]}"}

func TestObjectsBeyondTheRadiusWaitUntilThePlayerComesNear(t *testing.T) {
	t.Parallel()
	near, far, exempt := resting(1, 50), resting(2, 200), resting(3, 200)
	r := start(t, withRadius)
	m := r.enter(clean)
	m.view.Place(near.ID, far.ID, exempt.ID)
	m.mention(resting(avatar, 0), near, resting(far.ID, 199), exempt)
	m.mention(far)
	m.awaitShown(near, exempt)
	if n := len(m.updates(far.ID)); n > 0 || r.count(world.OutOfRange) == 0 {
		t.Errorf("the far object had %d updates, and %d were counted as out of range", n, r.count(world.OutOfRange))
	}

	m.mention(resting(avatar, 150))
	m.awaitShown(far)
}

func TestAnObjectAtTheEdgeOfTheRadiusDoesNotFlicker(t *testing.T) {
	t.Parallel()
	m := start(t, withRadius).enter(clean)
	m.view.Place(1)
	for _, x := range []float32{59, 61} {
		m.mention(resting(avatar, 0), resting(1, x))
		m.awaitShown(resting(1, x))
	}
	for _, x := range []float32{100, 60.5} {
		m.mention(resting(1, x))
		if m.shows(resting(1, x)) {
			t.Errorf("after leaving, the object was updated at %v m", x)
		}
	}
	m.mention(resting(1, 59))
	m.awaitShown(resting(1, 59))
}

func TestNothingIsFilteredWithoutAnAnchorOrARadius(t *testing.T) {
	t.Parallel()
	spectator := start(t, withRadius).seat(clean)
	spectator.announce(welcome, wire.Spawn{ID: spawned, Owner: welcome.Client + 1, Prefab: "Player", Pose: poseAt(0)})
	for _, m := range []*match{spectator, start(t, tessera).enter(clean)} {
		m.play(always(resting(1, 500)))
		m.awaitShown(resting(1, 500))
	}
}
