package inference

import (
	"fmt"
	"math"
	"slices"
)

// wraps counts the times that a number runs smoothly off one end of a turn and on at the other, and how many of them go up.
func wraps(t *table, s *series, turn float64) (smooth, upward tally) {
	for i := range s.values {
		if step := s.step(t, i); t.follows[i] >= 2 && math.Abs(step) > 0.75*turn {
			flows := carriesOn(math.Remainder(s.step(t, i-1), turn), math.Remainder(step, turn))
			if smooth.add(flows); flows {
				upward.add(step < 0)
			}
		}
	}
	return smooth, upward
}

// withinTurn reports whether a number stays from zero to a turn, or within half a turn of zero.
func (s *series) withinTurn(turn float64) bool {
	return s.reach() <= 0.501*turn || s.low >= 0 && s.high <= 1.001*turn
}

// turnOf returns the value at which a number wraps round, if that is a usual one for an angle, and otherwise zero.
func turnOf(t *table, s *series) float64 {
	turns := []float64{2 * math.Pi, 360}
	if !s.isFloat() {
		turns = []float64{360, 3600, 36000, 2000 * math.Pi, 20000 * math.Pi, math.Ldexp(1, s.bits)}
	}
	for _, turn := range turns {
		if s.withinTurn(turn) && s.span() > 0.9*turn {
			if smooth, _ := wraps(t, s, turn); smooth.yes >= 2 && smooth.share() >= 0.4 {
				return turn
			}
		}
	}
	return 0
}

// findAngles adds Euler angles, or a yaw. A hue or the phase of an animation wraps round too,
// so an angle must rest with the body, or where no body rests, turn both ways.
func (r *reading) findAngles(all []*series, body activity) {
	t := r.table
	all = filter(all, func(s *series) bool { return r.taken.free(s.at, s.end()) })
	for i, s := range all {
		turn := turnOf(t, s)
		if turn == 0 {
			continue
		}
		smooth, upward := wraps(t, s, turn)
		bond := s.bondTo(body)
		if bond == independent || s.oneWay || bond == unknown && (upward.yes == 0 || upward.yes == upward.all) {
			continue
		}
		axes, role := all[i:i+1], "yaw"
		for first := max(0, i-2); first <= i && first+3 <= len(all); first++ {
			if three := all[first : first+3]; adjacent(three...) && !slices.ContainsFunc(three, func(a *series) bool {
				return a.isFloat() != s.isFloat() || !a.withinTurn(turn) || a.span() < turn/8 || a.oneWay || a.homes || !a.flows(0.4) ||
					a.bondTo(body) != bond || bond == unknown && a.low >= 0 && turnOf(t, a) == 0
			}) {
				axes, role = three, "euler"
				break
			}
		}
		first := axes[0].number
		f := first.field(len(axes), role, fmt.Sprintf("it turns smoothly, and wraps around at a full turn %d times", smooth.yes))
		f.Turn, f.holds = turn, func(t *table) bool {
			return !slices.ContainsFunc(axes, func(a *series) bool { return !newSeries(t, a.number).withinTurn(turn) })
		}
		r.add(f)
		if len(axes) == 1 {
			if spin, found := r.findRate(changesOf(axes, turn), "spin", "angle", nil); found {
				spin.Scale *= 2 * math.Pi / turn
				r.add(spin)
			}
		}
		return
	}
}
