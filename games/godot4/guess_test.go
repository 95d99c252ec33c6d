package godot4

import (
	"slices"
	"testing"

	"snaprelay/world"
)

var catchAll = Settings{OwnNode: "{id}", Poses: []Pose{{Position: new(0), Rotation: new(1)}}}

// stateOf returns the state that holds a record's body.
func (r *rig) stateOf(body []byte) *world.State {
	r.t.Helper()
	for o := range r.table.All() {
		if len(o.State.Record) > addressBytes && slices.Equal(o.State.Record[addressBytes:], body) {
			return &o.State
		}
	}
	r.t.Fatalf("no object has %x", body)
	return nil
}

func TestACatchAllTakesOnlyWhatLooksLikeAPosition(t *testing.T) {
	far, near, angle := ofFloats(typeVector2, 300, 20), ofFloats(typeVector2, 0.6, -0.8), ofFloats(typeFloat, 1)
	upright := ofFloats(typeQuaternion, 0, 0, 0, 1)
	const first, second, others = 2, 3, 9 | pathFlag
	for name, c := range map[string]struct {
		id      uint32
		records [][]byte
		posed   bool
	}{
		"a position":                    {first, [][]byte{far, angle}, true},
		"a direction":                   {first, [][]byte{near, angle}, false},
		"a scale":                       {first, [][]byte{ofFloats(typeVector3, 1, 1, 1), angle}, false},
		"a quaternion at the origin":    {first, [][]byte{ofFloats(typeVector3, 0, 0, 0), upright}, true},
		"a second synchronizer's aim":   {second, [][]byte{far, angle}, false},
		"a second synchronizer's pose":  {second, [][]byte{ofFloats(typeVector3, 5, 0, 0), upright}, true},
		"another player's aim":          {others, [][]byte{far, angle}, false},
		"another player's own movement": {others, [][]byte{ofFloats(typeVector3, 5, 0, 0), upright}, true},
	} {
		r, body := newRig(t, catchAll, 0), slices.Concat(c.records...)
		r.delivers(spawnOf(0, 1, "a", first, second), sysOf(sysAddPeer, 5), sysOf(sysRelay, 5, pathOf(9, "Players/5/Input")...))
		m := syncOf(1, c.id, body...)
		if c.id == others {
			m = sysOf(sysRelay, 5, m...)
		}
		if r.takes(m); (r.stateOf(body).Has&world.HasPose != 0) != c.posed {
			t.Errorf("%s: has a pose is %v", name, !c.posed)
		}
	}
}

func TestAPositionStaysOneWhenItPassesTheOrigin(t *testing.T) {
	r := newRig(t, catchAll, 0)
	r.delivers(spawnOf(0, 1, "a", 2))
	for i, x := range []float32{5, 0} {
		body := slices.Concat(ofFloats(typeVector2, x, 0), ofFloats(typeFloat, 1))
		if r.takes(syncOf(uint16(i+1), 2, body...)); r.stateOf(body).Has&world.HasPose == 0 {
			t.Errorf("no pose at %v", x)
		}
	}
}

func TestACatchAllKeepsWhatWouldNotComeBackAsAnAngle(t *testing.T) {
	for name, other := range map[string][]byte{"a timer": ofFloats(typeFloat, 7.5), "a velocity": ofFloats(typeVector3, 3, 0, 0)} {
		r, body := newRig(t, catchAll, 0), slices.Concat(ofFloats(typeVector3, 5, 6, 7), other)
		r.delivers(spawnOf(0, 1, "a", 2))
		r.takes(syncOf(1, 2, body...))
		if state := r.stateOf(body); state.Has&world.HasPose == 0 || !slices.Equal(restore(nil, state), state.Record) {
			t.Errorf("%s: %x came back as %x", name, state.Record, restore(nil, state))
		}
	}
}

func TestAnEntryThatPicksASynchronizerIsBelieved(t *testing.T) {
	r := newRig(t, Settings{Poses: []Pose{{Synchronizer: new(1), Position: new(0)}}}, 0)
	body := ofFloats(typeVector2, 0, 1)
	r.delivers(spawnOf(0, 1, "a", 2, 3))
	if r.takes(syncOf(1, 3, body...)); r.stateOf(body).Has&world.HasPose == 0 {
		t.Error("no pose")
	}
}

func TestTheRadiusIsNotCentredOnThePlayersInput(t *testing.T) {
	r := newRig(t, catchAll, 10)
	for _, m := range [][]byte{
		pathOf(1, "Players/77/Sync"), pathOf(2, "Players/77/Input"),
		syncOf(1, 1|pathFlag, slices.Concat(ofFloats(typeVector2, 300, 20), ofFloats(typeFloat, 1))...),
		syncOf(1, 2|pathFlag, slices.Concat(ofFloats(typeVector2, 0, 1), ofFloats(typeFloat, 1))...),
	} {
		r.ReadInput(world.Message{Data: m})
	}
	if at := r.table.Anchor.State.Position; at != (world.Vec3{300, 20}) {
		t.Errorf("it is centred on %v", at)
	}
}
