package inference

import (
	"math"
	"math/bits"

	"snaprelay/games/outline"
)

// segmenter divides a record into numbers, in the way that makes rows cheapest to predict from the last two.
// A reading with the wrong type, width or alignment puts kinks or noise into a smooth path, and so costs more.
type segmenter struct {
	*table
	big    bool
	stride int
	// packed lets integers have any width, and start within a byte. That is slow, and seldom needed.
	packed  bool
	steps   [][3][]byte // rows that follow each other
	costs   map[number]float64
	flowing map[number]bool
}

func newSegmenter(t *table, stride int, big bool) *segmenter {
	s := &segmenter{table: t, big: big, stride: stride, costs: map[number]float64{}, flowing: map[number]bool{}}
	for i := range t.busy {
		if t.follows[i] >= 2 {
			s.steps = append(s.steps, [3][]byte(t.rows[i-2:]))
		}
	}
	s.steps = spread(s.steps, 500)
	return s
}

// piece is a way to read some whole bytes.
type piece struct {
	numbers []number
	bytes   int
	cost    float64
}

// divide returns the numbers in the bytes that are free, and the cost in bits of a row.
func (s *segmenter) divide(taken *claims) ([]number, float64) {
	rest := make([]piece, s.stride+1) // the best way from each byte on: its first piece, and the cost of all
	for offset := s.stride - 1; offset >= 0; offset-- {
		rest[offset] = piece{nil, 1, s.cost(unsignedAt(offset, 1, s.big)) + rest[offset+1].cost}
		for _, p := range s.pieces(offset) {
			if taken.free(8*offset, 8*(offset+p.bytes)) {
				if p.cost += rest[offset+p.bytes].cost; p.cost < rest[offset].cost {
					rest[offset] = p
				}
			}
		}
	}
	var numbers []number
	for offset := 0; offset < s.stride; offset += rest[offset].bytes {
		numbers = append(numbers, rest[offset].numbers...)
	}
	return numbers, rest[0].cost
}

// series returns those of the free bytes.
func (s *segmenter) series(taken *claims) (all []*series) {
	numbers, _ := s.divide(taken)
	for _, n := range numbers {
		all = append(all, tighter(s.table, n))
	}
	return all
}

// pieces lists what may start at a byte. The rebates settle near ties in favour of what games usually do.
func (s *segmenter) pieces(offset int) (all []piece) {
	fits := func(n number) bool { return n.end() <= 8*s.stride }
	for width, rebate := range [...]float64{16: 0.4, 32: 1.5, 64: 1.6} {
		if n := (number{8 * offset, width, outline.Float, s.big}); rebate > 0 && fits(n) && n.plausible(s.some) {
			all = append(all, piece{[]number{n}, width / 8, s.cost(n) - rebate})
			if width == 16 && fits(n.next(2)) && n.next(1).plausible(s.some) && n.next(2).plausible(s.some) && s.flows(n) {
				all = append(all, s.vector(n, 3, 6, 0.9))
			}
		}
	}
	for width := 12; width <= 32; width++ {
		if width%8 != 0 && !s.packed {
			continue
		}
		n := number{8 * offset, width, outline.Signed, s.big}
		if width%8 == 0 && fits(n) && s.flows(n) {
			all = append(all, piece{[]number{n}, width / 8, s.cost(n) - 0.3 + 0.004*float64(width)})
		}
		for count := 2; count <= 3; count++ {
			bytes := (count*width + 7) / 8
			for n.at = 8 * offset; offset+bytes <= s.stride && n.next(count).at <= 8*(offset+bytes); n.at++ {
				if !s.flows(n) || !s.flows(n.next(count-1)) && !s.flows(n.next(1)) {
					continue
				}
				if width%8 == 0 {
					all = append(all, s.vector(n, count, bytes, 0.6))
				} else {
					all = append(all, s.vector(n, count, bytes, 0.15))
				}
			}
		}
	}
	return all
}

// vector is several numbers of one type, and the bits that fill up their bytes.
func (s *segmenter) vector(first number, count, bytes int, rebate float64) piece {
	p, start := piece{bytes: bytes}, first.at/8*8
	for i := range count {
		n := first.next(i)
		if p.numbers, p.cost = append(p.numbers, n), p.cost+s.cost(n); s.flows(n) {
			p.cost -= rebate
		}
	}
	for _, spare := range [][2]int{{start, first.at}, {first.next(count).at, start + 8*bytes}} {
		if spare[1] > spare[0] {
			p.cost += s.cost(number{spare[0], spare[1] - spare[0], outline.Unsigned, s.big})
		}
	}
	return p
}

// flows is a quick test of whether a number's bits go on as they went, with its lowest among those that change.
func (s *segmenter) flows(n number) bool {
	if known, ok := s.flowing[n]; ok {
		return known
	}
	var on tally
	var changed int64
	for k := 0; k < len(s.steps) && (on.all < 24 || on.all < 96 && on.share() > 0.2); k++ {
		rows := &s.steps[k*61%len(s.steps)]
		middle := n.raw(rows[1])
		before, now := n.wrapped(middle-n.raw(rows[0])), n.wrapped(n.raw(rows[2])-middle)
		if changed |= now; max(now, -now) > 1 {
			on.add(carriesOn(float64(before), float64(now)) && max(now, -now) < 1<<(n.bits-3))
		}
	}
	s.flowing[n] = on.all >= leastSteps && on.share() > 0.4 && changed&1 != 0
	return s.flowing[n]
}

// carriesOn reports whether a step goes much as the one before it did.
func carriesOn(before, now float64) bool { return now/before > 0.25 && now/before < 4 }

// cost returns the bits that it takes to code a number, given its last value or its last two, whichever is better.
func (s *segmenter) cost(n number) float64 {
	if known, ok := s.costs[n]; ok {
		return known
	}
	v := outline.Value{Bits: uint8(n.bits), Storage: n.storage}
	ordered, unused := func(raw uint64) uint64 { return raw }, 0
	if n.isFloat() {
		// A double that was made from a single has low bits that never change. If none in its low half does, that is another field.
		var changed uint64
		for _, rows := range s.steps {
			changed |= n.raw(rows[0]) ^ n.raw(rows[1])
		}
		if steady := bits.TrailingZeros64(changed); steady < 32 && n.bits == 64 {
			unused = steady
		}
		ordered = func(raw uint64) uint64 {
			if sign := uint64(1) << (n.bits - 1); raw&sign != 0 {
				return sign - raw
			}
			return raw
		}
	}
	var lengths [2][65]float64
	for i := range s.steps {
		rows := &s.steps[i]
		a, b, c := n.raw(rows[0]), n.raw(rows[1]), n.raw(rows[2])
		if a == b && b == c {
			lengths[0][0], lengths[1][0] = lengths[0][0]+1, lengths[1][0]+1
			continue
		}
		onward := 2*b - a
		if n.isFloat() {
			onward = v.Nearest(2*v.Stored(b) - v.Stored(a))
		}
		for order, guess := range [2]uint64{b, onward} {
			miss := n.wrapped(ordered(c)-ordered(guess)) >> unused
			lengths[order][bits.Len64(uint64(miss<<1^miss>>63))]++
		}
	}
	cost := math.Inf(1)
	for _, counts := range lengths {
		total := 0.0
		for length, count := range counts {
			if share := count / float64(len(s.steps)); count > 0 {
				total += share * (float64(max(length-1, 0)) - math.Log2(share))
			}
		}
		cost = min(cost, total)
	}
	s.costs[n] = cost
	return cost
}
