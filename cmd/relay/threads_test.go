package main

import "testing"

func TestOneThreadComesSlowlyAndEndsAtOnce(t *testing.T) {
	var state threads
	for i, step := range []struct {
		load      float64
		intervals int
		single    bool
	}{
		{0.05, 7, false}, {0.25, 1, false}, {0.05, 7, false}, {0.05, 1, true}, {0.25, 100, true}, {0.4, 1, false}, {0.25, 100, false},
	} {
		for range step.intervals {
			state.note(step.load)
		}
		if state.single() != step.single {
			t.Fatalf("after step %d, %+v, single is %v", i, step, state.single())
		}
	}
}
