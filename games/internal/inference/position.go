package inference

import (
	"cmp"
	"math"
	"slices"
)

// mostAxes bounds the numbers that are tried together.
const mostAxes = 24

func adjacent(axes ...*series) bool {
	for i := 1; i < len(axes); i++ {
		if axes[i].at != axes[i-1].end() || axes[i].bits != axes[0].bits {
			return false
		}
	}
	return true
}

// alike reports whether two numbers could be axes of one space.
func alike(a, b *series) bool {
	return a.isFloat() == b.isFloat() && a.bits == b.bits && a.pace < 16*b.pace && b.pace < 16*a.pace
}

// inStep reports whether two numbers change in one proportion, as those of a scale or a fading colour do.
func inStep(t *table, a, b *series) bool {
	var aa, ab, bb float64
	for i := range t.rows {
		if da, db := a.step(t, i), b.step(t, i); math.Abs(da) < 4*a.pace && math.Abs(db) < 4*b.pace {
			aa, ab, bb = aa+da*da, ab+da*db, bb+db*db
		}
	}
	return ab*ab > 0.98*aa*bb
}

// findPosition returns the two or three numbers that move most like a body, unless others do so just as well.
func (r *reading) findPosition(all []*series) *place {
	axes := filter(all, func(s *series) bool { return s.flows(0.35) && s.pace < s.span()/3 && turnOf(r.table, s) == 0 })
	axes = axes[:min(len(axes), mostAxes)]
	for _, s := range axes {
		s.fall = findFall(r.table, s)
		own := changesOf([]*series{s}, 0)(r.table)[0]
		for _, other := range axes {
			_, agree := follow(r.table, own, other.number)
			other.isRate = other.isRate || agree.all >= leastSteps && agree.share() > 0.6
		}
	}
	var places []*place
	for i, a := range axes {
		for _, b := range axes[i+1:] {
			if !alike(a, b) || inStep(r.table, a, b) || !a.flows(0.55) || !b.flows(0.55) || a.homes && !a.fall.found() || b.homes && !b.fall.found() {
				continue
			}
			places = append(places, r.weigh(a, b, nil))
			thirds := filter(axes, func(c *series) bool { return c != a && c != b && isThirdAxis(a, b, c) })
			if middle := r.levelBetween(a, b); middle != nil && len(thirds) == 0 {
				thirds = append(thirds, middle)
			}
			for _, c := range thirds {
				if !a.oneWay && !b.oneWay || adjacent(a, c, b) && c.pace == 0 || c.fall.found() {
					places = append(places, r.weigh(a, b, c))
				}
			}
		}
	}
	// Beside a rotation that rests, or numbers that do so here and there, those that never rest need more to show.
	if resting := filter(axes, func(s *series) bool { return s.rests() && !s.homes && !s.oneWay && !s.isRate }); len(resting) >= 2 || r.turning.rests() {
		for _, p := range places {
			if !together(p.axes...).rests() && !p.falls() {
				p.note(-4, "")
			}
		}
	}
	byScore := func(a, b *place) int { return cmp.Compare(b.score, a.score) }
	slices.SortStableFunc(places, byScore)
	var best []*place
	for _, p := range places {
		if len(best) < 8 && !slices.ContainsFunc(best, func(q *place) bool { return slices.Equal(p.axes, q.axes) }) {
			if p.velocity = r.findVelocity(p.axes); p.velocity != nil {
				p.note(5, "a velocity matches it")
			}
			best = append(best, p)
		}
	}
	if slices.SortStableFunc(best, byScore); len(best) == 0 || best[0].score < 1 {
		return nil
	}
	return r.undisputed(best[0], best[1:])
}

// undisputed keeps the axes on which a place and its close rivals agree. One that moves with it, as a target does, is no rival.
func (r *reading) undisputed(p *place, rivals []*place) *place {
	agreed := p.axes
	for _, rival := range rivals {
		shared := filter(p.axes, func(s *series) bool { return slices.Contains(rival.axes, s) })
		if rival.score > p.score-0.75 && len(shared) < len(rival.axes) && (len(shared) > 0 || together(p.axes...).bondTo(together(rival.axes...)) != bound) {
			agreed = filter(agreed, func(s *series) bool { return slices.Contains(shared, s) })
		}
	}
	if len(agreed) < 2 {
		return nil
	}
	if len(agreed) < len(p.axes) {
		p.axes, p.velocity = agreed, r.findVelocity(agreed)
	}
	return p
}

// levelBetween returns the number between two axes, if it is of their type and moves only when they do: a height, on a floor that is mostly flat.
func (r *reading) levelBetween(a, b *series) *series {
	n := a.next(1)
	if n.end() != b.at || a.bits != b.bits || !r.taken.free(n.at, n.end()) {
		return nil
	}
	s := newSeries(r.table, n)
	alone := s.moves.shared(together(a, b).still) > 0 || s.pace > 0 && !together(a, b).rests()
	if alone || s.oneWay && s.flows(0.35) || s.pace > 4*max(a.pace, b.pace) || s.reach() > 2*max(a.reach(), b.reach()) || n.isFloat() && s.reach() > 0 && !n.plausible(r.table.some) {
		return nil
	}
	return s
}

func isThirdAxis(a, b, c *series) bool {
	between := adjacent(a, c, b)
	beside := between || adjacent(a, b, c) || adjacent(c, a, b)
	switch bond := c.bondTo(together(a, b)); {
	case !alike(a, c) || !alike(b, c):
		return false
	case c.fall.found() && (beside || bond != independent):
		return true
	case c.oneWay || !between && (c.homes && !beside || c.isGauge() || c.isRate):
		return false
	default:
		// With nothing at rest to go by, it must stand in line and be much like the others.
		return bond == bound || bond == unknown && (between || beside && c.span() < 2*max(a.span(), b.span()) && (c.low < 0) == (a.low < 0))
	}
}
