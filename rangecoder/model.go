package rangecoder

const (
	// The model starts afresh once it holds this many pairs of a context and a value.
	mostPairs    = 4093
	highestTotal = 65_280

	escapeGain, countGain, highestCount = 5, 2, 252
	rootGain, highestRootCount          = 3, 250

	// The first two bytes lack the contexts of the higher orders. Empty ones stand in for
	// those: they code nothing, are never reached again, and take so many entries.
	standIns = 3
	noByte   = 256
	contexts = noByte + 1
)

// context is the statistics of the bytes that have followed one byte, or two.
type context struct {
	first         uint16 // of its linked entries; zero for none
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
	used   uint16
	last   uint16 // the byte before, or noByte
	pair   uint16 // its entry in order 1
	root   root
	order1 [contexts]context
	// The first is unused, so that zero ends a list.
	entries [mostPairs + standIns + 3]entry
}

func (m *model) reset() {
	m.used, m.last, m.pair, m.entries[0] = 0, noByte, 0, entry{}
	clear(m.order1[:])
	m.root = freshRoot
}

func (m *model) full() bool { return m.used+m.root.values >= mostPairs+standIns }

// near and far are the next byte's contexts of order 1 and 2.
func (m *model) near() *context { return &m.order1[m.last] }
func (m *model) far() *context  { return &m.entries[m.pair].after }

// insert adds an entry at some link of a context's list. The context's limit must follow.
func (m *model) insert(c *context, link *uint16, value byte, pair uint16) uint16 {
	m.used++
	e := &m.entries[m.used]
	e.value, e.count, e.next, e.pair, e.after = value, countGain, *link, pair, context{}
	*link = m.used
	c.escape += escapeGain
	c.total += escapeGain + countGain
	return m.used
}

func (m *model) limit(c *context) {
	if c.total > highestTotal {
		m.rescale(c)
	}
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
