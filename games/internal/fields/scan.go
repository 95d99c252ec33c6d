package fields

import (
	"fmt"
	"slices"
)

// walker runs lists of fields over a message. Its offsets are in bits.
type walker struct {
	data   []byte
	values []uint64         // by step: its value, or which item of its list is being read
	found  [Prefab + 1]cell // by role, outside the items of lists
	event  bool
	items  int // that the message's lists have had
	cells  int // that the record has had

	tracing bool
	trace   []cell
	fault   fault
}

// fault is why a walk failed. Most only mean that the message is of another kind, so it is worded later.
type fault struct {
	cell
	limit int
	why   int
}

// The reasons for a fault, beyond those of wireType.read.
const (
	unexpected = iota
	overcounted
	overfull
	noVariant
	badLength
)

func (w *walker) fail(c cell, limit, why int) (end, newLimit int) {
	w.fault = fault{c, limit, why}
	return -1, limit
}

func (w *walker) meets(conditions []condition) bool {
	for i := range conditions {
		if c := &conditions[i]; slices.Contains(c.among, w.values[c.step]&c.mask) == c.not {
			return false
		}
	}
	return true
}

// walk reads a list. It returns where its fields end, or -1, and the limit as a length among them has left it.
func (w *walker) walk(l *list, start, limit int) (end, newLimit int) {
	if l.width > 0 && l.width <= limit-start && !w.tracing && w.glance(l, start) {
		return start + l.width, limit
	}
	end = start
	for _, s := range l.steps {
		if s.skip > 0 && s.skip <= limit-end && w.cells < maxTraced {
			w.keep(s, &s.narrow, end, end+s.skip, 0)
			end += s.skip
		} else if !w.meets(s.when) {
			w.values[s.index] = 0
		} else if end, limit = w.step(s, start, end, limit); end < 0 {
			break
		}
	}
	return end, limit
}

// whole is walk for a list that its length, if it has one, ends.
func (w *walker) whole(l *list, start, limit int) int {
	end, limit := w.walk(l, start, limit)
	if end >= 0 && l.roles&lengthRoles != 0 {
		return limit
	}
	return end
}

// glance reads what matters of a list of fixed width.
func (w *walker) glance(l *list, start int) bool {
	for i := range l.watched {
		if c := &l.watched[i]; !w.note(c.step, c.typ, start+c.start, start+c.end, c.typ.get(w.data, start+c.start)) {
			return false
		}
	}
	w.cells += len(l.cells) // as a trace of the same record will count them
	return w.cells <= maxTraced
}

// note takes in a field's value, and reports whether it may have that.
func (w *walker) note(s *step, t *wireType, start, end int, value uint64) bool {
	w.values[s.index] = value
	if s.role == event {
		w.event = w.event || value&s.mask != 0
	} else if s.role != none && s.role <= Prefab && !s.nested {
		w.found[s.role].set(s, t, start, end, value)
	}
	return !s.marked || value == s.mark
}

// keep counts a cell, and adds it to the trace if there is one. It reports whether the record may have so many.
func (w *walker) keep(s *step, t *wireType, start, end int, value uint64) bool {
	if w.cells++; w.tracing {
		w.trace = append(w.trace, cell{})
		w.trace[len(w.trace)-1].set(s, t, start, end, value)
	}
	return w.cells <= maxTraced
}

