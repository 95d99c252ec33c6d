package fields

import (
	"snaprelay/games/outline"
	"snaprelay/world"
)

// mostSmooth leaves a row the numbers for all of its motion.
const mostSmooth = outline.MostNumbers - (3 + 4 + 3 + 3)

// meanings has each role's meaning, and the axis of its first number.
var meanings = [spin + 1]struct {
	outline.Meaning
	axis uint8
}{
	position: {outline.Position, 0}, x: {outline.Position, 0}, y: {outline.Position, 1}, z: {outline.Position, 2},
	velocity: {outline.Velocity, 0}, vx: {outline.Velocity, 0}, vy: {outline.Velocity, 1}, vz: {outline.Velocity, 2},
	euler: {outline.Angle, 0}, pitch: {outline.Angle, 0}, yaw: {outline.Angle, 1}, roll: {outline.Angle, 2},
	xyzw: {outline.Quaternion, 0}, wxyz: {outline.Quaternion, 0}, smallestThree: {outline.Quaternion, 0},
	direction: {outline.Direction, 0}, spin: {outline.Spin, 0},
}

// appendValues adds the cell's numbers to those of a row that starts at some bit, and has so many smooth ones.
func (c *cell) appendValues(values []outline.Value, origin int, smoothed *int) []outline.Value {
	predicted := c.role == smooth || c.role == Tick || c.role == Seconds || c.modulo > 0
	if c.typ == nil || c.typ.width == 0 || !predicted && !c.role.motion() {
		return values
	}
	v, count := c.typ.codec, (c.end-c.start)/c.typ.width
	v.At = c.start - origin
	if predicted {
		if v.Bits > 32 {
			if v.BigEndian {
				v.At += c.typ.width - 32
			}
			v.Bits, v.Storage = 32, outline.Unsigned
		}
		for ; count > 0 && *smoothed < mostSmooth; count-- {
			values = append(values, v)
			v.At += c.typ.width
			*smoothed++
		}
		return values
	}
	v.Meaning, v.Axis, v.Count, v.Scale, v.Offset = meanings[c.role].Meaning, meanings[c.role].axis, uint8(count), c.scale, c.offset
	if c.role == wxyz {
		w := v
		w.Axis, w.Count, v.At, v.Count = 3, 1, v.At+c.typ.width, 3
		values = append(values, w)
	}
	return append(values, v)
}

// Forget reuses the storage of all the rows that have been outlined.
func (r *Reader) Forget() { r.outlined = r.outlined[:0] }

// Outline appends the message's rows. The header and the trailer get keys made from the one given.
// The function gives a record's row its key, and what else is known of its object.
func (r *Reader) Outline(into *outline.Outline, key world.Key, identify func(*outline.Row, *Record)) {
	f := r.format
	r.outlineList(into, &f.header, outline.Row{Key: outline.KeyOf(uint64(key), 0)}, r.start, r.headerEnd, 8*len(r.data))
	stride := f.record.width > 0 && (f.record.width|r.headerEnd)%8 == 0
	for i := range r.Records {
		record := &r.Records[i]
		into.Rows = append(into.Rows, outline.Row{})
		row := &into.Rows[len(into.Rows)-1]
		row.Start, row.End, row.Values = record.start/8, record.end/8, f.record.values
		if identify(row, record); !stride {
			into.Rows = into.Rows[:len(into.Rows)-1]
			r.outlineList(into, &f.record, *row, record.start, record.end, record.end)
		}
	}
	if len(f.trailer.steps) > 0 {
		r.outlineList(into, &f.trailer, outline.Row{Key: outline.KeyOf(uint64(key), 1)}, r.trailerStart, 8*r.End, r.limit)
	}
}

func (r *Reader) outlineList(into *outline.Outline, l *list, row outline.Row, start, end, limit int) {
	r.outlineObject(into, row, r.retrace(l, start, limit), start, end)
}

// outlineObject appends the rows of one object. Rows do not nest, so each item of a list
// that has numbers of its own is one, and what the object has after the list is another.
func (r *Reader) outlineObject(into *outline.Outline, row outline.Row, cells []cell, start, end int) {
	owner, first := row.Key, 0
	for i := 0; i < len(cells); i++ {
		c := &cells[i]
		if !c.repeated || (c.group.within|c.group.nested)&(motionRoles|setOf(smooth)) == 0 {
			continue
		}
		r.appendRow(into, row, cells[first:i], start, c.start)
		item, id, last := row, c.value, i+1
		for ; cells[last].step != c.step; last++ {
			if cells[last].role == ID && cells[last].list() == c.step {
				id = cells[last].value
			}
		}
		item.Key = outline.KeyOf(uint64(owner), uint64(c.index), id)
		r.outlineObject(into, item, cells[i+1:last], c.start, cells[last].start)
		row.Key, start, first, i = outline.KeyOf(uint64(owner), uint64(c.index)), cells[last].start, last+1, last
	}
	r.appendRow(into, row, cells[first:], start, end)
}

// list returns the nearest list that the step is within.
func (s *step) list() *step {
	for s = s.parent; s != nil && !s.repeated; {
		s = s.parent
	}
	return s
}

// appendRow gives a byte that two rows share to the second, so the first one's numbers in it stay exact.
func (r *Reader) appendRow(into *outline.Outline, row outline.Row, cells []cell, start, end int) {
	if row.Start, row.End = start/8, end/8; row.Start == row.End {
		return
	}
	first, smoothed := len(r.outlined), 0
	for i := range cells {
		if cells[i].end <= 8*row.End {
			r.outlined = cells[i].appendValues(r.outlined, 8*row.Start, &smoothed)
		}
	}
	row.Values = r.outlined[first:len(r.outlined):len(r.outlined)]
	into.Rows = append(into.Rows, row)
}
