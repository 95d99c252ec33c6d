package rangecoder

const (
	// The model starts afresh once it holds this many pairs of a context and a value.
	mostPairs    = 4093
	highestTotal = 65_280

	escapeGain, countGain, highestCount = 5, 2, 252
	rootGain, highestRootCount          = 3, 250
)

// context is the statistics of the bytes that have followed one byte, or two.
type context struct {
	first         uint16 // of its entries, which are linked in order of value; zero for none
	escape, total uint16
}

// entry is one value in a context.
type entry struct {
	value, count uint8
	next         uint16
	// pair is, in order 2, the entry of order 1 for the same last two bytes.
	pair uint16
	// after is, in order 1, the context that the two bytes form.
	after context
}

// model predicts a byte from the two before it, from the one before it, or from none.
type model struct {
	entries [mostPairs + 3]entry // the first is unused, so that zero ends a list
	used    uint16
	pairs   int
	order1  [256]context
	root    root

	// The contexts of the next byte, or nil while too few bytes have been seen.
	near, far *context
}

func (m *model) reset() {
	m.used, m.pairs, m.near, m.far = 0, 0, nil, nil
	clear(m.order1[:])
	m.root = freshRoot
}

// advance follows a byte, whose entry in order 1 is pair.
func (m *model) advance(value byte, pair uint16) {
	if m.pairs >= mostPairs {
		m.reset()
		return
	}
	if m.near = &m.order1[value]; pair != 0 {
		m.far = &m.entries[pair].after
	}
}

// find returns the link that leads to a value's entry, or to where that belongs, and the start of its interval.
func (m *model) find(c *context, value byte) (link *uint16, start uint16, known bool) {
	link, start = &c.first, c.escape
	for *link != 0 {
		e := &m.entries[*link]
		if e.value >= value {
			return link, start, e.value == value
		}
		link, start = &e.next, start+uint16(e.count)
	}
	return link, start, false
}

// at returns the entry whose interval holds a point, which lies between the context's escape and its total.
func (m *model) at(c *context, point uint16) (index, start uint16) {
	index, start = c.first, c.escape
	for e := &m.entries[index]; point-start >= uint16(e.count); e = &m.entries[index] {
		index, start = e.next, start+uint16(e.count)
	}
	return index, start
}

func (m *model) insert(c *context, link *uint16, value byte) uint16 {
	m.used++
	m.pairs++
	m.entries[m.used] = entry{value: value, count: countGain, next: *link}
	*link = m.used
	c.escape += escapeGain
	if c.total += escapeGain + countGain; c.total > highestTotal {
		m.rescale(c)
	}
	return m.used
}

func (m *model) bump(c *context, e *entry) {
	e.count += countGain
	if c.total += countGain; e.count >= highestCount+countGain || c.total > highestTotal {
		m.rescale(c)
	}
}

func (m *model) rescale(c *context) {
	c.escape -= c.escape / 2
	c.total = c.escape
	for i := c.first; i != 0; i = m.entries[i].next {
		e := &m.entries[i]
		e.count -= e.count / 2
		c.total += uint16(e.count)
	}
}

func (m *model) bumpRoot(value byte) {
	if m.root.counts[value] == 0 {
		m.pairs++
	}
	m.root.bump(value)
}
