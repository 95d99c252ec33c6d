package rangecoder

// root is the context of order 0. Every value has a weight there, so it keeps
// running sums in two levels: over sixteen groups, and within each group.
type root struct {
	counts [256]uint8
	groups sums
	within [16]sums
	total  uint16
}

// sums holds, for each of sixteen items, the weight of those before it. Four share a word, and are raised together.
type sums [4]uint64

func (s *sums) before(item byte) uint16 { return uint16(s[item/4%4] >> (item % 4 * 16)) }

func (s *sums) add(item byte, weight uint64) {
	later := &laterThan[item%16]
	s[0] += later[0] * weight
	s[1] += later[1] * weight
	s[2] += later[2] * weight
	s[3] += later[3] * weight
}

// holding returns the last item that starts at or before a point.
func (s *sums) holding(point uint16) (item byte) {
	for step := byte(8); step > 0; step /= 2 {
		if s.before(item+step) <= point {
			item += step
		}
	}
	return item
}

var laterThan = func() (later [16]sums) {
	for item := range later {
		for other := item + 1; other < 16; other++ {
			later[item][other/4] |= 1 << (other % 4 * 16)
		}
	}
	return later
}()

var freshRoot = func() (r root) {
	r.sum()
	return r
}()

// The escape takes the first point of the root, and ends the data.
const rootEscape = 1

func (r *root) sum() {
	*r = root{counts: r.counts, total: rootEscape}
	for value, count := range r.counts {
		r.add(byte(value), uint16(count)+1)
	}
}

func (r *root) add(value byte, weight uint16) {
	r.groups.add(value/16, uint64(weight))
	r.within[value/16].add(value%16, uint64(weight))
	r.total += weight
}

func (r *root) interval(value byte) (start, size uint16) {
	return rootEscape + r.groups.before(value/16) + r.within[value/16].before(value%16), uint16(r.counts[value]) + 1
}

func (r *root) at(point uint16) byte {
	point -= rootEscape
	group := r.groups.holding(point)
	return group*16 + r.within[group%16].holding(point-r.groups.before(group))
}

func (r *root) bump(value byte) {
	r.counts[value] += rootGain
	if r.add(value, rootGain); r.counts[value] >= highestRootCount+rootGain || r.total > highestTotal {
		for i, count := range r.counts {
			r.counts[i] = count - count/2
		}
		r.sum()
	}
}
