package webrtc

import "snaprelay/world"

const (
	mostHeld      = 256
	mostHeldBytes = 1 << 20
)

// position places a sequenced message among the others of its channel. Both counters wrap.
type position struct {
	after    uint16 // reliable messages before it
	sequence uint16 // its number since the last of those
}

func (p *position) passReliable() { *p = position{after: p.after + 1} }

// ordering restores ENet's order between two lanes that have none.
type ordering struct {
	positions []position // of the newest delivery, by channel
	held      []early    // oldest first
	heldBytes int
}

// early is a sequenced message that overtook a reliable one.
type early struct {
	world.Message
	at position
}

// reliable appends m, and whatever was waiting for it.
func (o *ordering) reliable(into []world.Message, m world.Message) []world.Message {
	into = append(into, m)
	o.positions[m.Channel].passReliable()
	held := o.held
	o.held, o.heldBytes = held[:0], 0
	for _, e := range held {
		into = o.sequenced(into, e.Message, e.at)
	}
	clear(held[len(o.held):])
	return into
}

// sequenced appends m unless it is stale or early.
func (o *ordering) sequenced(into []world.Message, m world.Message, at position) []world.Message {
	newest := &o.positions[m.Channel]
	switch ahead := int16(at.after - newest.after); {
	case ahead > 0:
		o.hold(early{m, at})
	case ahead == 0 && int16(at.sequence-newest.sequence) > 0:
		*newest = at
		into = append(into, m)
	}
	return into
}

func (o *ordering) hold(e early) {
	for len(o.held) >= mostHeld || len(o.held) > 0 && o.heldBytes+len(e.Data) > mostHeldBytes {
		o.heldBytes -= len(o.held[0].Data)
		o.held[0] = early{}
		o.held = o.held[1:]
	}
	o.held = append(o.held, e)
	o.heldBytes += len(e.Data)
}
