package inference

import (
	"fmt"
	"math"
	"slices"
)

// change is how fast something changed on the way to a row.
type change struct {
	row  int
	rate float64
}

// changes measures something in a table: for each axis, its clearest changes.
type changes func(*table) [][]change

// briskest keeps the changes that stand well clear of rounding and tremors.
func briskest(all []change) []change {
	sizes := make([]float64, len(all))
	for i, c := range all {
		sizes[i] = math.Abs(c.rate)
	}
	least := quantile(sizes, 0.9) / 4
	return spread(filter(all, func(c change) bool { return math.Abs(c.rate) >= least }), 160)
}

// changesOf measures numbers, which wrap round at a turn unless that is zero.
func changesOf(axes []*series, turn float64) changes {
	return func(t *table) (all [][]change) {
		for _, axis := range axes {
			var own []change
			for i, row := range t.rows {
				if t.follows[i] == 0 {
					continue
				}
				step := axis.read(row) - axis.read(t.rows[i-1])
				if turn > 0 {
					step = math.Remainder(step, turn)
				}
				if math.Abs(step) > 3*axis.quantum(axis.read(row)) {
					own = append(own, change{i, step / t.seconds(i)})
				}
			}
			all = append(all, briskest(own))
		}
		return all
	}
}

// follow returns the usual ratio of some changes to a number, and how often that holds. It is the number's
// value before or after the step, or their mean, as engines differ.
func follow(t *table, of []change, n number) (ratio float64, agree tally) {
	ends := func(c change) (before, after float64) {
		return n.read(t.rows[c.row-1]) - n.middle(), n.read(t.rows[c.row]) - n.middle()
	}
	var ratios []float64
	var sameSign tally
	for _, c := range of {
		before, after := ends(c)
		if sameSign.add(c.rate*(before+after) > 0); sameSign.all == 24 && sameSign.share() < 0.7 {
			return 0, sameSign.none()
		}
		ratios = append(ratios, 2*c.rate/(before+after))
	}
	ratio = quantile(ratios, 0.5)
	for _, c := range of {
		before, after := ends(c)
		near := func(v float64) bool { return math.Abs(v*ratio/c.rate-1) < 0.15 }
		agree.add(ratio > 0 && (near((before+after)/2) || near(after) || near(before)))
	}
	return ratio, agree
}

// rateAt tests whether the numbers from one on are the rate of each axis. A level axis has a rate of zero.
func rateAt(t *table, axes [][]change, first number) (ratio float64, agree tally, is bool) {
	for i, of := range axes {
		n := first.next(i)
		if len(of) < leastSteps {
			if i != 1 || len(axes) != 3 || slices.ContainsFunc(t.some, func(row []byte) bool { return math.Abs(n.read(row)-n.middle()) > 0.5 }) {
				return 0, agree, false
			}
			continue
		}
		own, agrees := follow(t, of, n)
		if agrees.share() < 0.5 || ratio != 0 && math.Abs(own/ratio-1) > 0.2 {
			return 0, agree, false
		}
		if agree = agree.plus(agrees); ratio == 0 {
			ratio = own
		}
	}
	return ratio, agree, true
}

// findRate returns the free numbers that best follow some changes. Its Scale gives the changes' units.
func (r *reading) findRate(measure changes, role, of string, avoid []*series) (best Field, found bool) {
	axes, most := measure(r.table), 0.0
	for offset := range r.stride {
		for _, n := range types(offset, r.BigEndian) {
			whole := number{at: n.at, bits: len(axes) * n.bits}
			if !r.taken.free(n.at, whole.end()) || slices.ContainsFunc(avoid, func(s *series) bool { return s.overlaps(whole) }) {
				continue
			}
			// One integer alone could be part of a wider one, or take in a neighbour.
			if len(axes) == 1 && (!n.isFloat() || n.bits == 16) {
				continue
			}
			ratio, agree, is := rateAt(r.table, axes, n)
			if is && !n.isFloat() && n.bits > 16 && n.fillsTopByte(r.table.some) {
				continue // it is a narrower one, with another field for its low bytes
			}
			if !is || agree.share() <= most {
				continue
			}
			if round, is := nearRound(ratio); is {
				ratio = round
			} else if n.isFloat() && math.Abs(ratio-1) < 0.25 {
				ratio = 1
			}
			best = n.field(len(axes), role, fmt.Sprintf("it matches %d%% of %d changes of the %s", agree.percent(), agree.all, of))
			best.Scale, best.Offset, most, found = ratio, -n.middle()*ratio, agree.share(), true
			best.holds = func(t *table) bool {
				for i, own := range measure(t) {
					if _, agree := follow(t, own, n.next(i)); agree.all >= 4*leastSteps && agree.share() < 0.25 {
						return false
					}
				}
				return true
			}
		}
	}
	return best, found
}

// findVelocity returns one field for all of a position's axes, or one for each.
func (r *reading) findVelocity(axes []*series) []Field {
	if f, found := r.findRate(changesOf(axes, 0), "velocity", "position", axes); found {
		return []Field{f}
	}
	var fields []Field
	for i := range axes {
		f, found := r.findRate(changesOf(axes[i:i+1], 0), "v"+"xyz"[i:i+1], "position", axes)
		if !found || slices.ContainsFunc(fields, func(g Field) bool { return g.At < f.End() && f.At < g.End() }) {
			return nil
		}
		fields = append(fields, f)
	}
	return fields
}
