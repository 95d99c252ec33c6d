package fields

import (
	"slices"

	"snaprelay/games/outline"
)

// Format is the compiled description of one kind of message. It may be used from several goroutines.
type Format struct {
	name                    string // in a Mismatch
	header, record, trailer list
	steps                   int
	// entangled says that a record cannot be read without its header.
	entangled bool
}

// list is some compiled fields that follow each other.
type list struct {
	steps []*step
	// lastMark is the index of the last step with a fixed value, or -1. Data that fails no later than that is some other message.
	lastMark int
	roles    roleSet // of the steps themselves
	within   roleSet // of those and of their groups and variants
	nested   roleSet // of the items of lists within it
	ragged   bool    // it may end within a byte

	// A list of plain fields that are always the same size need not be walked.
	width   int    // in bits; zero for any other list
	cells   []cell // from the start of the list
	watched []cell // those whose values matter
	values  []outline.Value
}

// step is a compiled field.
type step struct {
	index         int // in the order of the description
	narrow, wide  wireType
	when, widened []condition
	count         int // of values, unless counter or rest is set
	counter       *step
	rest          bool
	marked        bool
	mark          uint64
	source        bool // another step depends on it
	skip          int  // the bits of a field that is always the same size, and whose value a walk does not need

	group    *list
	variants bool // only one step of the group is present
	repeated bool // the group is a list
	nested   bool // the step is within an item of a list
	parent   *step

	name          string
	role          Role
	scale, offset float64 // of an angle or a spin, to radians
	turn          float64
	modulo, mask  uint64
}

// condition tests some bits of an earlier step.
type condition struct {
	step  int
	mask  uint64
	among []uint64
	not   bool
}

// cell is where a step was found, in bits. A group has one without a type where each of its items opens, and one where it closes.
type cell struct {
	*step
	typ        *wireType
	start, end int
	value      uint64 // of a single number, or the index of an item
}

// The ends of a group's cells.
const opens, closes = -1, -2

// set fills a cell in place, which is much faster than copying one that was just made.
func (c *cell) set(s *step, t *wireType, start, end int, value uint64) {
	c.step, c.typ, c.start, c.end, c.value = s, t, start, end, value
}

func (s *step) oneInteger() bool {
	return s.group == nil && s.count == 1 && s.narrow.integer() && s.wide.integer()
}

// watched reports whether a walk needs the step's value.
func (s *step) watched() bool {
	return s.marked || s.source || s.role != none && s.role != smooth && !s.role.motion()
}

func (l *list) withRole(roles roleSet) *step {
	if i := slices.IndexFunc(l.steps, func(s *step) bool { return roles.has(s.role) }); i >= 0 {
		return l.steps[i]
	}
	return nil
}

// seal works out what is the same in every instance of the list.
func (l *list) seal() {
	fixed, bits := true, 0
	for _, s := range l.steps {
		always := len(s.when)+len(s.widened) == 0 && s.count > 0
		switch {
		case s.group != nil:
			fixed, l.ragged = false, l.ragged || s.group.ragged
		case s.narrow.class == padding && always:
			fixed, l.ragged, bits = false, false, 0
		case always:
			if !s.watched() {
				s.skip = s.count * s.narrow.width
			}
			l.cells = append(l.cells, cell{step: s, typ: &s.narrow, start: bits, end: bits + s.count*s.narrow.width})
			fixed, bits = fixed && s.narrow.width > 0 && !s.role.delimits(), bits+s.count*s.narrow.width
		default:
			fixed, l.ragged = false, l.ragged || s.mayEndWithinByte()
		}
	}
	if l.ragged = l.ragged || bits%8 != 0; !fixed {
		l.cells = nil
		return
	}
	l.width = bits
	smoothed := 0
	for i := range l.cells {
		c := &l.cells[i]
		if c.watched() {
			l.watched = append(l.watched, *c)
		}
		l.values = c.appendValues(l.values, 0, &smoothed)
	}
}

func (s *step) mayEndWithinByte() bool {
	n := max(s.count, 1)
	return s.group != nil && s.group.ragged || n*s.narrow.width%8 != 0 || n*s.wide.width%8 != 0
}

// Has reports whether every such message has a role in its header, or in each record.
func (f *Format) Has(r Role) bool { return (f.header.roles | f.record.roles).has(r) }

// Marked reports whether the message has a field by which it is recognised.
func (f *Format) Marked() bool { return f.header.lastMark >= 0 || f.record.lastMark >= 0 }

// Located reports whether a record may have a position.
func (f *Format) Located() bool { return f.record.within&setOf(position, x) != 0 }

// Moves reports whether a record may have motion.
func (f *Format) Moves() bool { return f.record.within&motionRoles != 0 }

// Names reports whether a record may have an id.
func (f *Format) Names() bool { return f.record.within.has(ID) }
