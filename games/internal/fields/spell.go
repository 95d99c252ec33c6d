//go:build !js

package fields

import (
	"fmt"
	"strconv"
	"strings"
)

// Spell writes out a message that was recognised, with the names of its fields and their values
// as they are on the wire. After an error, which it is given, it writes them as far as they fitted.
func (r *Reader) Spell(failure error) string {
	f, at := r.format, r.headerEnd
	parts := []string{r.spell(r.retrace(&f.header, r.start, 8*len(r.data)))}
	for _, record := range r.Records {
		parts, at = append(parts, "{"+r.spell(r.retrace(&f.record, record.start, record.end))+"}"), record.end
	}
	if r.trailerStart >= 0 {
		parts = append(parts, r.spell(r.retrace(&f.trailer, r.trailerStart, r.limit)))
	} else if failure != nil && at >= 0 {
		if cells := r.retrace(&f.record, at, max(r.limit-f.trailer.width, at)); len(cells) > 0 {
			parts = append(parts, "{"+r.spell(cells))
		}
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

func (r *Reader) spell(cells []cell) string {
	var text strings.Builder
	gap := ""
	for i := range cells {
		switch c := &cells[i]; {
		case c.variants && !c.repeated:
		case c.end == closes:
			text.WriteString("}")
			gap = " "
		case c.typ == nil:
			text.WriteString(gap + c.name + "={")
			gap = ""
		case c.typ.class != padding:
			text.WriteString(gap + c.name + "=" + c.spell(r.data))
			gap = " "
		}
	}
	return text.String()
}

func (c *cell) spell(data []byte) string {
	var values []string
	for at := c.start; at < c.end; {
		v, size := c.typ.read(data, at, c.end)
		switch t := c.typ; {
		case t.class == unsigned:
			values = append(values, strconv.FormatUint(v, 10))
		case t.class == signed:
			values = append(values, strconv.FormatInt(int64(v), 10))
		case t.class == float:
			values = append(values, strconv.FormatFloat(t.toFloat(v), 'g', -1, max(t.width, 32)))
		case t.width > 0:
			values = append(values, fmt.Sprintf("%02x", v))
		default:
			values = append(values, strconv.Quote(string(data[at/8:][:size/8-1])))
		}
		at += size
	}
	if c.typ.name == "bytes" {
		return strings.Join(values, "")
	}
	return strings.Join(values, ",")
}
