package fields

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"snaprelay/games/outline"
)

// Reader takes messages apart. Its fields and methods describe the last one that it read.
type Reader struct {
	Records []Record
	// End is the offset after the message.
	End int
	// Event says that an event is set anywhere, and OuterEvent that one is set in the header or the trailer.
	Event, OuterEvent bool

	walker
	format                                *Format
	start, headerEnd, trailerStart, limit int // in bits
	outlined                              []outline.Value
}

// Record is the place of one object's state in a message.
type Record struct {
	// ID is the record's index, unless it is Named.
	ID           uint64
	Named, Event bool
	start, end   int
}

// Span returns the offsets of the record's bytes.
func (r Record) Span() (start, end int) { return r.start / 8, r.end / 8 }

// In returns them.
func (r Record) In(message []byte) []byte { return message[r.start/8 : r.end/8] }

// Ending is where a message may end.
type Ending bool

// The endings.
const (
	WithData Ending = false
	Anywhere Ending = true // other messages may follow it
)

func (r *Reader) prepare(f *Format, data []byte) {
	r.format, r.data, r.tracing, r.items, r.cells = f, data, false, 0, 0
	if len(r.values) < f.steps {
		r.values = make([]uint64, f.steps)
	}
}

// Read reads the message at some offset, if it recognises it. An error is a *Mismatch, and leaves the records before the fault.
// A message without records may be followed by anything.
func (r *Reader) Read(f *Format, data []byte, at int, ending Ending) (recognised bool, _ error) {
	r.prepare(f, data)
	r.Records, r.found, r.event, r.start, r.trailerStart = r.Records[:0], [Prefab + 1]cell{}, false, 8*at, -1
	if r.headerEnd, r.limit = r.walk(&f.header, r.start, 8*len(data)); r.headerEnd < 0 {
		if r.fault.index <= f.header.lastMark {
			return false, nil
		}
		return true, r.explain(f.headerName())
	}
	r.Event, r.OuterEvent = r.event, r.event
	end, delimited := r.headerEnd, f.header.roles&lengthRoles != 0
	if len(f.record.steps) > 0 {
		if delimited && ending == WithData && r.limit != 8*len(data) {
			return true, r.misstated(f.header.withRole(lengthRoles), fmt.Sprintf("the message has %d bytes", len(data)-at))
		}
		var err error
		if end, err = r.body(ending == Anywhere && !delimited); end < 0 {
			return err != nil, err
		}
	}
	if r.End = (end + 7) / 8; delimited {
		r.End = r.limit / 8
	}
	return true, nil
}

// body reads the records and the trailer. It returns where they end, or -1.
func (r *Reader) body(open bool) (int, error) {
	f, at, count := r.format, r.headerEnd, r.found[Count]
	counted, limit := count.step != nil, max(r.limit-f.trailer.width, at)
	for n := 0; limit-at >= 8 || counted && limit > at; n++ {
		if counted && uint64(n) == count.value {
			break
		}
		if n == MaxCount {
			return -1, &Mismatch{f.recordName(n), at / 8, fmt.Sprintf("a snapshot may have at most %d records", MaxCount)}
		}
		r.event, r.found[ID].step, r.cells = false, nil, 0
		end := r.whole(&f.record, at, limit)
		if foreign := end < 0 && r.fault.index <= f.record.lastMark; foreign && n == 0 && f.header.lastMark < 0 {
			return -1, nil
		} else if foreign && open && !counted {
			break
		} else if end < 0 {
			return -1, r.explain(f.recordName(n))
		} else if end == at {
			return -1, &Mismatch{f.recordName(n), at / 8, "none of its fields is present"}
		}
		r.Records = append(r.Records, Record{})
		record := &r.Records[n]
		record.ID, record.Event, record.start, record.end = uint64(n), r.event, at, end
		if id := &r.found[ID]; id.step != nil {
			record.ID, record.Named = id.value, true
		}
		r.Event, at = r.Event || r.event, end
	}
	if counted && uint64(len(r.Records)) != count.value {
		return -1, r.misstated(count.step, fmt.Sprintf("the message holds %d records", len(r.Records)))
	}
	r.event, r.cells, r.trailerStart = false, 0, at
	if at, _ = r.walk(&f.trailer, at, r.limit); at < 0 {
		return -1, r.explain(f.name + "trailer")
	}
	r.Event, r.OuterEvent = r.Event || r.event, r.OuterEvent || r.event
	if left := (r.limit - at) / 8; left > 0 && !open {
		return -1, r.misstated(count.step, fmt.Sprintf("%d bytes follow that many records, from byte %d", left, (at+7)/8))
	}
	return at, nil
}

func (f *Format) headerName() string {
	if len(f.record.steps) == 0 {
		return f.name
	}
	return f.name + "header"
}

func (f *Format) recordName(n int) string { return fmt.Sprintf("%srecord[%d]", f.name, n) }

// misstated says that a field of the header is at odds with the message.
func (r *Reader) misstated(s *step, truth string) *Mismatch {
	c := r.inHeader(s)
	return &Mismatch{r.format.headerName() + "." + c.name, c.start / 8, fmt.Sprintf("is %d, but %s", int64(c.value), truth)}
}

func (r *Reader) inHeader(s *step) cell {
	cells := r.retrace(&r.format.header, r.start, 8*len(r.data))
	return cells[slices.IndexFunc(cells, func(c cell) bool { return c.step == s })]
}

// retrace returns the cells of a list that has been read, as far as it fitted. They are good until the next call.
func (r *Reader) retrace(l *list, start, limit int) []cell {
	r.tracing, r.trace, r.items, r.cells = true, r.trace[:0], 0, 0
	r.walk(l, start, limit)
	r.tracing = false
	return r.trace
}

// Number returns the header's integer with some role, if it has one, and its width in bits.
func (r *Reader) Number(role Role) (value uint64, bits int, present bool) {
	if c := &r.found[role]; c.step != nil {
		return c.value, c.typ.bits(), true
	}
	return 0, 0, false
}

// Time returns the header's seconds, if it has them.
func (r *Reader) Time() (seconds float64, present bool) {
	if c := &r.found[Seconds]; c.step != nil {
		return c.typ.toFloat(c.value) * c.scale, true
	}
	return 0, false
}

const maxPrefabBytes = 256 // that are kept of a name

// Prefab returns the field with that role as text.
func (r *Reader) Prefab() string {
	c := &r.found[Prefab]
	switch {
	case c.step == nil:
		return ""
	case c.typ.integer():
		return strconv.FormatInt(int64(c.value), 10)
	}
	name, _, _ := bytes.Cut(r.data[c.start/8:c.end/8], []byte{0})
	return string(name[:min(len(name), maxPrefabBytes)])
}
