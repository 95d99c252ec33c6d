package inference

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// mostAxes bounds the numbers that are tried together.
const mostAxes = 24

// place is some numbers that may be a position, with the case for it.
type place struct {
	axes     []*series // in the order of the wire
	score    float64
	reasons  []string
	velocity []Field
}

func (p *place) note(score float64, reason string) {
	if p.score += score; reason != "" {
		p.reasons = append(p.reasons, reason)
	}
}

func (p *place) falls() bool {
	return slices.ContainsFunc(p.axes, func(s *series) bool { return s.fall.found() })
}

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
	return a.isFloat() == b.isFloat() && (!a.isFloat() || a.bits == b.bits) && a.pace < 16*b.pace && b.pace < 16*a.pace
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
			if middle := r.levelBetween(a, b); middle != nil {
				places = append(places, r.weigh(a, b, middle))
			}
			for _, c := range axes {
				if c != a && c != b && isThirdAxis(a, b, c) {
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

// levelBetween returns the number between two axes, if it is of their type and never moves: the height on a flat floor.
func (r *reading) levelBetween(a, b *series) *series {
	n := a.next(1)
	if n.end() != b.at || a.bits != b.bits || !r.taken.free(n.at, n.end()) {
		return nil
	}
	s := newSeries(r.table, n)
	if s.pace > 0 || s.reach() > 2*max(a.reach(), b.reach()) || n.isFloat() && s.reach() > 0 && !n.plausible(r.table.some) {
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
	case !between && (c.oneWay || c.homes && !beside || c.isGauge() || c.isRate):
		return false
	default:
		// With nothing at rest to go by, it must stand in line and be much like the others.
		return bond == bound || bond == unknown && (between || beside && c.span() < 2*max(a.span(), b.span()) && (c.low < 0) == (a.low < 0))
	}
}

// weigh makes the case for two axes, and perhaps a third.
func (r *reading) weigh(a, b, third *series) *place {
	p := &place{axes: []*series{a, b}}
	if third != nil {
		p.axes, p.score = append(p.axes, third), 2
		slices.SortFunc(p.axes, func(a, b *series) int { return a.at - b.at })
	}
	p.note(-math.Abs(math.Log2(a.span()/b.span()))/2, fmt.Sprintf("%d%% of %d steps carry on from the last",
		tally{a.flow.yes + b.flow.yes, a.flow.all + b.flow.all}.percent(), a.flow.all+b.flow.all))
	if adjacent(p.axes...) {
		p.note(2, "")
	}
	switch one, other := a.bondTo(b.activity), b.bondTo(a.activity); {
	case one == bound && other == bound:
		p.note(3, "its axes start and stop together")
	case one == unknown && other == unknown:
	case one == unknown || other == unknown:
		p.note(-5, "") // one of them rests, and the other never does
	case !adjacent(a, b) || third != nil:
		p.note(-3, "")
	}
	if r.turning.moves != nil {
		if bond := together(p.axes...).bondTo(r.turning); bond == bound {
			p.note(2, "it rests when the rotation does")
		} else if bond == independent {
			p.note(-1, "")
		}
	}
	if p.falls() {
		p.note(2, "it falls")
	}
	for _, s := range []*series{a, b} {
		if s.isGauge() {
			p.note(-3, "")
		}
		if s.oneWay {
			p.note(-2, "")
		}
	}
	if a.isRate && b.isRate {
		p.note(-6, "")
	}
	if a.isFloat() && max(a.reach(), b.reach()) <= math.Pi+0.01 {
		p.note(-1.5, "") // as angles do
	}
	return p
}

// fields returns the position as one field, or as one for each axis.
func (p *place) fields(scale float64) []Field {
	why := "it moves smoothly: " + strings.Join(p.reasons, ", ")
	holds := func(t *table) bool {
		var flow tally
		for _, axis := range p.axes {
			s := newSeries(t, axis.number)
			flow = tally{flow.yes + s.flow.yes, flow.all + s.flow.all}
		}
		return flow.all < 4*leastSteps || flow.share() > 0.35
	}
	var fields []Field
	for i, s := range p.axes {
		f := s.field(1, "xyz"[i:i+1], why)
		f.Scale, f.holds = scale, holds
		fields, why = append(fields, f), ""
	}
	if adjacent(p.axes...) && !slices.ContainsFunc(p.axes, func(s *series) bool { return s.storage != p.axes[0].storage }) {
		fields[0].Count, fields[0].Role = uint8(len(fields)), "position"
		return fields[:1]
	}
	return fields
}

// amongPeers reports whether some rows hold values like the position's. A header that was taken for a record does not.
func (p *place) amongPeers(rows [][]byte) bool {
	var near tally
	for _, row := range rows {
		near.add(!slices.ContainsFunc(p.axes, func(s *series) bool {
			v := math.Abs(s.read(row))
			return s.isFloat() && !(v == 0 || v > 1e-25 && v < 1e3*(1+s.reach()))
		}))
	}
	return near.share() > 0.75
}
