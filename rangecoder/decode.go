package rangecoder

// Decompress decodes src into dst and returns the length, or 0 if src is
// malformed or the result does not fit. The format has no integrity check.
func (c *Coder) Decompress(dst, src []byte) int {
	m, in := &c.model, decoder{interval: whole, src: src}
	m.reset()
	for range 4 {
		in.take()
	}
	for length := 0; ; length++ {
		if m.full() {
			m.reset()
		}
		value, pair, ok := in.decode(m)
		switch {
		case in.malformed || ok && length == len(dst):
			return 0
		case !ok:
			return length
		}
		dst[length], m.last, m.pair = value, uint16(value), pair
	}
}

// decoder keeps the model's lists in order of value.
type decoder struct {
	interval
	code, unit uint32
	src        []byte
	malformed  bool
}

func (d *decoder) take() {
	if d.code <<= 8; len(d.src) > 0 {
		d.code, d.src = d.code|uint32(d.src[0]), d.src[1:]
	}
}

// point returns where the input lies within a total. Malformed input reads as escapes, which end it.
func (d *decoder) point(total uint16) uint16 {
	d.unit = d.width / uint32(total)
	point := (d.code - d.low) / d.unit
	if d.malformed = d.malformed || point >= uint32(total); d.malformed {
		return 0
	}
	return uint16(point)
}

func (d *decoder) narrow(start, size uint16) {
	d.low, d.width = d.low+uint32(start)*d.unit, uint32(size)*d.unit
	for ; d.settled(); d.low, d.width = d.low<<8, d.width<<8 {
		d.take()
	}
}

// decode reads one byte, and returns its entry in order 1 too. At the end of the data ok is false.
func (d *decoder) decode(m *model) (value byte, pair uint16, ok bool) {
	if far := d.try(m, m.far()); far != 0 {
		return m.entries[far].value, m.entries[far].pair, true
	}
	if pair = d.try(m, m.near()); pair != 0 {
		value = m.entries[pair].value
	} else {
		point := d.point(m.root.total)
		if point < rootEscape {
			return 0, 0, false
		}
		value = m.root.at(point)
		d.narrow(m.root.start(value), m.root.weight(value))
		m.root.bump(value)
		pair = d.learn(m, m.near(), value, 0)
	}
	d.learn(m, m.far(), value, pair)
	return value, pair, true
}

// try returns the entry that a context names, or zero after an escape.
func (d *decoder) try(m *model, c *context) uint16 {
	if c.total == 0 {
		return 0
	}
	point := d.point(c.total)
	if point < c.escape {
		d.narrow(0, c.escape)
		return 0
	}
	index, start := m.at(c, point)
	d.narrow(start, uint16(m.entries[index].count))
	m.bump(c, &m.entries[index])
	return index
}

// learn enters a byte into a context that escaped. No encoder escapes from one that knows it.
func (d *decoder) learn(m *model, c *context, value byte, pair uint16) uint16 {
	link := &c.first
	for *link != 0 && m.entries[*link].value < value {
		link = &m.entries[*link].next
	}
	d.malformed = d.malformed || *link != 0 && m.entries[*link].value == value
	index := m.insert(c, link, value, pair)
	m.limit(c)
	return index
}

// at returns the entry whose interval holds a point, which lies between the context's escape and its total.
func (m *model) at(c *context, point uint16) (index, start uint16) {
	index, start = c.first, c.escape
	for e := &m.entries[index]; point-start >= uint16(e.count); e = &m.entries[index] {
		index, start = e.next, start+uint16(e.count)
	}
	return index, start
}
