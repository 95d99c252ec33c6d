package layout

import "fmt"

// program is a compiled list of fields.
type program struct {
	steps []step
	// lastMark is the last step with a fixed value, or -1. Data that fails no later than that is some other message.
	lastMark int
	byRole   [roleLimit]int // -1 where no step has the role
	motion   []int          // the steps with a role of motion
}

// step is a compiled field.
type step struct {
	narrow, wide  wireType
	when, widened []condition
	count         int // of values, unless countFrom is a step
	countFrom     int
	skip          int // the size of a row that is always the same, whose values a scan need not read
	marked        bool
	mark          uint64

	name          string
	role          role
	scale, offset float64
	turn          float64
	modulo        uint64
}

// condition tests one bit of an earlier step.
type condition struct {
	step       int
	mask, want uint64
}

// cell is where a step was found. For an absent one, all but start and end are zero.
type cell struct {
	start, end int
	value      uint64 // of a single number
	typ        *wireType
}

// cells is the working memory of a scan.
type cells [MaxFields]cell

func (c *cells) meet(conditions []condition) bool {
	for _, condition := range conditions {
		if c[condition.step].value&condition.mask != condition.want {
			return false
		}
	}
	return true
}

// scan finds the fields that start at an offset. It returns where they end, and the step that failed or -1.
func (p *program) scan(c *cells, data []byte, at int) (end, failed int) {
	for i := range p.steps {
		s, found := &p.steps[i], &c[i]
		if s.skip > 0 && s.skip <= len(data)-at {
			found.start, found.end, found.typ = at, at+s.skip, &s.narrow
			at += s.skip
			continue
		}
		if !c.meet(s.when) {
			*found = cell{start: at, end: at}
			continue
		}
		t := &s.narrow
		if len(s.widened) > 0 && c.meet(s.widened) {
			t = &s.wide
		}
		value, size := t.read(data[at:])
		whole := size > 0
		if s.count != 1 {
			size, whole = t.measure(data[at:], s.countIn(c))
		}
		found.start, found.end, found.value, found.typ = at, at+size, value, t
		if !whole || s.marked && value != s.mark {
			return at, i
		}
		at += size
	}
	return at, -1
}

func (s *step) countIn(c *cells) uint64 {
	if s.countFrom >= 0 {
		return c[s.countFrom].value
	}
	return uint64(s.count)
}

// measure returns the size of a row of values, and whether data holds them all.
func (t *wireType) measure(data []byte, count uint64) (size int, whole bool) {
	if count > maxCount {
		return 0, false
	}
	if t.size > 0 {
		size = t.size * int(count)
		return size, size <= len(data)
	}
	for range count {
		_, n := t.read(data[size:])
		if n <= 0 {
			return 0, false
		}
		size += n
	}
	return size, true
}

// spans reports whether data is exactly one instance of the fields, and scans it.
func (p *program) spans(c *cells, data []byte) bool {
	end, failed := p.scan(c, data, 0)
	return failed < 0 && end == len(data)
}

// find returns the cell that has a role, or nil.
func (p *program) find(c *cells, r role) *cell {
	if i := p.byRole[r]; i >= 0 && c[i].typ != nil {
		return &c[i]
	}
	return nil
}

// Mismatch says where a message departs from the layout.
type Mismatch struct {
	Field  string // such as "snapshot.record[3].position", where 3 counts the message's records from zero
	Offset int    // of the field, in bytes from the start of the message
	Reason string
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("%s at byte %d: %s", m.Field, m.Offset, m.Reason)
}

// explain words the failure of the last scan.
func (p *program) explain(c *cells, data []byte, failed int, where string) *Mismatch {
	s, found := &p.steps[failed], c[failed]
	m := &Mismatch{Field: where + "." + s.name, Offset: found.start}
	_, size := found.typ.read(data[found.start:])
	switch count := s.countIn(c); {
	case count > maxCount:
		m.Reason = fmt.Sprintf("its count is %d; the limit is %d", int64(count), maxCount)
	case size < 0:
		m.Reason = "the number is longer than 64 bits"
	case size > 0 && s.marked:
		m.Reason = fmt.Sprintf("expected %d, found %d", int64(s.mark), int64(found.value))
	default:
		m.Reason = fmt.Sprintf("the message ends at byte %d, before the field does", len(data))
	}
	return m
}
