package motion

import (
	"errors"

	"snaprelay/world"
)

// pass codes one packet, in either direction. The encoder's updates come filled in, and the decoder's leave so.
type pass struct {
	symbols
	stream *stream
	packet *packet
	shapes shapes
	curves curves
	err    error

	time uint32
	// before is the update of the row before, and its slot is nil at the start.
	before update
	// patchBase is what the last row that changed had before, and patched what it has now.
	patchBase, patched []byte
}

var errDamaged = errors.New("a packet of motion is damaged")

func (p *pass) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// manner is how a packet's messages are to be delivered.
type manner struct {
	delivery world.Delivery
	stays    bool
}

func (p *pass) head(m manner) manner {
	p.packet.ahead = p.bit(ctxPacket, p.packet.ahead)
	if m.delivery = world.Delivery(p.tree(ctxPacket, 2, int(m.delivery))); m.delivery > world.Unsequenced {
		p.fail(errDamaged)
	}
	m.stays = p.bit(ctxPacket+4, m.stays)
	return m
}

// more codes whether another message follows or, in a packet that goes ahead, another row.
func (p *pass) more(more bool) bool {
	return p.bit(ctxMore+2*count(p.packet.ahead)+count(p.before.slot.base.closes), more)
}

// row codes an update, and adds it to the packet.
func (p *pass) row(u update) {
	starts := p.before.slot == nil
	if u.id = p.id(u.id); p.err != nil {
		return
	}
	u.slot = p.stream.slot(u.id)
	base := &u.slot.base
	if starts || p.before.ends && p.bit(ctxMoment, u.time != p.time) {
		p.time = p.moment(u.time, base)
	}
	if u.time = p.time; p.packet.ahead {
		u.shape, u.ends = base.shape, false
	} else {
		u.ends = p.bit(ctxEnds+count(base.ends)+2*count(base.shape == nil), u.ends)
		u.shape = p.shape(u.shape, base)
		p.exact(&u, base)
	}
	if p.packet.plain += len(u.exact); p.err != nil || u.shape == nil || !p.packet.ahead && !u.shape.fits(len(u.exact)) {
		p.fail(errShape)
		return
	}
	p.motion(&u, base)
	p.packet.updates, p.before = append(p.packet.updates, u), u
}

// id expects the rows in the order that they last had.
func (p *pass) id(id uint32) uint32 {
	before := p.before.slot
	if before == nil {
		if p.bit(ctxID, id == p.stream.first) {
			return p.stream.first
		}
		return p.checkID(uint32(p.number(ctxIDNumber, 3, int32(id))))
	}
	if known := before.base.shape != nil; known && p.bit(ctxID+1+count(before.base.closes), id == before.base.next) {
		return before.base.next
	}
	if p.bit(ctxID+3+count(before.base.shape == nil), id == p.before.id+1) {
		return p.checkID(p.before.id + 1)
	}
	return p.checkID(p.before.id + uint32(p.number(ctxIDNumber+numberContexts, 3, int32(id-p.before.id))))
}

func (p *pass) checkID(id uint32) uint32 {
	if id >= mostRows {
		p.fail(errDamaged)
	}
	return id
}

// moment codes a time as so many of a row's last intervals, and what is left over.
func (p *pass) moment(time uint32, base *baseline) uint32 {
	const mostSteps = 1 << 10
	t := &base.track
	from, context, expected := p.time, ctxDrift, 12
	if t.count > 0 {
		from, context, expected = t.times[0], ctxDrift+numberContexts, 9
	}
	if t.count > 1 {
		interval := int32(t.times[0] - t.times[1])
		steps, lag := min(max((int32(time-from)+interval/2)/interval, 0), mostSteps), int32(min(p.packet.number-base.number, mostSteps))
		steps = lag + p.number(ctxSteps, 0, steps-lag)
		from, context, expected = from+uint32(steps*interval), ctxDrift+2*numberContexts, 0
	}
	return from + uint32(p.number(context, expected, int32(time-from)))
}

func (p *pass) shape(s *shape, base *baseline) *shape {
	var reference []byte
	for i, known := range [...]*shape{base.shape, base.formerShape, p.before.shape, noShape} {
		if known == nil {
			continue
		}
		if p.bit(ctxShape+i+4*count(base.shape == nil), known.equals(s)) {
			return known
		}
		if len(reference) == 0 {
			reference = known.wire
		}
	}
	var wire []byte
	if s != nil {
		wire = s.wire
	}
	if wire = p.spell(wire, references{own: reference, fresh: true}, mostNumbers*fieldBytes); !p.Decoding() || p.err != nil {
		return s
	}
	s, err := p.shapes.find(wire)
	p.fail(err)
	return s
}
