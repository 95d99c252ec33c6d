// Package order gives ENet's order to a transport whose reliable and unreliable messages travel apart.
package order

import "snaprelay/world"

const (
	// MostHeld bounds the messages that wait for a reliable one.
	MostHeld      = 256
	mostHeldBytes = 1 << 20
)

// Position places a sequenced message among the others of its channel. Both counters wrap.
type Position struct {
	After    uint16 // reliable messages before it
	Sequence uint16 // its number since the last of those
}

// PassReliable moves on past a reliable message.
func (p *Position) PassReliable() { *p = Position{After: p.After + 1} }

// Restorer restores ENet's order between two lanes that have none.
type Restorer struct {
	Newest    []Position // of the newest delivery, by channel
	held      []early    // oldest first
	heldBytes int
}

// early is a sequenced message that overtook a reliable one.
type early struct {
	world.Message
	at Position
}

// Holding returns the bytes of the messages that wait.
func (o *Restorer) Holding() int { return o.heldBytes }

// Reliable appends m, and whatever was waiting for it.
func (o *Restorer) Reliable(into []world.Message, m world.Message) []world.Message {
	into = append(into, m)
	o.Newest[m.Channel].PassReliable()
	held := o.held
	o.held, o.heldBytes = held[:0], 0
	for _, e := range held {
		into = o.Sequenced(into, e.Message, e.at)
	}
	clear(held[len(o.held):])
	return into
}

// Sequenced appends m unless it is stale or early.
func (o *Restorer) Sequenced(into []world.Message, m world.Message, at Position) []world.Message {
	newest := &o.Newest[m.Channel]
	switch ahead := int16(at.After - newest.After); {
	case ahead > 0:
		o.hold(early{m, at})
	case ahead == 0 && int16(at.Sequence-newest.Sequence) > 0:
		*newest = at
		into = append(into, m)
	}
	return into
}

func (o *Restorer) hold(e early) {
	for len(o.held) >= MostHeld || len(o.held) > 0 && o.heldBytes+len(e.Data) > mostHeldBytes {
		o.heldBytes -= len(o.held[0].Data)
		o.held[0] = early{}
		o.held = o.held[1:]
	}
	o.held = append(o.held, e)
	o.heldBytes += len(e.Data)
}
