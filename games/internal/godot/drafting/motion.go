package drafting

import (
	"cmp"
	"math"
	"slices"

	"snaprelay/games/draft"
	"snaprelay/games/internal/evidence"
	"snaprelay/games/internal/godot/variant"
)

// Watched is a value whose numbers start at some column of a sample.
type Watched struct {
	Type   variant.Type
	Sample *evidence.Sample
	Column int
}

// Part is a value, or some floats in a row, that plays a role.
type Part struct {
	// Role is position, transform, rotation, direction, velocity or spin.
	Role string
	// Values are indexes among those that were watched.
	Values []int
	Why    string

	kind   variant.Type
	series evidence.Series
}

// Motion is what the values of one kind of object stand for.
type Motion struct {
	Parts []Part

	position, rotation *evidence.Series
	free               []Part
}

// Vocabulary says what a config can name.
type Vocabulary struct{ Directions, SeparateQuaternions bool }

// FindMotion judges the values of one kind of object. beside is the motion that other messages give the same objects, if any.
func FindMotion(values []Watched, words Vocabulary, beside *Motion) *Motion {
	m := &Motion{free: candidates(values)}
	isQuat := func(p Part) bool {
		return p.kind == variant.Quat || p.kind == variant.Real && words.SeparateQuaternions
	}
	m.take("rotation", isQuat, evidence.Quaternion)
	if beside == nil {
		m.findPosition()
	} else {
		m.position, m.rotation = beside.position, cmp.Or(m.rotation, beside.rotation)
	}
	if m.position != nil {
		m.take("velocity", isVector, func(s evidence.Series) evidence.Verdict { return evidence.Velocity(s, *m.position) })
	}
	m.findRotation(words)
	if m.rotation != nil {
		m.take("spin", isAngles, func(s evidence.Series) evidence.Verdict { return evidence.Spin(s, *m.rotation) })
	}
	slices.SortFunc(m.Parts, func(a, b Part) int { return a.Values[0] - b.Values[0] })
	m.free = nil
	return m
}

// candidates returns each value, after each run of floats that could be the axes of one.
func candidates(values []Watched) (parts []Part) {
	for _, length := range []int{4, 3, 2, 1} {
		for first := 0; first+length <= len(values); first++ {
			head := values[first]
			p, columns := Part{kind: head.Type}, []int(nil)
			for i, v := range values[first:][:length] {
				if length == 1 || v == (Watched{variant.Real, head.Sample, head.Column + i}) {
					p.Values = append(p.Values, first+i)
				}
			}
			for i := range length * head.Type.Numbers() {
				columns = append(columns, head.Column+i)
			}
			if len(p.Values) == length && MayBeMotion(head.Type) {
				p.series = head.Sample.Columns(columns...)
				parts = append(parts, p)
			}
		}
	}
	return parts
}

func isVector(p Part) bool { return p.series.Width == 2 || p.series.Width == 3 }
func isAngles(p Part) bool { return p.series.Width == 1 || p.kind == variant.Vector3 }

func (p Part) overlaps(q Part) bool {
	return slices.ContainsFunc(p.Values, func(i int) bool { return slices.Contains(q.Values, i) })
}

// take gives a role to the first value that suits it and passes a test, unless one has that role.
func (m *Motion) take(role string, suits func(Part) bool, test func(evidence.Series) evidence.Verdict) {
	for _, p := range m.free {
		if m.has(role) || !suits(p) {
			continue
		}
		if v := test(p.series); v.Holds {
			m.give(role, p, v.Why)
			return
		}
	}
}

func (m *Motion) give(role string, p Part, why string) {
	if role == "rotation" {
		m.rotation = &p.series
	}
	m.Parts, m.free = append(m.Parts, Part{Role: role, Values: p.Values, Why: why}), slices.DeleteFunc(m.free, p.overlaps)
}

func (m *Motion) has(role string) bool {
	return slices.ContainsFunc(m.Parts, func(p Part) bool { return p.Role == role })
}

