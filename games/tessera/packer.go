package tessera

import (
	"cmp"
	"slices"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// packer builds snapshot parts. A packet holds one part for each stamp and reliability among its records.
type packer struct {
	client
	formats *formats
	writer  partWriter

	led      *world.Stamp // the newest round whose lead has gone
	ownSent  world.Notes[*world.Stamp]
	ownBytes []byte

	room      world.Room
	limit     int // beyond which a message is oversize
	used      int
	predicted bool // the open packet is for Predicted records
	parts     []part
	record    []byte
	formerKey []byte
}

func newPacker(table *world.Table, writer partWriter, formats *formats) *packer {
	return &packer{client: client{table: table}, formats: formats, writer: writer}
}

// LeadDue implements world.Packer.
func (p *packer) LeadDue() bool {
	for o := range p.table.CurrentOwn() {
		if *p.ownSent.For(o) != o.State.Stamp {
			return true
		}
	}
	return p.table.Open() && p.led != p.table.Newest()
}

// Lead implements world.Packer. Even an empty part sets the client's clock and paces its input.
func (p *packer) Lead(own bool) bool {
	p.led = p.table.Newest()
	lead := p.part(p.led, false)
	if own {
		lead.add(p.ownRecords())
	}
	p.used = len(lead.data)
	for o := range p.table.CurrentOwn() {
		*p.ownSent.For(o) = p.led
		if !own {
			p.table.Counters[world.Superseded]++
		}
	}
	return false
}

func (p *packer) ownRecords() (records []byte, count int) {
	p.ownBytes = p.ownBytes[:0]
	for o := range p.table.CurrentOwn() {
		p.ownBytes = wire.AppendRecord(p.ownBytes, wire.Record{ID: uint32(o.Key), Encoded: o.State.Record})
		count++
	}
	return p.ownBytes, count
}

// Size implements world.Packer.
func (p *packer) Size() int { return max(p.used, 0) }

// EndRound implements world.Packer. Parts have no end marker.
func (p *packer) EndRound() {}

// Open implements world.Packer.
func (p *packer) Open(room world.Room) {
	p.room, p.limit, p.used, p.parts = room, room.Bytes, -room.MessageCost, p.parts[:0]
	p.writer.ample = room.Ample
}

// Add implements world.Packer.
func (p *packer) Add(u world.Update) world.Fit {
	// Each part with Predicted records can cost the client a physics replay, so they are kept together.
	predicted := u.Object.Role == world.Simulated
	if len(p.parts) == 0 {
		p.predicted = predicted
	}
	switch {
	case predicted != p.predicted:
		return world.Later
	case predicted:
		return p.addPredicted(u)
	}
	return p.addKey(u)
}

func (p *packer) addKey(u world.Update) world.Fit {
	o := u.Object
	stamp, picture := p.table.StampFor(o), p.pictures.For(o)
	p.record = wire.AppendID(p.record[:0], uint32(o.Key))
	idSize := len(p.record)
	paused := p.table.Habits.MindsGaps && !u.Final && !o.State.Asleep && picture.pauses(u, p.formats.tolerance)
	p.record = p.formats.appendState(p.record, o, u.Final || paused)
	size := len(p.record) + p.openingCost(stamp, u.Reliable)

	withFormer := u.Waking && picture.needsFormerKey(o, stamp.Tick, p.formats.tolerance)
	if withFormer {
		p.formerKey = p.formats.appendPose(append(p.formerKey[:0], p.record[:idSize]...), o.Former, false)
		size += len(p.formerKey) + p.openingCost(o.FormerStamp, false)
	}
	if p.used+size > p.room.Bytes {
		return world.Full
	}
	p.used += size
	if withFormer {
		p.part(o.FormerStamp, false).add(p.formerKey, 1)
		picture.add(o.FormerStamp.Tick, p.formerKey[idSize:])
	}
	p.part(stamp, u.Reliable).add(p.record, 1)
	picture.add(stamp.Tick, p.record[idSize:])
	picture.version, picture.paused = o.Version, paused
	return world.Added
}

// addPredicted puts the tick's owned records beside the first Predicted one, or forwarded player's.
// Without them, a correction would replay input on a player who was not rewound.
func (p *packer) addPredicted(u world.Update) world.Fit {
	o := u.Object
	stamp := p.table.StampFor(o)
	p.record = wire.AppendRecord(p.record[:0], wire.Record{ID: uint32(o.Key), Encoded: o.State.Record})
	if len(p.parts) == 0 {
		own, count := p.ownRecords()
		if wire.HeaderSize+len(own)+len(p.record) > p.room.Bytes {
			if !p.room.Whole {
				return world.Full
			}
			p.room.Bytes += len(own) // the group goes oversize, with a packet's worth of bodies to justify it
		}
		p.used = wire.HeaderSize + len(own)
		p.part(stamp, false).add(own, count)
	}
	if p.used+len(p.record) > p.room.Bytes {
		return world.Full
	}
	p.used += len(p.record)
	p.part(stamp, false).add(p.record, 1)
	picture := p.pictures.For(o)
	picture.add(stamp.Tick, o.State.Record)
	picture.version, picture.stationary = o.Version, u.Final
	return world.Added
}

func (p *packer) find(stamp *world.Stamp, reliable bool) *part {
	for i := range p.parts {
		if part := &p.parts[i]; part.stamp == stamp && part.reliable == reliable {
			return part
		}
	}
	return nil
}

func (p *packer) openingCost(stamp *world.Stamp, reliable bool) int {
	if p.find(stamp, reliable) != nil {
		return 0
	}
	return wire.HeaderSize + p.room.MessageCost
}

// part returns the open packet's part for a stamp, starting it if need be.
func (p *packer) part(stamp *world.Stamp, reliable bool) *part {
	if part := p.find(stamp, reliable); part != nil {
		return part
	}
	p.parts = slices.Grow(p.parts, 1)[:len(p.parts)+1]
	part := &p.parts[len(p.parts)-1]
	part.start(stamp, reliable)
	return part
}

// Seal implements world.Packer. Older ticks go first, since the client takes an object's keys only in order.
func (p *packer) Seal(into []world.Message) []world.Message {
	slices.SortFunc(p.parts, func(a, b part) int { return cmp.Compare(int32(a.stamp.Tick-b.stamp.Tick), 0) })
	for i := range p.parts {
		m := p.writer.message(&p.parts[i])
		if len(m.Data) > p.limit {
			p.table.Counters[world.Oversize]++
		}
		into = append(into, m)
	}
	return into
}
