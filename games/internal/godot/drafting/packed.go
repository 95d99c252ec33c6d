package drafting

import (
	"cmp"
	"slices"

	"snaprelay/games/internal/godot/variant"
	"snaprelay/games/internal/inference"
)

// mostPacked is how many methods, the busiest, have their bytes studied.
const mostPacked = 3

// packed is an argument of bytes, which may hold rows.
type packed struct {
	at     int // among the arguments
	sample inference.Sample
	format *inference.Format
}

// findPacked starts a sample of the longest array of bytes in each of the busiest methods that have one.
func (c *Calls) findPacked() {
	methods := slices.SortedStableFunc(slices.Values(c.methods), func(a, b *method) int { return cmp.Compare(b.bytes, a.bytes) })
	found := 0
	for _, m := range methods {
		if m.args == nil || found == mostPacked {
			continue
		}
		longest := 0
		for i, v := range valuesOf(m.samples[len(m.samples)-1].args, 0) {
			if i < len(m.args.items) && m.args.items[i].kind == variant.ByteArray && v.size() > longest {
				m.packed, longest = &packed{at: i}, v.size()
			}
		}
		if m.packed != nil {
			found++
		}
	}
}

func (p *packed) observe(c call) {
	for i, v := range c.args.All() {
		if i == p.at && v.Type() == variant.ByteArray {
			p.sample.Add(uint32(ObjectKey(c.player, c.node)), c.at, v.Text())
		}
	}
}

// judgePacked gives a call in which nothing else is a row the layout of its bytes, if one can be inferred.
func (m *method) judgePacked() {
	if m.packed == nil || m.subjects[0].isRow {
		return
	}
	// A rule has one layout, so it will not do for a method with several kinds.
	if formats, _ := m.packed.sample.Infer(); len(formats) == 1 {
		m.packed.format, m.args.items[m.packed.at].word = formats[0], "bytes"
		m.why = append(m.why, "bytes: "+formats[0].String()+".")
	}
	m.packed.sample = inference.Sample{}
}

// layout returns the format of the method's bytes, or nil.
func (m *method) layout() *inference.Format {
	if m.packed == nil {
		return nil
	}
	return m.packed.format
}

// layoutLines returns a rule's key for a format, in a game with some units to a metre.
func layoutLines(f *inference.Format, unitsPerMetre float64) []string {
	lines := []string{"  layout:", "    " + f.ByteOrder()}
	for _, text := range f.InUnits(unitsPerMetre).Lists() {
		lines = append(lines, "    "+text)
	}
	return lines
}