// findPosition chooses among the values that move like one, which velocities and Euler angles may do too.
func (m *Motion) findPosition() {
	var best Part
	var place evidence.Series
	var most []int
	for _, p := range m.free {
		series, test, isTransform := p.series, evidence.Position, p.kind == variant.Transform || p.kind == variant.Transform2D
		switch {
		case isTransform && !m.has("rotation"):
			_, series = splitTransform(p)
		case !isVector(p) || evidence.Wraps(series).Holds:
			continue
		case p.kind == variant.Real:
			test = evidence.Axes
		}
		v := test(series)
		if !v.Holds {
			continue
		}
		hasVelocity := slices.ContainsFunc(m.free, func(q Part) bool { return !q.overlaps(p) && evidence.Velocity(q.series, series).Holds })
		if score := ranks(isTransform, hasVelocity, series.Span() > 2*math.Pi, len(p.Values) == 1); slices.Compare(score, most) > 0 {
			p.Why = v.Why
			best, place, most = p, series, score
		}
	}
	switch {
	case most == nil:
		return
	case most[0] > 0:
		basis, _ := splitTransform(best)
		m.rotation = &basis
		m.give("transform", best, best.Why)
	default:
		m.give("position", best, best.Why)
	}
	m.position = &place
}

func ranks(tests ...bool) []int {
	score := make([]int, len(tests))
	for i, holds := range tests {
		if holds {
			score[i] = 1
		}
	}
	return score
}

func splitTransform(p Part) (basis, origin evidence.Series) {
	n := 2
	if p.kind == variant.Transform {
		n = 3
	}
	return p.series.Part(0, n*n), p.series.Part(n*n, n)
}

func (m *Motion) findRotation(words Vocabulary) {
	if m.has("transform") {
		return
	}
	m.take("rotation", func(p Part) bool { return p.kind == variant.Basis }, func(s evidence.Series) evidence.Verdict {
		if v := evidence.Basis(s); v.Holds || m.position == nil {
			return v
		}
		return evidence.Verdict{Holds: true, Why: "it is a Basis, beside a position"}
	})
	m.take("rotation", func(p Part) bool {
		return p.series.Width == 3 && p.kind == variant.Real && evidence.Wraps(p.series.Axis(2)).Holds &&
			(evidence.Wraps(p.series.Axis(0)).Holds || evidence.Wraps(p.series.Axis(1)).Holds)
	}, evidence.Wraps)
	m.take("rotation", isAngles, evidence.Wraps)
	if m.position == nil {
		return
	}
	isDirection := func(p Part) bool { return isVector(p) && len(p.Values) == 1 && evidence.Direction(p.series).Holds }
	m.take("rotation", func(p Part) bool { return isAngles(p) && p.series.Width <= m.position.Width && !isDirection(p) }, evidence.Angle)
	if words.Directions && !m.has("rotation") {
		m.take("direction", isDirection, evidence.Direction)
	}
}

// DraftUnits comes before Draft. It writes the scale that the best-seen position shows. One in 3D counts first, since a 2D one may then be a cursor.
func (c *Calls) DraftUnits(s *draft.Sheet, motions []*Motion) {
	var best evidence.Series
	for _, m := range motions {
		if p := m.position; p != nil && cmp.Or(cmp.Compare(p.Width, best.Width), cmp.Compare(len(p.Tracks), len(best.Tracks))) > 0 {
			best = *p
		}
	}
	if best.Width == 0 {
		if i := slices.IndexFunc(c.methods, func(m *method) bool { return m.layout() != nil }); i >= 0 {
			for _, text := range c.methods[i].layout().World.Units() {
				s.Line("  %s", text)
			}
		}
		return
	}
	units, v := evidence.UnitsPerMetre(best)
	c.units = units
	s.Line("  # The tolerance is in metres. Of the position in %dD, %s.", best.Width, v.Why)
	s.Line("  units_per_metre: %v # too few costs bytes, and too many costs precision", units)
	if best.Width == 2 {
		s.Line("  dimensions: 2")
	}
}
