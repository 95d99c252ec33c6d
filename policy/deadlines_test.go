package policy

import (
	"testing"
	"time"

	"snaprelay/world"
)

func TestAnOverriddenPriorityCountsWhenAllAreNearTheirLongestSilence(t *testing.T) {
	const rounds, favourite = 100, 7
	var keys []world.Key
	for key := range world.Key(40) {
		keys = append(keys, key+1)
	}
	for _, name := range Presets() {
		s := newScene(preset(name))
		s.scale.LongestSilence = 300 * time.Millisecond
		s.moving(20, 4, keys...)
		if err := s.SetOverride(favourite, Override{Priority: 50}); err != nil {
			t.Fatal(err)
		}
		sent := s.moving(rounds, 4, keys...)
		if got, other := len(sent[favourite]), len(sent[favourite+1]); got < rounds*7/10 || other < rounds/20 {
			t.Errorf("%s: %d updates, and %d for its neighbour", name, got, other)
		}
	}
}
