package godot3

import (
	"errors"
	"testing"

	"snaprelay/games/outline"
	"snaprelay/world"
)

func TestUpAndForwardFollowTheDimensions(t *testing.T) {
	for dimensions, want := range map[int][2]world.Vec3{0: {{0, 1, 0}, {0, 0, -1}}, 2: {{0, -1, 0}, {1, 0, 0}}} {
		g, err := New(Settings{Dimensions: dimensions})
		if err != nil {
			t.Fatal(err)
		}
		if d := g.Describe(); d.Up != want[0] || d.Forward != want[1] || g.(outline.Game).FitsFrames() != (dimensions == 0) {
			t.Errorf("%d dimensions: %+v", dimensions, d)
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for _, s := range []Settings{{UnitsPerMetre: -1}, {LongestSilence: -1}, {Dimensions: 4}} {
		if _, err := New(s); err == nil {
			t.Errorf("%+v was accepted", s)
		}
	}
	_, err := New(Settings{Despawn: []Rule{{Node: "A", Call: "f("}}})
	if mistake, ok := errors.AsType[*RuleError](err); !ok || mistake.List != "despawn" {
		t.Errorf("got the error %v", err)
	}
}