// step reads a field that is present, in a list that began at origin.
func (w *walker) step(s *step, origin, at, limit int) (end, newLimit int) {
	c, count := cell{step: s, start: at}, uint64(s.count)
	if s.counter != nil {
		count = w.values[s.counter.index]
	}
	if count > MaxCount {
		c.value = count
		return w.fail(c, limit, overcounted)
	}
	if s.group != nil {
		return w.group(s, int(count), at, limit)
	}
	if c.typ = &s.narrow; len(s.widened) > 0 && w.meets(s.widened) {
		c.typ = &s.wide
	}
	var size int
	if s.count == 1 {
		c.value, size = c.typ.read(w.data, at, limit)
	} else {
		size = w.measure(&c, int(count), limit)
	}
	switch c.end = at + size; {
	case size < 0:
		return w.fail(c, limit, size)
	case !w.note(s, c.typ, at, c.end, c.value):
		return w.fail(c, limit, unexpected)
	case !w.keep(s, c.typ, at, c.end, c.value):
		return w.fail(c, limit, overfull)
	case s.role.delimits():
		last := int64(c.lengthFrom(origin)) + int64(min(c.value, 1<<40)) + int64(s.offset)
		if 8*last < int64(c.end) || 8*last > int64(limit) {
			return w.fail(c, limit, badLength)
		}
		limit = 8 * int(last)
	}
	return c.end, limit
}

// lengthFrom returns the byte from which a length counts, in a list that began at origin.
func (c *cell) lengthFrom(origin int) int {
	if c.role == remaining {
		return (c.end + 7) / 8
	}
	return origin / 8
}

// measure returns the size of a row of values, or why they cannot be read.
func (w *walker) measure(c *cell, count, limit int) (size int) {
	room := limit - c.start
	if width := c.typ.width; c.rest && width > 0 {
		return room - room%width
	} else if width*count > room {
		return cutShort
	} else if width > 0 {
		return width * count
	}
	for i := 0; i < count || c.rest && room-size >= 8; i++ {
		_, n := c.typ.read(w.data, c.start+size, limit)
		if n < 0 {
			return n
		}
		size += n
	}
	return size
}

func (w *walker) group(s *step, count, at, limit int) (end, newLimit int) {
	for i := 0; i < count || s.rest && limit-at >= 8; i++ {
		c := cell{step: s, start: at, value: uint64(i)}
		if w.values[s.index] = c.value; s.repeated {
			w.items++
		}
		if !w.keep(s, nil, at, opens, c.value) || w.items > MaxCount {
			return w.fail(c, limit, overfull)
		}
		if !s.variants {
			at = w.whole(s.group, at, limit)
		} else if v := slices.IndexFunc(s.group.steps, func(v *step) bool { return w.meets(v.when) }); v >= 0 {
			at, _ = w.step(s.group.steps[v], at, at, limit)
		} else {
			return w.fail(c, limit, noVariant)
		}
		if at < 0 {
			break
		}
		if w.keep(s, nil, at, closes, 0); at == c.start {
			break // the others are as empty
		}
	}
	return at, limit
}

// explain words the failure of the last walk, over a list of some name.
func (w *walker) explain(where string) *Mismatch {
	f := &w.fault
	path := "." + f.name
	for s := f.parent; s != nil; s = s.parent {
		if s.repeated {
			path = fmt.Sprintf("[%d]%s", w.values[s.index], path)
		}
		path = "." + s.name + path
	}
	m := &Mismatch{Field: where + path, Offset: f.start / 8}
	switch f.why {
	case overcounted:
		m.Reason = fmt.Sprintf("its count is %d; the limit is %d", int64(f.value), MaxCount)
	case overfull:
		m.Reason = fmt.Sprintf("a message may have at most %d items in its lists, and a record as many fields", MaxCount)
	case tooLong:
		m.Reason = "the number is longer than 64 bits"
	case offByte:
		m.Reason = fmt.Sprintf("a %s must start on a whole byte, and this is %d bits into one", f.typ.name, f.start%8)
	case unexpected:
		m.Reason = fmt.Sprintf("expected %d, found %d", int64(f.mark), int64(f.value))
	case noVariant:
		m.Reason = "no variant's condition holds"
	case badLength:
		m.Reason = fmt.Sprintf("is %d, which does not end between this field and byte %d", int64(f.value), f.limit/8)
	default:
		if m.Reason = fmt.Sprintf("the message ends at byte %d, before the field does", len(w.data)); f.limit < 8*len(w.data) {
			m.Reason = fmt.Sprintf("the field runs past byte %d, where a length or the trailer ends it", f.limit/8)
		}
	}
	return m
}
