package inference

import (
	"fmt"
	"math"

	"snaprelay/games/outline"
	"snaprelay/world"
)

// packing is a quaternion as its three smallest numbers, and the index of the largest, which is left out.
type packing struct {
	first, index number
	scale        float64
	// backward says that the numbers stand in falling order, as when they are shifted into a little-endian integer.
	backward bool
}

// packings lists the usual ones that start at a byte.
func packings(offset int, big bool) (all []packing) {
	add := func(first, index number) {
		half := math.Ldexp(1, first.bits-1) - 0.5
		scales := []float64{math.Sqrt2 / 2 / half, 1 / half}
		if first.isFloat() {
			scales = []float64{1}
		}
		for _, scale := range scales {
			all = append(all, packing{first, index, scale, false}, packing{first, index, scale, true})
		}
	}
	at := 8 * offset
	for _, storage := range []outline.Storage{outline.Unsigned, outline.Signed} {
		for _, bits := range []int{7, 9, 10, 12, 15, 20} {
			for _, spare := range []int{0, 7 - (3*bits+1)%8} {
				add(number{at + spare, bits, storage, big}, number{at + spare + 3*bits, 2, outline.Unsigned, big})
				add(number{at + spare + 2, bits, storage, big}, number{at + spare, 2, outline.Unsigned, big})
			}
		}
	}
	for _, n := range types(offset, big) {
		add(n, number{n.next(3).at, 8, outline.Unsigned, big})
		add(n, number{at - 8, 8, outline.Unsigned, big})
	}
	return all
}

// read also reports whether the number that was left out is the largest.
func (p packing) read(row []byte) (q world.Quat, valid bool) {
	index := int(p.index.raw(row))
	if index > 3 {
		return q, false
	}
	rest, largest := 1.0, 0.0
	for i := range 3 {
		v, to := (p.first.next(i).read(row)-p.first.middle())*p.scale, i
		if p.backward {
			to = 2 - i
		}
		if to >= index {
			to++
		}
		q[to], rest, largest = float32(v), rest-v*v, max(largest, math.Abs(v))
	}
	q[index] = float32(math.Sqrt(max(rest, 0)))
	return q, float64(q[index]) > largest-0.02
}

func (p packing) valid(rows [][]byte) bool {
	wrong := 0
	for _, row := range rows {
		if _, valid := p.read(row); !valid {
			if wrong++; wrong > 1+len(rows)/100 {
				return false
			}
		}
	}
	return true
}

// seamless counts the changes of index at which the rotation turns no further than in the step before.
// Nothing but a packed quaternion does that, since its three numbers jump there.
func (p packing) seamless(t *table) (smooth tally) {
	angle := func(i int) float64 {
		from, _ := p.read(t.rows[i-1])
		to, _ := p.read(t.rows[i])
		return float64(from.TurnTo(to).Length())
	}
	for i, row := range t.rows {
		if t.follows[i] >= 2 && p.index.raw(row) != p.index.raw(t.rows[i-1]) && p.index.raw(t.rows[i-1]) == p.index.raw(t.rows[i-2]) {
			if smooth.add(angle(i) < min(1.5*angle(i-1)+0.03, 1.2)); smooth.all == 16 && smooth.yes < 4 {
				break
			}
		}
	}
	return smooth
}

func (r *reading) findSmallestThree() (f Field, turn attitude, found bool) {
	t := r.table
	var best packing
	var most tally
	for offset := range r.stride {
		for _, p := range packings(offset, r.BigEndian) {
			if !r.taken.free(p.first.at, p.first.next(3).at) || !r.taken.free(p.index.at, p.index.end()) || !p.varies(t.some) || !p.valid(t.some) {
				continue
			}
			if smooth := p.seamless(t); smooth.yes >= 5 && smooth.share() > max(0.6, most.share()) && p.turns(t) {
				best, most = p, smooth
			}
		}
	}
	if most.all == 0 {
		return f, nil, false
	}
	f = best.first.field(3, "smallest_three", fmt.Sprintf("with two bits beside it, it makes a quaternion that turns smoothly through %d of %d changes of those", most.yes, most.all))
	f.Scale, f.Offset, f.holds = best.scale, -best.first.middle()*best.scale, func(t *table) bool { return best.valid(t.rows) }
	r.taken.take(best.index.at, best.index.end())
	if r.turning.moves == nil {
		r.turning = together(newSeries(t, best.first), newSeries(t, best.first.next(1)), newSeries(t, best.first.next(2)))
	}
	return f, func(row []byte) world.Quat { q, _ := best.read(row); return q }, true
}

// turns reports whether the three numbers flow, and one of them over much of its range. Any that stay near a half would be seamless.
func (p packing) turns(t *table) bool {
	var flow tally
	widest := 0.0
	for i := range 3 {
		s := newSeries(t, p.first.next(i))
		flow, widest = flow.plus(s.flow), max(widest, s.span()*p.scale)
	}
	return flow.all >= leastSteps && flow.share() > 0.5 && widest > 0.6
}

// varies reports whether the index takes several values.
func (p packing) varies(rows [][]byte) bool {
	for _, row := range rows {
		if p.index.raw(row) != p.index.raw(rows[0]) {
			return true
		}
	}
	return false
}
