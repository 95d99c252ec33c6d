//go:build !js

package layout

import (
	"fmt"
	"strconv"
	"strings"

	"snaprelay/world"
)

// Spell writes out a message from the host with the names of its fields, and their values as
// they are on the wire. It returns "" for one that the layout does not describe.
func (g *Game) Spell(m world.Message) string {
	r := reader{Game: g}
	switch kind, err := r.read(&m); {
	case kind == Other:
		return ""
	case err != nil:
		return fmt.Sprintf("%x does not fit: %v", m.Data, err)
	case kind != State:
		return string(kind) + " " + r.notice.spell(&r.head, m.Data)
	}
	parts := []string{strings.TrimSpace(string(State) + " " + r.header.spell(&r.head, m.Data))}
	for _, record := range r.records {
		r.record.scan(&r.body, m.Data, record.Offset)
		parts = append(parts, "{"+r.record.spell(&r.body, m.Data)+"}")
	}
	return strings.Join(parts, " ")
}

// spell writes the fields of the last scan that were present.
func (p *program) spell(c *cells, data []byte) string {
	var fields []string
	for i := range p.steps {
		if found := c[i]; found.typ != nil {
			fields = append(fields, p.steps[i].name+"="+found.typ.spell(data[found.start:found.end]))
		}
	}
	return strings.Join(fields, " ")
}

// spell writes a row of values that has been measured.
func (t *wireType) spell(row []byte) string {
	if t.name == "bytes" {
		return fmt.Sprintf("%x", row)
	}
	var values []string
	for len(row) > 0 {
		v, size := t.read(row)
		switch t.class {
		case unsigned:
			values = append(values, strconv.FormatUint(v, 10))
		case signed:
			values = append(values, strconv.FormatInt(int64(v), 10))
		case text:
			values = append(values, strconv.Quote(string(row[:size-1])))
		default:
			values = append(values, strconv.FormatFloat(t.toFloat(v), 'g', -1, 8*t.size))
		}
		row = row[size:]
	}
	return strings.Join(values, ",")
}
