package inference

import (
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"slices"
)

// findChecksum looks in the header and the trailer for bytes that depend on the records, which rounding would make wrong.
// It returns an error for a checksum that it can compute, and a warning for other bytes that look like one.
func (r *reading) findChecksum() (warning string, err error) {
	explained := claims{size: 8 * r.header}
	for _, f := range r.Header {
		explained.take(f.At, f.End())
	}
	for i := range r.header + r.trailer {
		place := func(m message) int {
			if i < r.header {
				return i
			}
			return len(m.data) - r.trailer + i - r.header
		}
		if i < r.header && !explained.free(8*i, 8*i+8) || !isNoise(r.messages, place) {
			continue
		}
		where := fmt.Sprintf("byte %d of the header", i)
		if i >= r.header {
			where = fmt.Sprintf("byte %d of the trailer", i-r.header)
		}
		if name := r.checksumAt(place); name != "" {
			return "", fmt.Errorf("%s is part of a checksum (%s), which rounding would make wrong", where, name)
		}
		if warning == "" {
			warning = "Check " + where + ", which looks random: if it is part of a checksum of the records, use game: none."
		}
	}
	return warning, nil
}

// isNoise reports whether a byte changes by all sorts of amounts.
func isNoise(messages []message, place func(message) int) bool {
	changes := map[byte]bool{}
	n := min(len(messages), 256)
	for i := 1; i < n; i++ {
		changes[messages[i].data[place(messages[i])]-messages[i-1].data[place(messages[i-1])]] = true
	}
	return 4*len(changes) > n
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

var checksums = []struct {
	name string
	of   func([]byte) uint32
}{
	{"CRC-32", crc32.ChecksumIEEE},
	{"CRC-32C", func(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }},
	{"Adler-32", adler32.Checksum},
	{"FNV-1a", fold(2166136261, func(h, b uint32) uint32 { return (h ^ b) * 16777619 })},
	{"a sum", fold(0, func(h, b uint32) uint32 { return h + b })},
	{"an exclusive or", fold(0, func(h, b uint32) uint32 { return h ^ b })},
}

func fold(start uint32, step func(h, b uint32) uint32) func([]byte) uint32 {
	return func(data []byte) uint32 {
		h := start
		for _, b := range data {
			h = step(h, uint32(b))
		}
		return h
	}
}

// checksumAt names the checksum whose lowest byte stands at a place. It may cover the records, with or without what is around them.
func (r *reading) checksumAt(place func(message) int) string {
	some := spread(r.messages, 8)
	for _, checksum := range checksums {
		for start := range r.header + 1 {
			for _, short := range []int{r.trailer, 0, min(r.trailer, 1), min(r.trailer, 2), min(r.trailer, 4)} {
				if !slices.ContainsFunc(some, func(m message) bool { return byte(checksum.of(m.data[start:len(m.data)-short])) != m.data[place(m)] }) {
					return checksum.name
				}
			}
		}
	}
	return ""
}
