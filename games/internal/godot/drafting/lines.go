package drafting

import (
	"slices"
	"strconv"

	"snaprelay/games/internal/godot/variant"
)

// line is one row of a message, read by its table.
type line struct {
	id      string
	numbers []float64
	bytes   int
}

// tables returns the arguments' table and those within it.
func (t *table) tables() []*table { return append([]*table{t}, t.inner...) }

// readCall fills in the lines of each table. A place that does not hold what the samples had there loses its type.
func (t *table) readCall(args variant.List) {
	for _, each := range t.tables() {
		each.lines = each.lines[:0]
	}
	t.readRow("", valuesOf(args, 0))
	for _, rows := range t.inner {
		for i := range rows.lines {
			switch {
			case rows.id != nil:
			case rows.idsFrom != nil && i < len(rows.idsFrom.lines):
				rows.lines[i].id = rows.idsFrom.lines[i].id
			default:
				rows.lines[i].id = strconv.Itoa(i)
			}
		}
	}
}

func (t *table) readRow(id string, values []value) {
	l := line{id: id, numbers: make([]float64, t.width)}
	for _, v := range values {
		l.bytes += v.size()
	}
	t.readList(t.items, values, &l)
	t.lines = append(t.lines, l)
}

func (t *table) readList(shapes []*shape, values []value, into *line) {
	for i, s := range shapes {
		if i < len(values) {
			t.read(s, values[i], into)
		} else {
			s.lose()
		}
	}
}

func (t *table) read(s *shape, v value, into *line) {
	if s == t.id {
		into.id = v.id()
	}
	switch {
	case s.kind == variant.Nil:
	case s.kind != v.kind():
		s.lose()
	case s.column >= 0:
		for i := range s.kind.Numbers() {
			into.numbers[s.column+i] = v.number(i)
		}
	case s.kind == variant.Dictionary:
		t.readEntries(s, v, into)
	case s.rows != nil:
		for row := range slices.Chunk(v.items(), len(s.rows.items)) {
			s.rows.readRow("", row)
		}
	case s.fields != nil:
		t.readList(s.fields, v.items(), into)
	}
}

func (t *table) readEntries(s *shape, v value, into *line) {
	found := make([]bool, len(s.fields))
	for key, item := range v.entries() {
		label := labelOf(key)
		if i := slices.IndexFunc(s.fields, func(field *shape) bool { return field.label == label }); i >= 0 {
			found[i] = true
			t.read(s.fields[i], item, into)
		} else if s.rows != nil && (item.kind() == s.rows.items[0].kind || key.kind() == variant.Int) {
			s.rows.readRow(key.id(), []value{item})
			s.rows.lines[len(s.rows.lines)-1].bytes += key.size()
		}
	}
	for i := len(found) - 1; i >= 0; i-- {
		if !found[i] {
			s.fields[i].lose()
			s.fields = slices.Delete(s.fields, i, i+1)
		}
	}
}

// lose gives up a place, and all that is within it.
func (s *shape) lose() {
	s.kind = variant.Nil
	for _, field := range s.fields {
		field.lose()
	}
	if s.rows != nil {
		s.rows.id = nil
		for _, item := range s.rows.items {
			item.lose()
		}
	}
}
