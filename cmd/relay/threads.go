package main

import "time"

// Go wakes a second thread for each timer and for each two sockets that are ready together. On a lightly loaded
// relay those wake-ups take a tenth of the CPU and make nothing sooner, so it then runs its goroutines on one thread.
const (
	loadInterval = 250 * time.Millisecond
	// In shares of a core: a load below lightLoad for quietIntervals means one thread, and one above heavyLoad all of them.
	lightLoad, heavyLoad = 0.2, 0.3
	quietIntervals       = 8
)

// threads decides whether one is enough.
type threads struct{ quiet int }

func (t *threads) single() bool { return t.quiet == quietIntervals }

// note takes the load of one interval.
func (t *threads) note(load float64) {
	switch {
	case load < lightLoad:
		t.quiet = min(t.quiet+1, quietIntervals)
	case load > heavyLoad || !t.single():
		t.quiet = 0
	}
}
