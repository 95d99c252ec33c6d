package calls

import (
	"fmt"

	"snaprelay/games/internal/godot/variant"
)

// mostRows bounds the elements of one table.
const mostRows = 1 << 18

// row is one row of a table. In a Dictionary it starts with its key.
type row struct {
	table              *table
	index              int32 // within its table
	start, keyEnd, end int32
	first, last        int32 // its range of inRows
}

// contents is what a message has in one table.
type contents struct {
	*table
	kind     variant.Type // of the container
	elements int          // of the container, whether or not they are rows
	seen     int32        // rows, whether or not they match
	matched  int32
	firstRow int
	idsFrom  *contents // of a table that is parallel to one of ids
}

func (m *matcher) placesOf(r *row) places { return m.inRows[r.first:r.last] }

// idOf returns the id that a row has or is lent, or nil.
func (m *matcher) idOf(r *row) (*place, entityKind) {
	if ids := m.tables[r.table.index].idsFrom; ids != nil {
		r = &m.rows[ids.firstRow+int(r.index)]
	}
	for i := r.first; i < r.last; i++ {
		if m.inRows[i].word.isID() {
			return &m.inRows[i], r.table.kind
		}
	}
	return nil, entityKind{}
}

func (m *matcher) container(p *pattern, v variant.Variant) (err error) {
	t, mark := p.table, placeOf(wordRows, v)
	mark.table, mark.end = uint8(t.index), mark.at
	c := &m.tables[t.index]
	*c, m.places = contents{table: t, kind: v.Type(), firstRow: len(m.rows)}, append(m.places, mark)
	if c.kind == p.container || c.kind.IsPacked() {
		c.elements = v.Len()
	}
	switch {
	case c.elements > mostRows && m.reach == intoRows:
		return fmt.Errorf("the %s at byte %d has %d rows; the limit is %d", v.TypeName(), v.Offset, c.elements, mostRows)
	case c.kind == variant.Dictionary && p.container == variant.Dictionary:
		err = m.entries(p, v)
	case m.reach != intoRows:
	case c.kind == variant.Array:
		for values := v.Items(); len(values.Bytes()) > 0; {
			m.nextRow(t, &values)
		}
	case c.kind == variant.ByteArray || c.kind == variant.StringArray:
		return m.wrongContainer(p, v.Offset, c.kind)
	default:
		m.packedRows(t, v)
	}
	mark.word, mark.start, mark.at, mark.end = wordRowsEnd, int32(v.End()), int32(v.End()), int32(v.End())
	m.places = append(m.places, mark)
	return err
}

// nextRow takes a row off a list. One that does not match still takes all its values.
func (m *matcher) nextRow(t *table, values *variant.List) {
	var err error
	first, start := m.beginRow(), values.Offset()
	for _, p := range t.row {
		if v, ok := values.Next(); !ok {
			err = cutShort(start)
		} else if err == nil {
			err = m.value(p, v)
		}
	}
	m.endRow(t, first, start, values.Offset(), err)
}

func cutShort(start int) error { return fmt.Errorf("the row at byte %d is cut short", start) }

func (m *matcher) packedRows(t *table, v variant.Variant) {
	element := place{kind: v.Type().Element(), width: uint8(v.Width()), end: int32(v.Offset + v.Head())}
	size := int32(v.Width() * v.Type().Numbers())
	for end := int32(v.End()); element.end < end; {
		var err error
		first, start := m.beginRow(), element.end
		for _, p := range t.row {
			if element.end == end {
				err = cutShort(int(start))
				break
			}
			element.word, element.start, element.at, element.end = p.word, element.end, element.end, element.end+size
			switch {
			case err != nil:
			case p.container != variant.Nil:
				err = m.wrongContainer(p, v.Offset, v.Type())
			case p.word != wordAny:
				err = m.add(element)
			}
		}
		m.endRow(t, first, int(start), int(element.end), err)
	}
}

func (m *matcher) beginRow() (first int) {
	m.into, m.quiet = &m.inRows, m.misfit != nil
	return len(m.inRows)
}

func (m *matcher) endRow(t *table, first, start, end int, err error) {
	c := &m.tables[t.index]
	if m.into, m.quiet = &m.places, false; err == nil {
		m.rows = append(m.rows, row{t, c.seen, int32(start), int32(start), int32(end), int32(first), int32(len(m.inRows))})
		c.matched++
	} else {
		if m.misfits++; m.misfit == nil {
			m.misfit = err
		}
		m.inRows = m.inRows[:first]
	}
	c.seen++
}

// lendIDs ties each table without ids to one of its length that has nothing else: the last before it, or else the first after.
func (m *matcher) lendIDs() {
	for i := range m.tables {
		c := &m.tables[i]
		for j := 0; j < len(m.tables) && c.takesIDs() && (j < i || c.idsFrom == nil); j++ {
			if ids := &m.tables[j]; ids.onlyIDs() && ids.seen == c.seen && ids.matched == ids.seen {
				c.idsFrom = ids
			}
		}
	}
}
