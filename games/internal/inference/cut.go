package inference

import (
	"cmp"
	"math"
	"slices"
)

// cut is one way to divide messages into a header, records and a trailer.
type cut struct {
	header, stride, trailer int
	messages                []message // those of the pool that it fits
	id                      identity
	score                   float64
}

func (c cut) records(m message) int { return (len(m.data) - c.header - c.trailer) / c.stride }

func (c cut) row(m message, i int) []byte { return m.data[c.header+i*c.stride:][:c.stride] }

// cuts returns the likeliest few for a stride. The bytes of a record look like those of other records, and a header's do not.
func cuts(pool []message, stride int) []cut {
	if stride == 0 {
		return soleRecord(pool)
	}
	left, _ := residue(pool, stride)
	pool = filter(pool, func(m message) bool { return len(m.data)%stride == left })
	sizes := lengths(pool)
	typical := int(quantile(sizes, 0.75))
	long := spread(filter(pool, func(m message) bool { return len(m.data) >= typical }), 48)
	front, back := recordLikeness(long, stride, min(mostAround, typical))
	markCounters(pool, stride, front, back)
	markEnding(pool, stride, back)
	var all []cut
	for around := left; around <= min(mostAround, typical-stride); around += stride {
		fitting := filter(pool, func(m message) bool { return len(m.data) >= around })
		count, counted := findCount(cut{header: around, stride: stride, messages: fitting}, false)
		if other, found := findCount(cut{header: around, stride: stride, messages: fitting}, true); found && !counted {
			count, counted = other, true
		}
		for header := range around + 1 {
			c := cut{header: header, stride: stride, trailer: around - header, messages: fitting}
			c.score = -sum(front[:header]) - sum(back[:c.trailer]) - float64(around)/2
			if c.trailer > 0 {
				c.score -= 2 // few games have one
			}
			if counted && count.end() <= 8*header {
				c.score += 12
				if sizes[0] != sizes[len(sizes)-1] {
					c.score += 100
				}
			}
			all = append(all, c)
		}
	}
	byScore := func(a, b cut) int { return cmp.Compare(b.score, a.score) }
	slices.SortStableFunc(all, byScore)
	all = filter(all[:min(len(all), 5)], func(c cut) bool { return c.score > all[0].score-8 })
	// Where records change places, a cut through them mixes objects. And an id usually comes first.
	for i := range all {
		c := &all[i]
		c.id = findIdentity(*c)
		if c.score += 8 * c.id.repeats * float64(stride); c.id.bits > 0 && c.id.at == 0 {
			c.score += 2
		}
	}
	slices.SortStableFunc(all, byScore)
	return filter(all[:min(len(all), 3)], func(c cut) bool { return c.score > all[0].score-8 })
}

// markCounters counts it strongly against a byte if it is part of a tick, unless the neighbouring record has one there too.
func markCounters(pool []message, stride int, front, back []float64) {
	const against, tail = -10, 8
	pool = filter(pool, func(m message) bool { return len(m.data) >= stride+tail })
	for _, n := range counters(pool, len(front)) {
		if !counts(pool, number{n.at + 8*stride, n.bits, n.storage, n.big}) {
			for i := n.at / 8; i < n.end()/8; i++ {
				front[i] = against
			}
		}
	}
	ends := func(bytes int) []message {
		all := slices.Clone(pool)
		for i, m := range all {
			all[i].data = m.data[len(m.data)-bytes:]
		}
		return all
	}
	for _, n := range counters(ends(tail), tail) {
		if !counts(ends(stride+tail), n) {
			for i := tail - n.end()/8; i < min(tail-n.at/8, len(back)); i++ {
				back[i] = against
			}
		}
	}
}

// markEnding counts it against the last few bytes if they never change, while those before them and those of the record before do.
func markEnding(pool []message, stride int, back []float64) {
	const against, longest = -4, 8
	pool = filter(pool, func(m message) bool { return len(m.data) > stride+longest })
	changes := func(fromEnd int) bool {
		at := func(m message) byte { return m.data[len(m.data)-1-fromEnd] }
		return slices.ContainsFunc(pool, func(m message) bool { return at(m) != at(pool[0]) })
	}
	run := 0
	for run <= longest && !changes(run) {
		run++
	}
	for i := 0; run <= longest && i < min(run, len(back)); i++ {
		if changes(i + stride) {
			back[i] = min(back[i], against)
		}
	}
}

// soleRecord cuts messages that each describe one object. Their first byte may be a type.
func soleRecord(pool []message) []cut {
	length, _ := residue(pool, largestMessage+1)
	c := cut{stride: length, messages: filter(pool, func(m message) bool { return len(m.data) == length })}
	if _, share := commonest(c.messages, 0); share == 1 {
		c.header, c.stride = 1, length-1
	}
	c.id = findIdentity(c)
	return []cut{c}
}

// recordLikeness returns, for the first and the last bytes of the messages, the bits of evidence that each is a record's.
func recordLikeness(messages []message, stride, reach int) (front, back []float64) {
	// A byte is judged by its column, and by how it differs from its neighbour in that, which suits ids.
	columns, differences := make([]histogram, stride), make([]histogram, stride)
	for _, m := range messages {
		margin := min(mostAround, len(m.data)/4)
		for i := margin; i < min(len(m.data)-margin/2, margin+256*stride); i++ {
			if columns[i%stride].add(m.data[i]); i+stride < len(m.data)-margin/2 {
				differences[i%stride].add(m.data[i+stride] - m.data[i])
			}
		}
	}
	evidence := func(m message, i, before int) float64 {
		b, inHeader := m.data[i], 0.45/240
		if b == 0 {
			inHeader = 0.35
		} else if b < 16 {
			inHeader = 0.2 / 15
		}
		chance := columns[i%stride].chance(b)
		if before >= 0 && before+stride < len(m.data) {
			chance = (chance + differences[i%stride].chance(m.data[before+stride]-m.data[before])) / 2
		}
		return min(max(math.Log2(chance/inHeader), -5), 5) / float64(len(messages))
	}
	front, back = make([]float64, reach), make([]float64, reach)
	for _, m := range messages {
		for i := range reach {
			front[i] += evidence(m, i, i)
			back[i] += evidence(m, len(m.data)-1-i, len(m.data)-1-i-stride)
		}
	}
	return front, back
}

type histogram struct {
	exact [256]float64
	rough [16]float64
	all   float64
}

func (h *histogram) add(b byte) {
	h.exact[b], h.rough[b/16], h.all = h.exact[b]+1, h.rough[b/16]+1, h.all+1
}

func (h *histogram) chance(b byte) float64 {
	return (0.6*h.exact[b]+0.35*h.rough[b/16]/16)/max(h.all, 1) + 0.05/256
}

func sum(numbers []float64) (total float64) {
	for _, x := range numbers {
		total += x
	}
	return total
}
