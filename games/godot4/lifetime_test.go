package godot4

import (
	"bytes"
	"fmt"
	"testing"
	"time"
)

func placedAt(x float32) []byte { return ofFloats(typeVector3, x, 0, 0) }

var someCall = []byte{commandCall | 0x80, 1, 2}

// level returns a round of 50 synchronizers that go by their paths. Every other one moves.
func level(at uint16) []byte {
	m := le.AppendUint16([]byte{commandSync}, at)
	for id := range uint32(50) {
		m = withRecord(m, pathFlag|id, placedAt(5+float32(at)*float32(id%2))...)
	}
	return m
}

func TestNoRecordFollowsAFreedLevel(t *testing.T) {
	for name, free := range map[string][][]byte{"by a call": {someCall}, "by a despawn": {despawnOf(1)}, "unannounced": nil} {
		for rounds := 1; rounds < 60; rounds += 3 { // whichever repeat is due next
			r := newRig(t, Settings{Poses: []Pose{{Path: "Main/*", Position: new(0)}}}, 0)
			r.delivers(spawnOf(0, 1, "Level"))
			for id := range uint32(50) {
				r.delivers(pathOf(id, fmt.Sprintf("Main/Level/Crates/%d/Sync", id)))
			}
			r.over(rounds, level)
			if r.delivers(free...); r.over(400, nil) != 0 || r.table.Len()+len(r.below)+r.byPath != 0 {
				t.Fatalf("freed %s after %d rounds: records followed, or %d objects remain", name, rounds, r.table.Len())
			}
		}
	}
}

func TestARecordThatStillWaitsDoesNotFollowACall(t *testing.T) {
	r := newRig(t, Settings{}, 0)
	r.over(10, level)
	r.takes(level(200))
	r.delivers(someCall)
	if r.now = r.now.Add(20 * time.Millisecond); r.over(200, nil) != 0 {
		t.Error("it was sent")
	}
}

func TestCallsInEveryRoundHoldUpNeitherChangesNorRepeats(t *testing.T) {
	r := newRig(t, Settings{}, 0)
	changes, repeats := 0, 0
	for at := range uint16(200) {
		r.takes(withRecord(syncOf(at, pathFlag|1, byte(at), 0xee), pathFlag|2, []byte("rest")...))
		r.delivers(someCall)
		sent := bytes.Join(r.step(), nil)
		changes, repeats = changes+bytes.Count(sent, []byte{byte(at), 0xee}), repeats+bytes.Count(sent, []byte("rest"))
	}
	if changes != 200 || repeats < 3 {
		t.Errorf("%d of 200 changes were sent, and the resting record %d times", changes, repeats)
	}
}

func TestOneSynchronizersSilenceLeavesTheRadiusToTheOthers(t *testing.T) {
	r := newRig(t, Settings{OwnNode: "{id}", Poses: []Pose{{Scene: new(0), Position: new(0)}}}, 10)
	r.delivers(spawnOf(0, 1, "77", 2), spawnOf(0, 3, "far", 4), spawnOf(0, 5, "hidden", 6))
	r.takes(syncOf(1, 6, placedAt(3)...))
	for at := range uint16(200) {
		far := placedAt(500 + float32(at))
		if r.takes(withRecord(syncOf(2+at, 2, placedAt(0)...), 4, far...)); bytes.Contains(bytes.Join(r.step(), nil), far) {
			t.Fatalf("an object beyond the radius was sent in round %d", at)
		}
	}
}

func TestPathsThatNothingUsesAreForgotten(t *testing.T) {
	r := newRig(t, Settings{}, 0)
	server := r.origins[serverID]
	r.delivers(pathOf(1, "Main/Spawner"), spawnOf(0, 1, "a", 2), pathOf(2, "Main/Door/Sync"))
	r.takes(syncOf(1, pathFlag|2, 'a'))
	for id := range uint32(20_000) {
		r.now = r.now.Add(100 * time.Millisecond)
		r.delivers(pathOf(10+id, "Main/Bullet"))
	}
	if n := len(server.paths.unused.young) + len(server.paths.unused.old); n > 2*generationPaths {
		t.Errorf("%d paths are kept", n)
	}
	if spawner, door := server.usePath(r.now, 1), server.usePath(r.now, 2); spawner != "Main/Spawner" || door != "Main/Door/Sync" {
		t.Errorf("the spawner is at %q and the hidden synchronizer at %q", spawner, door)
	}
}
