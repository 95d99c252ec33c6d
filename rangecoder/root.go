package rangecoder

// root is the context of order 0. Every value has a weight there, so it keeps running
// sums, in a tree that branches four ways at each two bits of the value.
type root struct {
	counts [256]uint8
	top    sums
	upper  [4]sums
	lower  [16]sums
	bottom [64]sums
	total  uint16
	values uint16 // with a count
}

// sums holds, for each of four branches, the weight of those before it. They share a word, and are raised together.
type sums uint64

// lane returns where the sum for a value's branch lies, given the value's bits from that level down to the lowest.
func lane(bits byte) byte { return bits % 4 * 16 }

func (s sums) before(bits byte) uint16 { return uint16(s >> lane(bits)) }

// holding returns the last branch that starts at or before a point, and where the point lies within it.
func (s sums) holding(point uint16) (branch byte, within uint16) {
	for later := byte(1); later < 4; later++ {
		if s.before(later) <= point {
			branch = later
		}
	}
	return branch, point - s.before(branch)
}

// laterThan has a one for each branch after a given one.
var laterThan = [4]sums{0x0001_0001_0001_0000, 0x0001_0001_0000_0000, 0x0001_0000_0000_0000, 0}

var freshRoot = func() (r root) {
	r.sum()
	return r
}()

// The escape takes the first point of the root, and ends the data.
const rootEscape = 1

func (r *root) sum() {
	*r = root{counts: r.counts, values: r.values, total: rootEscape}
	for value := range r.counts {
		r.add(byte(value), r.weight(byte(value)))
		r.total += r.weight(byte(value))
	}
}

func (r *root) add(value byte, weight uint16) {
	r.top += laterThan[value>>6] * sums(weight)
	r.upper[value>>6] += laterThan[value>>4%4] * sums(weight)
	r.lower[value>>4] += laterThan[value>>2%4] * sums(weight)
	r.bottom[value>>2] += laterThan[value%4] * sums(weight)
}

func (r *root) weight(value byte) uint16 { return uint16(r.counts[value]) + 1 }

func (r *root) start(value byte) uint16 {
	return rootEscape + uint16(r.top>>lane(value>>6)+r.upper[value>>6]>>lane(value>>4)+r.lower[value>>4]>>lane(value>>2)+r.bottom[value>>2]>>lane(value))
}

func (r *root) at(point uint16) byte {
	a, point := r.top.holding(point - rootEscape)
	b, point := r.upper[a].holding(point)
	c, point := r.lower[a<<2|b].holding(point)
	d, _ := r.bottom[a<<4|b<<2|c].holding(point)
	return a<<6 | b<<4 | c<<2 | d
}

func (r *root) bump(value byte) {
	count := r.counts[value]
	r.counts[value], r.total = count+rootGain, r.total+rootGain
	r.values += (uint16(count) - 1) >> 15 // one if the count was zero
	if r.add(value, rootGain); count >= highestRootCount || r.total > highestTotal {
		r.rescale()
	}
}

func (r *root) rescale() {
	for i, count := range r.counts {
		r.counts[i] = count - count/2
	}
	r.sum()
}
