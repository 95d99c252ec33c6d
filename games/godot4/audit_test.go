package godot4

import (
	"slices"
	"testing"
	"time"
)

func TestEntriesThatDoNothingAreReportedOnceInBothOutputs(t *testing.T) {
	poses := []Pose{
		{Path: "*/Typo*", Position: new(0)},
		{Scene: new(1), Position: new(0)},
		{Scene: new(2), Position: new(0), Rotation: new(4)},
		{Scene: new(3), Position: new(0)},
		{Scene: new(4), OnChange: &Motion{Velocity: []int{0, 1}}},
		{Position: new(0)}, // it meets the wrong type too, as it may
	}
	script := [][]byte{
		spawnOf(1, 1, "a", 11), spawnOf(2, 2, "b", 12), spawnOf(3, 3, "c", 13), spawnOf(4, 4, "d", 14), spawnOf(5, 5, "e", 15, 16),
		syncOf(1, 11, 0x81), syncOf(1, 12, placedAt(5)...), deltaOf(13, 1, placedAt(5)), deltaOf(14, 1, placedAt(5)), syncOf(1, 16, 0x81), syncOf(1, 15, placedAt(5)...),
	}
	soon := []string{
		`game.poses[1] (scene 1) takes "always" property 0 for the position, but its type is bool; expected a Vector2, Vector3, Transform2D or Transform3D`,
		`game.poses[2] (scene 2) names "always" property 4, but a synchronizer has only 1, counted from 0`,
		`game.poses[4] (scene 4) takes "on change" property 0 for the velocity, but its type is Vector3; expected a float`,
	}
	later := []string{
		`game.poses[0] (path "*/Typo*") has matched no synchronizer so far`,
		`game.poses[3] (scene 3) names "always" properties that its synchronizers have not sent so far`,
	}
	r, s := newRig(t, Settings{Poses: poses}, 0), newSketcher(t, poses...)
	for round, want := range [][]string{soon, nil, later, nil} {
		for _, m := range script {
			r.leaves(m)
			s.of(m)
		}
		if native, frames := r.Warnings(), s.Warnings(); !slices.Equal(native, want) || !slices.Equal(frames, want) {
			t.Errorf("round %d: native %q, frames %q", round, native, frames)
		}
		r.now, s.now = r.now.Add(auditPatience/2), s.now.Add(auditPatience/2+time.Millisecond)
	}
}

func TestAShortRecordingIsJudgedAtItsEnd(t *testing.T) {
	r := newRig(t, Settings{Poses: []Pose{{Position: new(0)}}}, 0)
	r.takes(syncOf(1, pathFlag|1, 0x81))
	early := r.Warnings()
	if r.Close(); len(early) != 0 || len(r.Warnings()) != 1 {
		t.Errorf("before the end: %q", early)
	}
}
