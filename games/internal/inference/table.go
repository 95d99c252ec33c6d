package inference

import (
	"cmp"
	"slices"
)

const (
	// A table follows the objects that change most, and some of the others, for up to stretchRows each.
	busyStretches, otherStretches, stretchRows = 64, 48, 48
	// longestStep is the longest pause, in seconds, within a stretch.
	longestStep = 0.6
)

// table is unbroken stretches of objects' rows, one after another.
type table struct {
	rows  [][]byte
	times []float64
	// follows says how many rows of the same stretch come before each.
	follows []int
	// busy is how many rows, from the first, are of the objects that change most.
	busy int
	// some is a small selection of the rows, and first and last are the outer records of some messages.
	some, first, last [][]byte
}

type stretch struct {
	rows    [][]byte
	times   []float64
	changes int // of bytes
}

func newTable(c cut, id identity) *table {
	all := stretches(c, id)
	slices.SortStableFunc(all, func(a, b *stretch) int { return cmp.Compare(b.changes, a.changes) })
	// The very busiest alone would all be tumbling, so a wider choice is thinned.
	lively := min(len(all), 2*busyStretches)
	t := new(table)
	for _, s := range spread(all[:lively], busyStretches) {
		t.add(s)
	}
	t.busy = len(t.rows)
	for _, s := range spread(all[lively:], otherStretches) {
		t.add(s)
	}
	t.some = spread(t.rows, 256)
	for _, m := range spread(c.messages, 64) {
		if n := c.records(m); n > 0 {
			t.first, t.last = append(t.first, c.row(m, 0)), append(t.last, c.row(m, n-1))
		}
	}
	return t
}

func (t *table) add(s *stretch) {
	t.rows, t.times = append(t.rows, s.rows...), append(t.times, s.times...)
	for i := range s.rows {
		t.follows = append(t.follows, i)
	}
}

func stretches(c cut, id identity) (all []*stretch) {
	times := hostTimes(c.messages, c.header)
	open := map[uint64]*stretch{}
	for at, m := range c.messages {
		if at > 0 && m.window != c.messages[at-1].window {
			clear(open)
		}
		for i := range c.records(m) {
			row := c.row(m, i)
			key := id.of(row, i)
			s := open[key]
			if s != nil && times[at] <= s.times[len(s.times)-1] {
				continue
			}
			if s == nil || len(s.rows) == stretchRows || times[at]-s.times[len(s.times)-1] > longestStep {
				s = new(stretch)
				open[key], all = s, append(all, s)
			} else {
				for j, b := range s.rows[len(s.rows)-1] {
					if b != row[j] {
						s.changes++
					}
				}
			}
			s.rows, s.times = append(s.rows, row), append(s.times, times[at])
		}
	}
	return filter(all, func(s *stretch) bool { return len(s.rows) >= 3 })
}

// column reads a number in every row.
func (t *table) column(n number) []float64 {
	values := make([]float64, len(t.rows))
	for i, row := range t.rows {
		values[i] = n.read(row)
	}
	return values
}

// seconds is the time since the row before, which must be of the same stretch.
func (t *table) seconds(i int) float64 { return t.times[i] - t.times[i-1] }

// neverChanges reports whether a number stays the same throughout each stretch.
func (t *table) neverChanges(n number) bool {
	for i, row := range t.rows {
		if t.follows[i] > 0 && n.raw(row) != n.raw(t.rows[i-1]) {
			return false
		}
	}
	return true
}
