package godot4

import (
	"testing"
	"time"

	"snaprelay/policy"
	"snaprelay/world"
)

// The client's physics may push a body that rests on the host, and only a record puts it back.
func TestARestingRecordIsRepeatedForTheClientsPhysics(t *testing.T) {
	const step = 20 * time.Millisecond
	for dormant, want := range map[bool]time.Duration{true: 260 * time.Millisecond, false: step} {
		r := newRig(t, Settings{}, 0)
		treat := policy.Defaults().Treat()
		r.table.SetRules(func(traits world.Traits) world.Treatment {
			treatment := treat(traits)
			treatment.Dormant = dormant
			return treatment
		})
		r.delivers(spawnOf(0, 1, "a", 2))
		var gap, longest time.Duration
		for i := range 500 {
			r.takes(syncOf(uint16(i+1), 2, ofFloats(typeVector3, 4, 5, 6)...))
			gap += step
			if longest = max(longest, gap); len(r.step()) > 0 {
				gap = 0
			}
		}
		if longest != want {
			t.Errorf("dormant %v: up to %v between records, want %v", dormant, longest, want)
		}
	}
}
