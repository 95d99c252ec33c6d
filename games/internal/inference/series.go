package inference

import (
	"math"
	"math/bits"
	"slices"

	"snaprelay/games/outline"
)

// leastSteps is how many it takes to judge by.
const leastSteps = 12

// series is one number in every row of a table, and how it behaves.
type series struct {
	number
	activity
	values    []float64
	low, high float64 // but for a few strays
	pace      float64 // a brisk step
	flow      tally   // of its clear steps, those that continue the one before
	oneWay    bool    // it flows only up or only down, as a timer or a distance covered does
	homes     bool    // it comes to rest at one value, as a speed or a gauge does
	isRate    bool    // it is the change of another number, as a velocity is
	fall      fall
}

func newSeries(t *table, n number) *series {
	s := &series{number: n, values: t.column(n), activity: newActivity(t)}
	sorted := filter(s.values, func(v float64) bool { return math.Abs(v) < math.MaxFloat32 })
	s.low, s.high = quantile(sorted, 0.002), quantile(sorted, 0.998)
	var sizes []float64
	for i := range s.values {
		if size := math.Abs(s.step(t, i)); size > 0 {
			sizes = append(sizes, size)
		}
	}
	s.pace = quantile(sizes, 0.85)
	var rises tally
	var rests []float64
	for i, v := range s.values {
		switch step := s.step(t, i); {
		case t.follows[i] == 0:
		case step == 0:
			if s.staysPut(t, i) {
				s.still.set(i)
				rests = append(rests, v)
			}
		case math.Abs(step) > max(s.pace/20, 1.5*n.quantum(v)):
			if s.moves.set(i); t.follows[i] < 2 {
				continue
			}
			flows := carriesOn(s.step(t, i-1), step)
			if s.flow.add(flows); flows {
				rises.add(step > 0)
			}
		}
	}
	s.oneWay = rises.share() < 0.03 || rises.share() > 0.97
	s.homes = len(rests) >= 2*leastSteps && quantile(rests, 0.15) == quantile(rests, 0.85)
	return s
}

// tighter returns the series of an integer with or without a sign, whichever keeps its values closer to the middle of its range.
func tighter(t *table, n number) *series {
	if !n.isFloat() {
		width := func(storage outline.Storage) float64 {
			values := (&table{rows: t.some}).column(number{n.at, n.bits, storage, n.big})
			middle := number{bits: n.bits, storage: storage}.middle()
			return max(slices.Max(values)-middle, middle-slices.Min(values))
		}
		if width(outline.Unsigned) < 0.5*width(outline.Signed) {
			n.storage = outline.Unsigned
		}
	}
	return newSeries(t, n)
}

func (s *series) step(t *table, i int) float64 {
	if t.follows[i] == 0 {
		return 0
	}
	return s.values[i] - s.values[i-1]
}

// staysPut reports whether the number has been as it is for a while. A coarse one repeats itself as it moves.
func (s *series) staysPut(t *table, i int) bool {
	const while = 0.24
	for j := i; s.values[j] == s.values[i]; j-- {
		if t.times[i]-t.times[j] >= while {
			return true
		} else if t.follows[j] == 0 {
			break
		}
	}
	return false
}

func (s *series) span() float64  { return s.high - s.low }
func (s *series) reach() float64 { return max(s.high, -s.low) }

// flows reports whether at least some share of its steps continue the one before.
func (s *series) flows(share float64) bool {
	return s.flow.all >= leastSteps && s.flow.share() >= share
}

// isGauge reports whether it fills a range such as colours, shares and health have.
func (s *series) isGauge() bool {
	if s.isFloat() && s.reach() <= 1.001 {
		return true
	}
	return s.low >= 0 && slices.ContainsFunc([]float64{100, 255}, func(full float64) bool { return s.high <= full && s.high > 0.93*full })
}

// rowSet has a bit for each row of a table.
type rowSet []uint64

func (s rowSet) set(i int) { s[i/64] |= 1 << (i % 64) }

func (s rowSet) shared(t rowSet) (rows int) {
	for i := range s {
		rows += bits.OnesCount64(s[i] & t[i])
	}
	return rows
}

// activity is the rows in which something has clearly changed, and those in which it has not at all.
type activity struct{ moves, still rowSet }

func newActivity(t *table) activity {
	return activity{make(rowSet, len(t.rows)/64+1), make(rowSet, len(t.rows)/64+1)}
}

func (a activity) rests() bool { return a.still.shared(a.still) >= 2*leastSteps }

// together is the activity of a vector.
func together(axes ...*series) activity {
	all := activity{slices.Clone(axes[0].moves), slices.Clone(axes[0].still)}
	for _, axis := range axes[1:] {
		for i := range all.moves {
			all.moves[i] |= axis.moves[i]
			all.still[i] &= axis.still[i]
		}
	}
	return all
}

// bond says whether one thing rests when another does. That is what sets the parts of a body's motion apart from its other smooth numbers.
type bond int

const (
	independent bond = iota - 1
	unknown          // the other never rests
	bound
)

func (a activity) bondTo(other activity) bond {
	rests, moves := other.still.shared(other.still), other.moves.shared(other.moves)
	if !other.rests() || moves < leastSteps {
		return unknown
	}
	alone, along := float64(a.moves.shared(other.still))/float64(rests), float64(a.moves.shared(other.moves))/float64(moves)
	// A number that seldom changes may miss a few rests by chance.
	if alone < 0.2*along && along*float64(rests) >= leastSteps {
		return bound
	}
	return independent
}
