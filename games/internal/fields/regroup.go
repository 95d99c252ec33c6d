package fields

import "encoding/binary"

// WhyWhole says why the records of a message cannot be put into other messages, if they cannot.
func (f *Format) WhyWhole() string {
	switch {
	case !f.Has(ID):
		return "a record is known only by its place"
	case f.entangled:
		return "a record depends on a field of the header"
	case (f.header.nested|f.trailer.nested)&motionRoles != 0:
		return "the header or the trailer has a list of objects"
	case endless(&f.record):
		return "a record runs to the end of the message"
	}
	return f.whyNotComposed()
}

func (f *Format) whyNotComposed() string {
	if f.header.ragged || f.record.ragged && f.record.roles&lengthRoles == 0 || f.trailer.ragged {
		return "the header, a record or the trailer may end within a byte"
	}
	if s := f.header.withRole(lengthRoles); s != nil && (s.narrow.width < 16 || len(s.widened) > 0) {
		return "the header's length is not always of one width, and of 16 bits or more"
	}
	return ""
}

func endless(l *list) bool {
	for _, s := range l.steps {
		if s.role.delimits() {
			return false
		}
		if s.rest || s.group != nil && endless(s.group) {
			return true
		}
	}
	return false
}

// MostRecords returns how many records one message can announce.
func (f *Format) MostRecords() int {
	if s := f.header.withRole(setOf(Count)); s != nil {
		return int(s.narrow.nearest(MaxCount))
	}
	return MaxCount
}

// Growth returns by how many bytes a header may grow with its count.
func (f *Format) Growth() int {
	if s := f.header.withRole(setOf(Count)); s != nil && s.narrow.width == 0 {
		return binary.MaxVarintLen16 - 1
	}
	return 0
}

// Compose appends the message with other records in place of its own, and a count and a length to match.
// If the format has no such message, it appends the header alone.
func (r *Reader) Compose(dst []byte, records ...[]byte) []byte {
	f, origin, first := r.format, len(dst), r.start/8
	dst = append(dst, r.data[first:r.headerEnd/8]...)
	if f.whyNotComposed() != "" {
		return dst
	}
	count, moved, grown := r.found[Count], 8*(origin-first), 0
	if count.step != nil && count.typ.width > 0 {
		count.typ.set(dst, count.start+moved, uint64(len(records)))
	} else if count.step != nil {
		dst = count.typ.append(dst[:(count.start+moved)/8], uint64(len(records)))
		grown = 8*len(dst) - moved - count.end
		dst = append(dst, r.data[count.end/8:r.headerEnd/8]...)
	}
	for _, record := range records {
		dst = append(dst, record...)
	}
	dst = append(dst, r.data[r.trailerStart/8:r.End]...)
	if s := f.header.withRole(lengthRoles); s != nil {
		c := r.inHeader(s)
		if c.start > count.start {
			moved += grown
		}
		c.start, c.end = c.start+moved, c.end+moved
		c.typ.set(dst, c.start, uint64(len(dst)-c.lengthFrom(8*origin)-int(c.offset)))
	}
	return dst
}
