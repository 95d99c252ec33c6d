package evidence

import (
	"math"
	"slices"
)

const (
	// leastSteps is how many it takes to judge by.
	leastSteps = 12
	// leastFlow is the percentage of steps that continue the one before, in motion. The rest are bounces, turns and teleports.
	leastFlow = 60
	// A host may repeat a value for up to longestRepeat while it moves, and send it as seldom as longestPeriod.
	// Whole numbers that stand for longer than shortRepeat are more likely counts, or cells of a grid.
	shortRepeat, longestRepeat, longestPeriod = 0.1, 0.5, 1.1
	// mostTicks is how many times longer than its neighbour a step may be, when a busy host catches up.
	mostTicks = 9
)

// step is a change of value.
type step struct {
	object   uint64
	from, to Point // from is when the value before it first arrived, unless it then rested
	change   Vector
	// flows says that it goes on much as the step before it did. Arrival times play little part, since they jitter.
	flows bool
}

func (s step) seconds() float64 { return s.to.At - s.from.At }

// steps returns the changes that are larger than a tremor. difference gives the change to its first argument.
func (s Series) steps(tremor float64, difference func(to, from Vector) Vector) (steps []step) {
	for _, t := range s.Tracks {
		var last Vector
		since := 0 // the point at which the value last changed
		for i := 1; i < len(t.Points); i++ {
			change := difference(t.Points[i].Value, t.Points[since].Value)
			size := change.length()
			if size <= tremor {
				continue
			}
			now := step{object: t.Object, from: t.Points[since], to: t.Points[i], change: change}
			patience := shortRepeat
			if slices.ContainsFunc(change, func(x float64) bool { return x != math.Trunc(x) }) {
				patience = longestRepeat
			}
			if now.seconds() > patience && (since < i-1 || now.seconds() > longestPeriod) {
				now.from, last = t.Points[i-1], nil
			}
			if before := last.length(); before > 0 {
				now.flows = change.dot(last) > 0.5*size*before && size < mostTicks*before && before < mostTicks*size
			}
			if since, last = i, nil; size < math.MaxFloat32 {
				steps, last = append(steps, now), change
			}
		}
	}
	return steps
}

// flow judges whether steps are those of something that moves.
func flow(steps []step) Verdict {
	flowing := 0
	for _, s := range steps {
		if s.flows {
			flowing++
		}
	}
	share := percent(flowing, len(steps))
	switch {
	case len(steps) < leastSteps:
		return no("it changed only %d times", len(steps))
	case share < leastFlow:
		return no("it jumps: only %d%% of %d steps continue the one before", share, len(steps))
	}
	return yes("%d%% of %d steps continue the one before", share, len(steps))
}

// run is some steps in a row that flow.
type run struct {
	object          uint64
	seconds, length float64
	start, end      Vector
}

// runs joins steps until they are long enough for jitter not to matter.
func runs(steps []step) (all []run) {
	const long = 0.2
	var r run
	for _, s := range steps {
		if !s.flows {
			r = run{}
			continue
		}
		if r.start == nil {
			r = run{object: s.object, start: s.from.Value}
		}
		if r.seconds, r.length, r.end = r.seconds+s.seconds(), r.length+s.change.length(), s.to.Value; r.seconds >= long {
			all, r = append(all, r), run{}
		}
	}
	return all
}

// speeds returns the speed of each run.
func speeds(steps []step) (all []float64) {
	for _, r := range runs(steps) {
		all = append(all, r.length/r.seconds)
	}
	return all
}

// keepsTime reports whether steps go at the rate of a clock, in seconds or milliseconds.
func keepsTime(steps []step) bool {
	all := speeds(steps)
	slow, fast := quantile(all, 0.25), quantile(all, 0.75)
	return slow > 0.85 && fast < 1.15 || slow > 850 && fast < 1150
}
