// Package evidence judges what recorded numbers stand for, by how they change. It knows no game.
//
// A Sample gathers rows of numbers for each object. Its Columns are a Series, which the tests take.
package evidence

import (
	"fmt"
	"slices"
	"time"
)

// MostColumns is the widest that a row may be.
const MostColumns = 64

// A sample keeps unbroken stretches of the objects that change, from windows spread over the whole recording.
const (
	window         = 4 * time.Second
	windowObjects  = 32
	windowRows     = 192
	watchedObjects = 4096
	sampleNumbers  = 1 << 19
	// allowance is what a stretch or a watched object costs beside its numbers.
	allowance = 16
)

// Budget is how many more numbers some samples may keep together.
type Budget int

// Sample is a bounded part of the rows that it is shown.
type Sample struct {
	width  int
	budget *Budget

	stretches []*stretch
	numbers   int
	skipped   int64 // a mask: windows whose index has one of these bits are left out

	current int64
	open    map[uint64]*stretch // in the current window
	watched map[uint64]*stretch // the last row of each object that has yet to change in it
}

// stretch is one object's rows within one window. Each starts with its time, in seconds.
type stretch struct {
	object uint64
	window int64
	rows   []float64
}

// NewSample returns a sample of rows of some width, up to MostColumns.
func NewSample(width int, budget *Budget) *Sample {
	return &Sample{width: width, budget: budget, open: map[uint64]*stretch{}, watched: map[uint64]*stretch{}}
}

// Add shows the sample a row, which it copies. Times do not fall. A row of another width is ignored.
func (s *Sample) Add(object uint64, at time.Duration, row []float64) {
	index := int64(at / window)
	if index != s.current {
		s.current = index
		clear(s.open)
		s.spend(-len(s.watched) * (s.width + 1 + allowance))
		clear(s.watched)
		s.thin()
	}
	if index&s.skipped != 0 || len(row) != s.width || s.width > MostColumns || *s.budget <= 0 {
		return
	}
	t := s.open[object]
	if t == nil {
		if t = s.watch(object, at, row); t == nil {
			return
		}
	}
	switch size, n := s.width+1, len(t.rows); {
	case n >= windowRows*size:
	case n >= 2*size && slices.Equal(t.rows[n-s.width:], row) && slices.Equal(t.rows[n-size-s.width:n-size], row):
		t.rows[n-size] = at.Seconds() // a rest needs only its ends
	default:
		t.rows = append(append(t.rows, at.Seconds()), row...)
		s.spend(size)
	}
}

// watch returns a new stretch once an object changes, so that those at rest crowd out none.
func (s *Sample) watch(object uint64, at time.Duration, row []float64) *stretch {
	switch t := s.watched[object]; {
	case len(s.open) >= windowObjects:
	case t == nil:
		if len(s.watched) < watchedObjects {
			s.watched[object] = &stretch{object, s.current, append([]float64{at.Seconds()}, row...)}
			s.spend(s.width + 1 + allowance)
		}
	case slices.Equal(t.rows[1:], row):
		t.rows[0] = at.Seconds()
	default:
		delete(s.watched, object)
		s.open[object], s.stretches = t, append(s.stretches, t)
		return t
	}
	return nil
}

func (s *Sample) spend(numbers int) {
	s.numbers, *s.budget = s.numbers+numbers, *s.budget-Budget(numbers)
}

// thin gives up every other window once the sample is full.
func (s *Sample) thin() {
	if s.numbers <= sampleNumbers {
		return
	}
	s.skipped = s.skipped<<1 | 1
	s.stretches = slices.DeleteFunc(s.stretches, func(t *stretch) bool {
		if t.window&s.skipped != 0 {
			s.spend(-len(t.rows) - allowance)
		}
		return t.window&s.skipped != 0
	})
}

// Columns returns some of the columns, in the order given. It holds only objects whose rows changed.
func (s *Sample) Columns(columns ...int) Series {
	series := Series{Width: len(columns)}
	for _, t := range s.stretches {
		n := len(t.rows) / (s.width + 1)
		track, numbers := Track{Object: t.object, Points: make([]Point, 0, n)}, make([]float64, 0, n*len(columns))
		for row := range slices.Chunk(t.rows, s.width+1) {
			for _, column := range columns {
				numbers = append(numbers, row[1+column])
			}
			track.Points = append(track.Points, Point{row[0], numbers[len(numbers)-len(columns):]})
		}
		series.Tracks = append(series.Tracks, track)
	}
	return series
}

// Verdict is the outcome of a test.
type Verdict struct {
	Holds bool
	// Why is the evidence either way: a short sentence that starts with "it", and has no full stop.
	Why string
}

func yes(format string, args ...any) Verdict { return Verdict{true, fmt.Sprintf(format, args...)} }
func no(format string, args ...any) Verdict  { return Verdict{false, fmt.Sprintf(format, args...)} }
