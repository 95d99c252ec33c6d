package inference

import (
	"errors"
	"fmt"
	"slices"
)

// findCount returns the integer in the header that is the number of records.
func findCount(c cut, big bool) (number, bool) {
	some := spread(c.messages, 64)
	for _, bytes := range []int{1, 2} {
		for offset := 0; offset+bytes <= c.header; offset++ {
			n := unsignedAt(offset, bytes, big)
			var right tally
			most := 0
			for _, m := range some {
				if right.add(n.raw(m.data) == uint64(c.records(m))); n.raw(m.data) == uint64(c.records(m)) {
					most = max(most, c.records(m))
				}
			}
			// A type or a version may well equal a small count that never changes.
			_, steady := commonest(some, offset)
			if right.share() >= 0.85 && (steady < 0.85 || most > 8 || most > 1 && offset > 0 && bytes == 2) {
				if wide := n.grown(1); bytes == 1 && wide.at >= 0 && wide.end() <= 8*c.header && c.exceeds(255) {
					return wide, true
				}
				return n, true
			}
		}
	}
	return number{}, false
}

func (c cut) exceeds(records int) bool {
	return slices.ContainsFunc(c.messages, func(m message) bool { return c.records(m) > records })
}

// findLength returns the integer in the header that is the size of the message, or of what follows some part of the header.
func findLength(c cut, big bool) (number, bool) {
	for offset := 0; offset+2 <= c.header; offset++ {
		n, first := unsignedAt(offset, 2, big), c.messages[0]
		less := len(first.data) - int(n.raw(first.data))
		if slices.Contains([]int{0, offset + 2, offset + 4, c.header, c.header + c.trailer}, less) &&
			!slices.ContainsFunc(c.messages, func(m message) bool { return len(m.data)-int(n.raw(m.data)) != less }) {
			return n, true
		}
	}
	return number{}, false
}

// commonest returns the value that a byte has in most of the messages, by their size, and that share.
func commonest(messages []message, offset int) (value byte, share float64) {
	var bytes [256]int
	for _, m := range messages {
		if offset < len(m.data) {
			if bytes[m.data[offset]] += len(m.data); bytes[m.data[offset]] > bytes[value] {
				value = m.data[offset]
			}
		}
	}
	return value, float64(bytes[value]) / float64(max(size(messages), 1))
}

// readHeader finds the count, the tick and the keys. It leaves in the cut only the messages that agree with them.
func (r *reading) readHeader(stream []message) error {
	r.Header = nil
	taken := claims{size: 8 * r.header}
	var found []Field
	add := func(n number, role, why string) {
		if taken.free(n.at, n.end()) {
			found = append(found, n.field(1, role, why))
			taken.take(n.at, n.end())
		}
	}
	if n, ok := findCount(r.cut, r.BigEndian); ok {
		r.messages = filter(r.messages, func(m message) bool { return n.raw(m.data) == uint64(r.records(m)) })
		add(n, "count", fmt.Sprintf("it is the number of records in %d messages", len(r.messages)))
	}
	if n, ok := findLength(r.cut, r.BigEndian); ok {
		add(n, "", "it follows the length of the message")
	}
	role := map[bool]string{false: "tick", true: "seconds"}
	for _, n := range counters(r.messages, r.header) {
		if n.big == r.BigEndian || n.bits == 8 {
			n.big = r.BigEndian
			add(n, role[n.isFloat()], fmt.Sprintf("it rises steadily, by %.4g a second", n.pace(r.messages)))
			role = nil
		}
	}
	// A type may be zero too. What it tells apart shows that it is no high byte, so it is chosen before those are taken.
	r.chooseKeys(stream, &taken, found)
	headers := make([][]byte, len(r.messages))
	for i, m := range r.messages {
		headers[i] = m.data
	}
	for _, f := range found {
		if n := (number{f.At, int(f.Bits), f.Storage, f.BigEndian}); !n.isFloat() {
			wide := n.widened(headers, &taken, func(wide number) bool {
				if f.Role == "tick" {
					return wide.unevenness(r.messages) <= n.unevenness(r.messages)
				}
				return !slices.ContainsFunc(headers, func(h []byte) bool { return wide.raw(h) != n.raw(h) })
			})
			f.At, f.Bits = wide.at, uint8(wide.bits)
			taken.take(wide.at, wide.end())
		}
		r.Header = append(r.Header, f)
	}
	sortFields(r.Header)
	if fitting := filter(stream, func(m message) bool { return r.Fits(m.data) }); len(fitting) > len(r.messages) {
		return errors.New("no byte of the header tells the snapshots from other messages of their size")
	}
	return nil
}

