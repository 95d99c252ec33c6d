package compare

import (
	"slices"
	"time"
)

// tally is what was measured in the span that ends at some time.
type tally struct {
	at                time.Time
	span              time.Duration
	bytes             uint64
	errorMM, ownAgeMS mean
}

func (t tally) rate() float64 {
	if t.span <= 0 {
		return 0
	}
	return float64(t.bytes) / t.span.Seconds()
}

type mean struct {
	sum   float64
	count int
}

func (m *mean) add(more mean) { m.sum, m.count = m.sum+more.sum, m.count+more.count }

func (m mean) value() *float64 {
	if m.count == 0 {
		return nil
	}
	return new(m.sum / float64(m.count))
}

// window holds the tallies of the last second.
type window []tally

// add takes the tally since the one before, and returns the sum of the window.
func (w *window) add(t tally) (sum tally) {
	if t.span = frameInterval; len(*w) > 0 {
		t.span = t.at.Sub((*w)[len(*w)-1].at)
	}
	*w = slices.DeleteFunc(append(*w, t), func(old tally) bool { return t.at.Sub(old.at) > time.Second-frameInterval/2 })
	for _, part := range *w {
		sum.span += part.span
		sum.bytes += part.bytes
		sum.errorMM.add(part.errorMM)
		sum.ownAgeMS.add(part.ownAgeMS)
	}
	return sum
}
