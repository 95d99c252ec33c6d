// Package rangecoder is ENet's adaptive range coder. ENet compresses datagrams
// with it, and some games their own messages, so it belongs to neither.
package rangecoder

// Coder holds the coder's working memory, about 50 kB. The zero value is ready.
// It keeps nothing from one call to the next, but calls must not overlap.
type Coder struct{ model model }

// Compress codes src into dst and returns the length, or 0 if src is empty or the result does not fit.
func (c *Coder) Compress(dst, src []byte) int {
	m, out := &c.model, encoder{interval: whole, dst: dst}
	m.reset()
	for _, value := range src {
		if m.advance(value, out.code(m, value)); out.length > len(dst) {
			return 0
		}
	}
	for ; out.low != 0; out.low <<= 8 {
		out.put()
	}
	if out.length > len(dst) {
		return 0
	}
	return out.length
}

// Decompress decodes src into dst and returns the length, or 0 if src is
// malformed or the result does not fit. The format has no integrity check.
func (c *Coder) Decompress(dst, src []byte) int {
	m, in := &c.model, decoder{interval: whole, src: src}
	m.reset()
	for range 4 {
		in.take()
	}
	for length := 0; ; length++ {
		value, pair, ok := in.decode(m)
		switch {
		case in.malformed || ok && length == len(dst):
			return 0
		case !ok:
			return length
		}
		dst[length] = value
		m.advance(value, pair)
	}
}

// Close does nothing: a Coder holds only Go's own memory.
func (*Coder) Close() {}

// interval is the arithmetic state. It never carries: one that straddles a byte's boundary for too long is cut short.
type interval struct{ low, width uint32 }

var whole = interval{width: 1<<32 - 1}

// settled reports whether the top byte is final.
func (i *interval) settled() bool {
	if i.low^(i.low+i.width) < 1<<24 {
		return true
	}
	if i.width >= 1<<16 {
		return false
	}
	i.width = -i.low & (1<<16 - 1)
	return true
}

type encoder struct {
	interval
	dst    []byte
	length int // which may pass the end of dst
}

func (e *encoder) put() {
	if e.length < len(e.dst) {
		e.dst[e.length] = byte(e.low >> 24)
	}
	e.length++
}

func (e *encoder) narrow(start, size, total uint16) {
	unit := e.width / uint32(total)
	e.low, e.width = e.low+uint32(start)*unit, uint32(size)*unit
	for ; e.settled(); e.low, e.width = e.low<<8, e.width<<8 {
		e.put()
	}
}

// code writes one byte, and returns its entry in order 1.
func (e *encoder) code(m *model, value byte) (pair uint16) {
	var far uint16
	if m.far != nil {
		var known bool
		if far, known = e.try(m, m.far, value); known {
			return m.entries[far].pair
		}
	}
	if m.near != nil {
		var known bool
		pair, known = e.try(m, m.near, value)
		if m.entries[far].pair = pair; known {
			return pair
		}
	}
	start, size := m.root.interval(value)
	e.narrow(start, size, m.root.total)
	m.bumpRoot(value)
	return pair
}

// try writes a byte if the context knows it, and otherwise the escape.
func (e *encoder) try(m *model, c *context, value byte) (index uint16, known bool) {
	link, start, known := m.find(c, value)
	if known {
		e.narrow(start, uint16(m.entries[*link].count), c.total)
		m.bump(c, &m.entries[*link])
		return *link, true
	}
	if c.total > 0 {
		e.narrow(0, c.escape, c.total)
	}
	return m.insert(c, link, value), false
}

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
	if far := d.try(m, m.far); far != 0 {
		return m.entries[far].value, m.entries[far].pair, true
	}
	if pair = d.try(m, m.near); pair != 0 {
		value = m.entries[pair].value
	} else {
		point := d.point(m.root.total)
		if point < rootEscape {
			return 0, 0, false
		}
		value = m.root.at(point)
		d.narrow(m.root.interval(value))
		m.bumpRoot(value)
		pair = d.learn(m, m.near, value)
	}
	m.entries[d.learn(m, m.far, value)].pair = pair
	return value, pair, true
}

// try returns the entry that a context names, or zero after an escape.
func (d *decoder) try(m *model, c *context) uint16 {
	if c == nil || c.total == 0 {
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
func (d *decoder) learn(m *model, c *context, value byte) uint16 {
	if c == nil {
		return 0
	}
	link, _, known := m.find(c, value)
	d.malformed = d.malformed || known
	return m.insert(c, link, value)
}