// chooseKeys picks the bytes that tell the snapshots from the stream's other messages. If there are none of those, a count
// is enough to know a snapshot by. Without that either it takes the first byte, where games keep a type, unless that is part of a number.
func (r *reading) chooseKeys(stream []message, taken *claims, numbers []Field) {
	isMember := map[*byte]bool{}
	for _, m := range r.messages {
		isMember[&m.data[0]] = true
	}
	others := filter(stream, func(m message) bool { return !isMember[&m.data[0]] })
	key := func(offset int, value byte, why string) {
		f, equals := unsignedAt(offset, 1, r.BigEndian).field(1, "", why), int64(value)
		f.Equals = &equals
		r.Header = append(r.Header, f)
		taken.take(f.At, f.End())
		agrees := func(m message) bool { return offset >= len(m.data) || m.data[offset] == value }
		r.messages, others = filter(r.messages, agrees), filter(others, agrees)
	}
	// A type comes before whatever else differs, so the first such byte is taken. After it only a subtype will do, which tells all the rest apart.
	for offset := 0; offset < min(r.header, 16) && len(others) > 0; offset++ {
		value, share := commonest(r.messages, offset)
		has := func(m message) bool { return offset < len(m.data) && m.data[offset] == value }
		if !taken.free(8*offset, 8*offset+8) || share < 0.9 || windows(filter(r.messages, has)) < windows(r.messages) {
			continue
		}
		// Messages of the same form that differ here only for a while are snapshots, in which a high byte has changed.
		alike := filter(others, func(m message) bool { return !has(m) && (len(m.data)-r.header-r.trailer)%r.stride == 0 })
		if 2*len(alike) > len(others) && len(alike) >= leastMessages && 2*windows(alike) <= windows(stream) {
			continue
		}
		told, keys := len(others)-len(filter(others, has)), len(r.Header)
		if keys == 0 && 4*told >= len(others) || keys == 1 && told == len(others) && r.Header[0].End() == 8*offset && !isHighByte(offset, numbers) {
			key(offset, value, fmt.Sprintf("it tells the snapshots from %d other messages", told))
		}
	}
	counted := slices.ContainsFunc(numbers, func(f Field) bool { return f.Role == "count" })
	if value, share := commonest(r.messages, 0); !counted && len(r.Header) == 0 && taken.free(0, 8) && share == 1 && value != 0 && !isHighByte(0, numbers) {
		key(0, value, "every snapshot starts with it, as with a type")
	}
}

// isHighByte reports whether a byte would belong to one of some integers, were that 16 or 32 bits wide.
func isHighByte(offset int, numbers []Field) bool {
	return slices.ContainsFunc(numbers, func(f Field) bool {
		n := number{f.At, int(f.Bits), f.Storage, f.BigEndian}
		return slices.ContainsFunc([]int{2, 4}, func(bytes int) bool {
			wide := n.grown(max(0, bytes-n.bits/8))
			return wide.at >= 0 && wide.overlaps(unsignedAt(offset, 1, false))
		})
	})
}

func sortFields(fields []Field) { slices.SortFunc(fields, func(a, b Field) int { return a.At - b.At }) }

// claims are the bits of a header or a record that have been explained.
type claims struct {
	size  int
	spans [][2]int
}

func (c *claims) take(at, end int) { c.spans = append(c.spans, [2]int{at, end}) }

func (c *claims) free(at, end int) bool {
	return at >= 0 && end <= c.size && (at == end || !slices.ContainsFunc(c.spans, func(s [2]int) bool { return s[0] < end && at < s[1] }))
}
