package inference

import (
	"fmt"
	"math"
	"strings"

	"snaprelay/world"
)

// attitude reads a rotation from a row.
type attitude func(row []byte) world.Quat

// length is that of a vector of numbers, as they are stored.
func (n number) length(row []byte, count int) float64 {
	total := 0.0
	for i := range count {
		v := n.next(i).read(row) - n.middle()
		total += v * v
	}
	return math.Sqrt(total)
}

// keepsLength counts the rows in which a vector has some length. It leaves out those that have yet to be set.
func (n number) keepsLength(rows [][]byte, count int, length float64) (keeps tally) {
	within := 2e-3
	if !n.isFloat() {
		within += 2 / length
	}
	for _, row := range rows {
		if own := n.length(row, count); own != 0 {
			if keeps.add(math.Abs(own/length-1) <= within); keeps.all-keeps.yes > 2+len(rows)/50 {
				return keeps.none()
			}
		}
	}
	return keeps
}

// unitAt tests whether some numbers always have one length, while they turn.
func (r *reading) unitAt(n number, count int) (f Field, is bool) {
	t, length := r.table, 1.0
	if !n.isFloat() {
		var lengths []float64
		for _, row := range spread(t.some, 15) {
			lengths = append(lengths, n.length(row, count))
		}
		if length = quantile(lengths, 0.5); length < 100 {
			return f, false
		}
	}
	if n.keepsLength(t.some, count, length).share() < 0.98 {
		return f, false
	}
	var axes []*series
	var flow tally
	flat := ""
	for i := range count {
		s := newSeries(t, n.next(i))
		switch axes, flow = append(axes, s), flow.plus(s.flow); {
		case s.span() > 0.05*length && s.sweeps(t, length):
		case s.span() == 0 && math.Abs(s.high-n.middle()) <= n.quantum(0) || n.isFloat() && s.reach() > 1e-20 && s.reach() < 0.05 && s.pace > 0:
			flat += "xyzw"[i : i+1]
		default:
			return f, false
		}
	}
	// A vector beside a number that is always zero has the same length with it. So only a turn about one axis may leave an end at zero.
	flatEnd := strings.ContainsAny(flat, "x"+"xyzw"[count-1:count])
	if flatEnd && (count < 4 || len(flat) != 2) || flow.all < leastSteps || flow.share() < 0.4 {
		return f, false
	}
	// Nor does a small number at either end change it much.
	if !flatEnd && (n.keepsLength(t.some, count-1, length).share() > 0.9 || n.next(1).keepsLength(t.some, count-1, length).share() > 0.9) {
		return f, false
	}
	keeps := n.keepsLength(t.rows, count, length)
	f = n.field(count, "direction", fmt.Sprintf("it turns smoothly, and has length 1 in %d of %d records", keeps.yes, keeps.all))
	if !n.isFloat() {
		for _, round := range []float64{math.Exp2(math.Round(math.Log2(length))) - 1, math.Round(length/1000) * 1000} {
			if math.Abs(round-length) < 1+1e-4*length {
				length = round
			}
		}
		f.Scale, f.Offset = 1/length, -n.middle()/length
	}
	f.holds = func(t *table) bool {
		keeps := n.keepsLength(t.rows, count, length)
		return keeps.all == 0 || keeps.share() > 0.95
	}
	if r.turning.moves == nil {
		r.turning = together(axes...)
	}
	return f, keeps.share() >= 0.98
}

// sweeps reports whether a number takes several magnitudes. One that only flips between its extremes has been read with the wrong sign.
func (s *series) sweeps(t *table, length float64) bool {
	least, most := math.Inf(1), 0.0
	for _, row := range t.some {
		least, most = min(least, s.length(row, 1)), max(most, s.length(row, 1))
	}
	return most-least > 0.02*length
}

// findUnit returns the first vector of some size that has length 1.
func (r *reading) findUnit(count int) (Field, number, bool) {
	for offset := range r.stride {
		for _, n := range types(offset, r.BigEndian) {
			if r.taken.free(n.at, n.next(count).at) {
				if f, is := r.unitAt(n, count); is {
					return f, n, true
				}
			}
		}
	}
	return Field{}, number{}, false
}

// findRotation adds a quaternion with its spin, or else a direction.
func (r *reading) findRotation() {
	if f, n, found := r.findUnit(4); found {
		r.addQuaternion(f, n)
		return
	}
	if f, turn, found := r.findSmallestThree(); found {
		r.add(f)
		r.addSpin(turn)
		return
	}
	for _, count := range []int{3, 2} {
		if f, _, found := r.findUnit(count); found {
			r.add(f)
			return
		}
	}
}

// addQuaternion tells where w stands by the spin, or else by its being the larger: most things stay near their first attitude.
func (r *reading) addQuaternion(f Field, n number) {
	roles := [2]string{"quaternion", "quaternion_wxyz"}
	lead, likelier := 0.0, 0
	for _, row := range r.table.some {
		lead += math.Abs(n.read(row)-n.middle()) - math.Abs(n.next(3).read(row)-n.middle())
	}
	if lead > 0 {
		likelier = 1
	}
	f.Role = roles[likelier]
	r.add(f)
	at := len(r.Record) - 1
	for _, wFirst := range []int{likelier, 1 - likelier} {
		if r.addSpin(func(row []byte) (q world.Quat) {
			length := n.length(row, 4)
			for i := range q {
				q[i] = float32((n.next((i+wFirst)%4).read(row) - n.middle()) / length)
			}
			return q
		}) {
			r.Record[at].Role = roles[wFirst]
			return
		}
	}
}

func (r *reading) addSpin(turn attitude) bool {
	f, found := r.findRate(func(t *table) [][]change {
		axes := make([][]change, 3)
		for i, row := range t.rows {
			if t.follows[i] > 0 {
				for axis, by := range turn(t.rows[i-1]).TurnTo(turn(row)) {
					if math.Abs(float64(by)) > 0.01 {
						axes[axis] = append(axes[axis], change{i, float64(by) / t.seconds(i)})
					}
				}
			}
		}
		return [][]change{briskest(axes[0]), briskest(axes[1]), briskest(axes[2])}
	}, "spin", "rotation", nil)
	if found {
		r.add(f)
	}
	return found
}
