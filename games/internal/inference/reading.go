package inference

import (
	"errors"
	"fmt"
	"slices"

	"snaprelay/games/outline"
)

// reading is a format in the making, for one cut.
type reading struct {
	Format
	cut
	table *table
	taken claims
	// turning is the activity of the rotation, once one is found.
	turning activity
}

// read works out the header and the record. The stream has all the studied messages, of whatever kind.
func read(c cut, stream []message) (*reading, error) {
	r := &reading{cut: c, taken: claims{size: 8 * c.stride}}
	r.HeaderSize, r.Stride, r.TrailerSize = c.header, c.stride, c.trailer
	found := func(format string, args ...any) error {
		return fmt.Errorf("%d messages have records of %d bytes after a header of %d, but %w", len(c.messages), c.stride, c.header, fmt.Errorf(format, args...))
	}
	if r.table = newTable(c, r.id); r.table.busy < 2*leastSteps {
		return nil, found("no object could be followed through them")
	}
	little, big := newSegmenter(r.table, c.stride, false), newSegmenter(r.table, c.stride, true)
	_, littleCost := little.divide(&r.taken)
	_, bigCost := big.divide(&r.taken)
	s := little
	if r.BigEndian = bigCost < littleCost; r.BigEndian {
		s = big
	}
	if err := r.readHeader(stream); err != nil {
		return nil, found("%w", err)
	}
	if len(r.messages) < len(c.messages) {
		if r.table = newTable(r.cut, r.id); r.table.busy < 2*leastSteps {
			return nil, found("no object could be followed through them")
		}
		s = newSegmenter(r.table, c.stride, r.BigEndian)
	}
	if err := r.readRecord(s); err != nil {
		return nil, found("%w", err)
	}
	return r, nil
}

func (r *reading) add(fields ...Field) {
	for _, f := range fields {
		r.Record = append(r.Record, f)
		r.taken.take(f.At, f.End())
	}
}

// readRecord starts with what is easiest to prove, so that those bytes cannot be taken for something else.
func (r *reading) readRecord(s *segmenter) error {
	r.taken.take(r.id.at, r.id.end())
	r.findRotation()
	all := s.series(&r.taken)
	p := r.findPosition(all)
	if p == nil || p.score < 6 || !p.axes[0].isFloat() {
		s.packed = true
		packed := s.series(&r.taken)
		if other := r.findPosition(packed); other != nil && (p == nil || other.score > p.score-1) {
			all, p = packed, other
		}
	}
	if p == nil {
		return errors.New("no numbers in them are proven to be a position")
	}
	if !p.amongPeers(r.table.first) || !p.amongPeers(r.table.last) {
		return errors.New("it is not clear where the records start and end")
	}
	var scale float64
	r.World, scale = findWorld(p.axes)
	r.add(p.fields(scale)...)
	for _, f := range p.velocity {
		if scale != 0 {
			f.Scale, f.Offset = f.Scale*scale, f.Offset*scale
		}
		r.add(f)
	}
	if r.turning.moves == nil {
		r.findAngles(all, together(p.axes...))
	}
	r.addSmooth(all)
	if r.id.bits > 0 {
		id := r.id.number
		id.big = r.BigEndian
		id = id.widened(r.table.rows, &r.taken, r.table.neverChanges)
		r.Record = append(r.Record, id.field(1, "id", r.id.why))
	}
	sortFields(r.Record)
	return nil
}

// addSmooth marks the other numbers that flow. They keep every bit.
func (r *reading) addSmooth(all []*series) {
	numbers := 0
	for _, f := range r.Record {
		numbers += int(f.Count)
	}
	for _, s := range all {
		if numbers < outline.MostNumbers/2 && s.bits <= 32 && s.flows(0.7) && r.taken.free(s.at, s.end()) {
			r.add(s.field(1, "smooth", fmt.Sprintf("%d%% of its steps continue the one before, but it is not proven to be motion", s.flow.percent())))
			numbers++
		}
	}
}

func (r *reading) roundedBits() (bits int) {
	for _, f := range r.Record {
		if f.Rounded() {
			bits += f.End() - f.At
		}
	}
	return bits
}

// axisSpacing returns the bytes from the position's first axis to its second, if those are fields of their own.
func (r *reading) axisSpacing() int {
	axes := filter(r.Record, func(f Field) bool { return f.Role == "x" || f.Role == "y" || f.Role == "z" })
	if len(axes) < 2 {
		return 0
	}
	return (axes[1].At - axes[0].At) / 8
}

// mayBeCutShort reports whether a number of motion could lie across the record's ends, which is unlikely if it starts with its id.
func (r *reading) mayBeCutShort() bool {
	return r.Record[0].At != 0 || r.Record[0].Role != "id"
}

// check tries the format on the messages that were held back, and takes its role from a field that fails there.
func (r *reading) check(held []message) error {
	found := fmt.Sprintf("%d messages have records of %d bytes with a position", len(r.messages), r.stride)
	warning, err := r.findChecksum()
	if err != nil {
		return fmt.Errorf("%s, but %w", found, err)
	}
	c := r.cut
	c.messages = filter(held, func(m message) bool { return r.Fits(m.data) })
	if 10*len(c.messages) < len(r.messages) {
		return fmt.Errorf("%s, but only %d of those that were held back have that form", found, len(c.messages))
	}
	t := newTable(c, r.id)
	r.Record = filter(r.Record, func(f Field) bool { return !f.Rounded() || f.holds(t) })
	if !slices.ContainsFunc(r.Record, func(f Field) bool { return f.Role == "position" || f.Role == "x" }) {
		return fmt.Errorf("%s, but it does not move like one in the messages that were held back", found)
	}
	sizes := lengths(r.messages)
	r.Steady = quantile(sizes, 0.1) > 0.9*quantile(sizes, 0.9)
	r.Evidence = append(r.Evidence, fmt.Sprintf("The messages repeat their pattern every %d bytes. Inferred from %d messages, and checked on %d others.", r.stride, len(r.messages), len(c.messages)))
	if r.id.bits == 0 {
		r.Evidence = append(r.Evidence, "No field follows an object as well as its record's index does.")
	}
	if warning != "" {
		r.Evidence = append(r.Evidence, warning)
	}
	return nil
}
