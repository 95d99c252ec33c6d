package inference

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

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

// weigh makes the case for two axes, and perhaps a third.
func (r *reading) weigh(a, b, third *series) *place {
	p := &place{axes: []*series{a, b}}
	if third != nil {
		p.axes, p.score = append(p.axes, third), 2
		slices.SortFunc(p.axes, func(a, b *series) int { return a.at - b.at })
	}
	p.note(-math.Abs(math.Log2(a.span()/b.span()))/2, fmt.Sprintf("%d%% of %d steps continue the one before",
		a.flow.plus(b.flow).percent(), a.flow.all+b.flow.all))
	if adjacent(p.axes...) {
		p.note(2, "")
	}
	switch one, other := a.bondTo(b.activity), b.bondTo(a.activity); {
	case one == bound && other == bound:
		p.note(3, "its axes start and stop together")
	case one == unknown || other == unknown:
		if one == independent || other == independent {
			p.note(-5, "") // one of them rests, and the other never does
		}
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
			p.note(-4, "")
		}
	}
	if a.oneWay || b.oneWay {
		p.note(-3.5, "") // as a distance covered does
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
			flow = flow.plus(s.flow)
		}
		return flow.all < 4*leastSteps || flow.share() > 0.35
	}
	var fields []Field
	for i, s := range p.axes {
		f := s.field(1, "xyz"[i:i+1], why)
		f.Scale, f.holds = scale, holds
		fields, why = append(fields, f), ""
	}
	// A height that differs between objects and never changes could be anything, and costs nothing as it is.
	if middle := p.axes[1]; middle.pace == 0 && middle.span() > 0 && len(p.velocity) != 1 {
		return slices.Delete(fields, 1, 2)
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
