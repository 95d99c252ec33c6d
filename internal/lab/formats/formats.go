// Package formats makes up binary formats for snapshots from a seed, and plays traces in them, to judge what is inferred.
package formats

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"snaprelay/games/outline"
	"snaprelay/internal/lab/sim"
)

// Kind is what a part of a message truly is.
type Kind uint8

// The kinds. Only Position and Motion may be rounded.
const (
	Exact Kind = iota
	Position
	Motion
)

// Part is one number of a header, a record or a trailer.
type Part struct {
	Name string
	Kind Kind
	// Value has its place and type.
	outline.Value
	of func(moment) float64
}

// moment is all that a number may depend on.
type moment struct {
	sim.Body
	tick, body, records, bytes, piece int
	travelled                         float64 // by the body, in metres
}

func (m moment) seconds() float64 { return float64(m.tick) / sim.TickRate }

// Format is one game's snapshot.
type Format struct {
	Channel   uint8
	BigEndian bool
	// Rate is in snapshots a second. PerMetre is what a position's numbers make of a metre.
	Rate                    int
	PerMetre                float64
	Header, Record, Trailer []Part
	// MovingAxes counts those of the position.
	MovingAxes int

	seed uint64
	// What the host does with records that have an id.
	shuffles, churns, onlyMoved bool
	mostRecords                 int // in one message
	bodies                      int
	// chats says that other messages share the channel.
	chats bool
}

// maker draws one format.
type maker struct {
	*rand.Rand
	*Format
	axes []int // of the trace, in the order of the wire
	flat bool  // nothing leaves the floor
}

func (m maker) chance(percent int) bool { return m.IntN(100) < percent }

func pick[T any](m maker, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m maker) part(name string, kind Kind, storage outline.Storage, bits int, of func(moment) float64) Part {
	return Part{name, kind, outline.Value{Storage: storage, Bits: uint8(bits), Count: 1, BigEndian: m.BigEndian}, of}
}

func (m maker) whole(name string, bits int, of func(moment) int) []Part {
	return []Part{m.part(name, Exact, outline.Unsigned, bits, func(at moment) float64 { return float64(uint64(of(at)) & (1<<bits - 1)) })}
}

func (m maker) constant(name string, bits, value int) []Part {
	return m.whole(name, bits, func(moment) int { return value })
}

// New returns the format of a seed.
func New(seed uint64) *Format {
	m := maker{Rand: rand.New(rand.NewPCG(seed, 1)), Format: &Format{seed: seed}}
	m.Channel, m.BigEndian, m.Rate = uint8(m.IntN(3)), m.chance(35), pick(m, 10, 15, 20, 20, 30, 60)
	m.bodies = pick(m, 16, 40, 100, 1000, 1000)
	m.axes = pick(m, []int{0, 1, 2}, []int{0, 1, 2}, []int{0, 1, 2}, []int{0, 2, 1}, []int{0, 2})
	m.flat = m.chance(10)
	if m.MovingAxes = len(m.axes); m.flat {
		m.MovingAxes = 2
	}
	groups := slices.Concat(m.position(), m.rotation(), m.velocity())
	for range m.IntN(5) {
		groups = append(groups, m.decoy())
	}
	if m.chance(70) {
		m.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	}
	if m.chance(75) {
		groups = slices.Insert(groups, pick(m, 0, 0, m.IntN(len(groups)+1)), m.id())
		m.shuffles, m.churns, m.onlyMoved = m.chance(25), m.chance(30), m.chance(20)
		m.mostRecords = pick(m, 0, 0, 0, 24, 40)
	}
	m.Record = m.lay(groups, m.chance(30))
	m.Header, m.Trailer = m.lay(m.header(), m.chance(20)), m.lay(m.trailer(), false)
	return m.Format
}

func (m maker) id() []Part {
	bits, first, step := pick(m, 16, 16, 32, 32, 64), pick(m, 0, 1, 1000), pick(m, 1, 1, 7)
	if m.bodies <= 100 && m.chance(30) {
		bits, step = 8, 1
	}
	if bits == 32 && m.chance(25) {
		return m.whole("id", bits, func(at moment) int { return int(m.noise(at.body, -1) * (1 << 31)) })
	}
	return m.whole("id", bits, func(at moment) int { return first + step*at.body })
}

