package godot4

import (
	"math/bits"

	"snaprelay/games/outline"
)

// role is what a property stands for.
type role uint8

const (
	position role = iota
	rotation
	velocity
	spin
	roles
)

func (r role) String() string { return [roles]string{"position", "rotation", "velocity", "spin"}[r] }

// mode is how a property is replicated.
type mode uint8

const (
	always mode = iota
	onChange
	modes
)

// slot is what an entry says of one property.
type slot struct {
	named bool
	role  role
	// alone says that the property is the number of one axis.
	alone bool
	axis  uint8
}

// slotsOf returns a slot for each property, up to the last that is named.
func slotsOf(m *Motion) (slots []slot) {
	for r, indexes := range m.byRole() {
		for axis, index := range indexes {
			slots = append(slots, make([]slot, max(index+1-len(slots), 0))...)
			slots[index] = slot{named: true, role: role(r), alone: len(indexes) > 1, axis: uint8(axis)}
		}
	}
	return slots
}

// shape is the numbers of a Variant in some role. Those of a transform's basis come before the others.
type shape struct {
	meaning      outline.Meaning
	count, basis uint8
}

var shapes = [roles][typeTransform3D + 1]shape{
	position: {
		typeVector2: {outline.Position, 2, 0}, typeVector3: {outline.Position, 3, 0},
		typeTransform2D: {outline.Position, 2, 4}, typeTransform3D: {outline.Position, 3, 9},
	},
	rotation: {
		typeFloat: {outline.Angle, 1, 0}, typeVector3: {outline.Angle, 3, 0},
		typeQuaternion: {outline.Quaternion, 4, 0}, typeBasis: {outline.Basis, 9, 0},
	},
	velocity: {typeFloat: {outline.Velocity, 1, 0}, typeVector2: {outline.Velocity, 2, 0}, typeVector3: {outline.Velocity, 3, 0}},
	spin:     {typeFloat: {outline.Spin, 1, 0}, typeVector3: {outline.Spin, 3, 0}},
}

// shapeOf returns the shape of a property with some first byte. It has no numbers if the type does not suit the slot.
func (s slot) shapeOf(kind byte) shape {
	switch {
	case s.alone && kind == typeFloat:
		return shape{meaning: shapes[s.role][typeVector3].meaning, count: 1}
	case s.alone || kind > typeTransform3D:
		return shape{}
	}
	return shapes[s.role][kind]
}

// property is one property of a record.
type property struct {
	span  // within the body
	index int
	slot  slot
	shape shape // has no numbers unless the property is motion
}

func (p *property) isMotion() bool { return p.shape.count > 0 }

// appendValues appends the values of a property that is motion, for a row in which it starts at some byte.
func (p *property) appendValues(values []outline.Value, at int) []outline.Value {
	width := 4
	if p.end-p.start > headerBytes+4*int(p.shape.count+p.shape.basis) {
		width = 8
	}
	if at += headerBytes; p.shape.basis > 0 {
		values = append(values, outline.Value{At: 8 * at, Meaning: outline.Basis, Bits: uint8(8 * width), Count: p.shape.basis})
		at += width * int(p.shape.basis)
	}
	return append(values, outline.Value{At: 8 * at, Meaning: p.shape.meaning, Bits: uint8(8 * width), Count: p.shape.count, Axis: p.slot.axis})
}

// scanner finds the motion in records. What it returns is good until its next call.
type scanner struct {
	audit audit
	found []property
}

// record returns the properties of a SYNC record, up to the last that its entry names.
func (s *scanner) record(p *place, origin uint32, body []byte) []property {
	if p.entry == nil {
		return nil
	}
	slots, r := p.entry.slots[always], reader{rest: body}
	s.found = s.found[:0]
	for index := 0; index < len(slots) && len(r.rest) > 0; index++ {
		s.next(&r, index)
	}
	if len(s.found) < len(slots) && !r.failed {
		s.audit.lacks(p.entry, len(s.found))
	}
	s.judge(p, always, origin, body)
	return s.found
}

// delta returns the properties of a delta's record, as far as they can be read.
func (s *scanner) delta(p *place, origin uint32, mask uint64, body []byte) []property {
	s.found = s.found[:0]
	for r := (reader{rest: body}); mask != 0 && len(r.rest) > 0; mask &= mask - 1 {
		s.next(&r, bits.TrailingZeros64(mask))
	}
	if p.entry != nil {
		s.judge(p, onChange, origin, body)
	}
	return s.found
}

func (s *scanner) next(r *reader, index int) {
	start := r.offset
	if r.skipPacked(); !r.failed {
		s.found = append(s.found, property{span: span{start, r.offset}, index: index})
	}
}

// judge gives a shape to each property that is to be taken for motion.
func (s *scanner) judge(p *place, m mode, origin uint32, body []byte) {
	var variants [roles][]byte
	slots, transform := p.entry.slots[m], false
	for i := range s.found {
		f := &s.found[i]
		if f.index >= len(slots) || !slots[f.index].named {
			continue
		}
		f.slot = slots[f.index]
		if f.shape = f.slot.shapeOf(body[f.start]); !f.isMotion() {
			s.audit.misfits(p.entry, m, f, body)
			continue
		}
		s.audit.fits(p.entry, m)
		if transform = transform || f.shape.basis > 0; f.slot.axis == 0 {
			variants[f.slot.role] = body[f.start:f.end]
		}
	}
	believed := p.believes(origin, variants[position], variants[rotation])
	if believed && !transform && !p.unturned {
		return
	}
	for i := range s.found {
		if f := &s.found[i]; !believed || f.slot.role == rotation {
			f.shape = shape{}
		}
	}
}
