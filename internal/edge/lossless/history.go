package lossless

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// mostRecords is how many earlier entries can be references.
	mostRecords = 1024
	// The index finds the last occurrence of the bytes before, by a short key and a long one.
	shortKey, longKey = 3, 6
	firstIndex        = 1 << 9
	// unknownFate is that of a byte that had no reference.
	unknownFate = 0b01010101
)

// record is an entry in the history.
type record struct {
	at, length int32
	head       [MostHead]byte
	misses     int32 // bytes that were not as guessed
	distance   int32 // back to its reference, in records; zero if it had none
}

// pages holds entries, with notes on each byte.
type pages struct {
	data, fates, steps []byte
	records            []record
}

// history is the entries that both ends have learnt. While a bundle is coded, its own entries follow them.
type history struct {
	pages
	window    int
	index     []int32 // where the byte after some key stands, or zero
	mostIndex int
	latest    numbers
	// opening is how far back the first entry of the last bundle found its reference.
	opening int32
}

func (h *history) clone() history {
	c := *h
	c.pages, c.index = h.pages.clone(), slices.Clone(h.index)
	return c
}

func (p *pages) clone() pages {
	return pages{withRoom(p.data, len(p.data)), withRoom(p.fates, len(p.fates)), withRoom(p.steps, len(p.steps)), slices.Clone(p.records)}
}

func (p *pages) move(firstRecord, by int) {
	for i := firstRecord; i < len(p.records); i++ {
		p.records[i].at += int32(by)
	}
}

func (p *pages) truncate(bytes, records int) {
	p.data, p.fates, p.steps, p.records = p.data[:bytes], p.fates[:bytes], p.steps[:bytes], p.records[:records]
}

// A history keeps room for the most that it holds and a usual bundle. More is given back after use.
func (h *history) mostRoom() int { return h.window + h.window/4 + min(h.window/4, MostPlain) }

const mostRecordRoom = 2 * mostRecords

func (h *history) extend(bytes int) {
	size := len(h.data) + bytes
	if room := min(2*size, h.mostRoom()); size > room && size > cap(h.data) {
		h.reserve(h.mostRoom() + MostPlain)
	} else if size > cap(h.data) {
		h.reserve(room)
	}
	h.data, h.fates, h.steps = h.data[:size], h.fates[:size], h.steps[:size]
}

func (h *history) reserve(room int) {
	h.data, h.fates, h.steps = withRoom(h.data, room), withRoom(h.fates, room), withRoom(h.steps, room)
}

func withRoom[T any](s []T, room int) []T { return append(make([]T, 0, room), s...) }

func (h *history) trim() {
	if cap(h.data) > h.mostRoom() {
		h.reserve(h.mostRoom())
	}
	if cap(h.records) > mostRecordRoom {
		h.records = withRoom(h.records, mostRecordRoom)
	}
}

// add appends pages whose records start from zero.
func (h *history) add(p *pages) {
	bytes, records := len(h.data), len(h.records)
	h.extend(len(p.data))
	copy(h.data[bytes:], p.data)
	copy(h.fates[bytes:], p.fates)
	copy(h.steps[bytes:], p.steps)
	h.records = append(h.records, p.records...)
	h.move(records, bytes)
}

// settle indexes what has been added since the history had so many bytes, and forgets the oldest. Unless thorough, it indexes less.
func (h *history) settle(from int, thorough bool) {
	if wanted := min(max(1<<bits.Len(uint(len(h.data))), firstIndex), h.mostIndex); wanted > len(h.index) {
		h.index, from = make([]int32, wanted), 0
	}
	data, index, stride := h.data, h.index, 2-int(bitOf(thorough))
	for at := max(from, 8); at < len(data); at += stride {
		short, long := keysAt(data, at)
		if index[long&uint32(len(index)-1)] = int32(at); thorough {
			index[short&uint32(len(index)-1)] = int32(at)
		}
	}
	if excess := len(h.records) - mostRecords; excess > mostRecords/4 {
		h.records = slices.Delete(h.records, 0, excess)
	}
	if excess := len(h.data) - h.window; excess > h.window/4 {
		h.data, h.fates, h.steps = slices.Delete(h.data, 0, excess), slices.Delete(h.fates, 0, excess), slices.Delete(h.steps, 0, excess)
		h.move(0, -excess)
		h.records = slices.DeleteFunc(h.records, func(r record) bool { return r.at < 0 })
		for i, at := range h.index {
			h.index[i] = max(at-int32(excess), 0)
		}
	}
	h.trim()
}

// eightBefore has the byte just before a place at its top. The place is at least 8.
func eightBefore(data []byte, at int) uint64 { return binary.LittleEndian.Uint64(data[at-8:]) }

func keysAt(data []byte, at int) (short, long uint32) {
	before := eightBefore(data, at)
	return uint32(before >> (64 - 8*shortKey) * 0x9E3779B97F4A7C15 >> 40), uint32((before>>(64-8*longKey) + 1) * 0xD6E8FEB86659FD93 >> 40)
}

// matchBefore counts the bytes before two places that are the same, up to 16.
func matchBefore(data []byte, a, b int) (length int) {
	for ; length < 16 && min(a, b)-length >= 8; length += 8 {
		if differ := eightBefore(data, a-length) ^ eightBefore(data, b-length); differ != 0 {
			return length + bits.LeadingZeros64(differ)/8
		}
	}
	return length
}

// differences counts the bytes that differ, and stops soon after most.
func differences(a, b []byte, most int) (n int) {
	const low = 0x7f7f7f7f7f7f7f7f
	for ; len(a) >= 8 && len(b) >= 8 && n <= most; a, b = a[8:], b[8:] {
		x := binary.LittleEndian.Uint64(a) ^ binary.LittleEndian.Uint64(b)
		n += bits.OnesCount64((x&low + low | x) &^ low)
	}
	for i := 0; i < len(a) && i < len(b) && n <= most; i++ {
		n += int(bitOf(a[i] != b[i]))
	}
	return n
}

// resembling returns how far back the record lies that some data should be coded against. Naming any but the expected one has a cost.
func (h *history) resembling(data []byte, expected int) (distance int) {
	const compared, searched, missBits = 96, 400, 5
	sample := data[:min(len(data), compared)]
	cost := func(distance, most int) int {
		r := &h.records[len(h.records)-distance]
		other := h.data[r.at : r.at+r.length]
		unlike := max(len(sample)-len(other), 0) + min(bits.Len(uint(max(len(data)-len(other), len(other)-len(data)))), 8)
		return missBits * (unlike + differences(sample, other, most/missBits))
	}
	least := missBits * (len(sample) + 9)
	if expected > 0 {
		// One that does as well as it did last time is the same object again.
		r := &h.records[len(h.records)-expected]
		distance, least = expected, cost(expected, least)
		if r.distance != 0 && int(r.length) == len(data) && least <= missBits*min(int(r.misses), len(sample)/4) {
			return distance
		}
	}
	for d := 1; d <= min(len(h.records), searched); d++ {
		if naming := 3 + 2*bits.Len(uint(d)); naming >= least {
			break
		} else if c := naming + cost(d, least-naming); c < least {
			distance, least = d, c
		}
	}
	return distance
}