func (m maker) header() (groups [][]Part) {
	start, step := pick(m, 0, 500, 70000, 30000000), pick(m, 1, sim.TickRate/m.Rate)
	switch m.IntN(6) {
	case 0, 1, 2:
		groups = append(groups, m.whole("tick", pick(m, 8, 16, 32, 32), func(at moment) int { return start + at.tick/step }))
	case 3:
		groups = append(groups, m.whole("milliseconds", 32, func(at moment) int { return start + at.tick*1000/sim.TickRate }))
	case 4:
		groups = append(groups, []Part{m.part("seconds", Exact, outline.Float, pick(m, 32, 64), func(at moment) float64 { return float64(start%1000) + at.seconds() })})
	}
	if m.chance(65) {
		groups = append(groups, m.whole("count", pick(m, 16, 16, 32), func(at moment) int { return at.records }))
	}
	if m.chance(15) {
		groups = append(groups, m.whole("length", 32, func(at moment) int { return at.bytes }))
	}
	if m.chance(25) {
		groups = append(groups, m.constant("level", 8, 1+m.IntN(9)))
	}
	if m.chance(20) {
		groups = append(groups, m.whole("ack", 16, func(at moment) int { return at.tick/2 - int(3*m.noise(at.tick, -2)) + 9 }))
	}
	if m.mostRecords > 0 && m.chance(50) {
		groups = append(groups, m.whole("piece", 8, func(at moment) int { return at.piece }))
	}
	m.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	if m.chance(80) {
		m.chats = m.chance(60)
		groups = slices.Insert(groups, 0, m.constant("type", pick(m, 8, 8, 8, 16), m.IntN(200)))
	}
	return groups
}

func (m maker) trailer() [][]Part {
	return pick(m, nil, nil, nil, nil, nil, nil, [][]Part{m.constant("end", 8, 0xff)}, [][]Part{m.constant("magic", 32, 0x454e4421)},
		[][]Part{m.whole("sequence", 16, func(at moment) int { return at.tick })})
}

// lay gives each part its place. Groups start on a byte, or as in a C struct on a multiple of their size.
func (m maker) lay(groups [][]Part, aligned bool) (parts []Part) {
	at, widest := 0, 8
	padTo := func(multiple int) {
		for at%multiple != 0 {
			pad := m.constant("padding", 8-at%8, 0)[0]
			pad.At, at = at, at+int(pad.Bits)
			parts = append(parts, pad)
		}
	}
	for _, group := range groups {
		if bits := int(group[0].Bits); aligned && bits&(bits-1) == 0 {
			widest = max(widest, bits)
			padTo(bits)
		}
		for _, p := range group {
			p.At, at = at, at+int(p.Bits)
			parts = append(parts, p)
		}
		padTo(8)
	}
	padTo(widest)
	return parts
}

// noise is a number from 0 to 1 that is the same each time for two others.
func (f *Format) noise(a, b int) float64 {
	return math.Ldexp(float64(outline.KeyOf(f.seed, uint64(a), uint64(b))>>11), -53)
}

// Size returns the bytes of some parts.
func Size(parts []Part) int {
	if len(parts) == 0 {
		return 0
	}
	last := parts[len(parts)-1]
	return (last.At + int(last.Bits)) / 8
}

// PartAt returns the part that holds some bit of a snapshot of some size.
func (f *Format) PartAt(size, bit int) *Part {
	parts := f.Header
	if end := 8 * (size - Size(f.Trailer)); bit >= end {
		parts, bit = f.Trailer, bit-end
	} else if start := 8 * Size(f.Header); bit >= start {
		parts, bit = f.Record, (bit-start)%(8*Size(f.Record))
	}
	return &parts[slices.IndexFunc(parts, func(p Part) bool { return bit < p.At+int(p.Bits) })]
}

func (f *Format) String() string {
	list := func(parts []Part) string {
		var names []string
		for _, p := range parts {
			names = append(names, fmt.Sprintf("%s:%c%d@%g", p.Name, "fui"[p.Storage], p.Bits, float64(p.At)/8))
		}
		return strings.Join(names, " ")
	}
	return fmt.Sprintf("seed %d, %d Hz, up to %d bodies, %g a metre, big-endian %t, shuffles %t, churns %t, only moved %t, pieces of %d: [%s] [%s] [%s]",
		f.seed, f.Rate, f.bodies, f.PerMetre, f.BigEndian, f.shuffles, f.churns, f.onlyMoved, f.mostRecords, list(f.Header), list(f.Record), list(f.Trailer))
}
