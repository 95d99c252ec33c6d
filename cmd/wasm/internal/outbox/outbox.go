// Package outbox holds a page's messages while their connection refuses them, since a page cannot wait inside send.
package outbox

import (
	"errors"
	"slices"

	"snaprelay/adapters"
	"snaprelay/world"
)

// The limits of web/src/link.js.
const (
	reliableBytes   = 8 << 20
	unreliableBytes = 64 << 10
	mostWaiting     = 1 << 14
)

// Outbox keeps each channel's order, and lets no channel hold up another.
type Outbox struct {
	conn       adapters.Conn
	waiting    []world.Message
	onChannel  [256]int // of those, how many
	bytes      int
	unreliable int // bytes that wait
	unflushed  int // unreliable bytes that the connection has taken
}

// New returns an empty outbox.
func New(conn adapters.Conn) *Outbox { return &Outbox{conn: conn} }

// Buffered returns the bytes that have yet to be given to the carrier.
func (o *Outbox) Buffered() int { return o.bytes + o.conn.Stats().Backlog }

// Empty reports whether every message has been given to the carrier.
func (o *Outbox) Empty() bool { return len(o.waiting) == 0 && o.Buffered() == 0 }

// HasRoom reports whether such a message may be sent.
func (o *Outbox) HasRoom(size int, delivery world.Delivery) bool {
	if delivery == world.Reliable {
		return len(o.waiting) < mostWaiting && o.Buffered()+size <= reliableBytes
	}
	return len(o.waiting) < mostWaiting && o.unreliable+o.unflushed+size <= unreliableBytes
}

// Send takes over a message for the next Flush, and reports false if it is dropped. It does not check for room.
func (o *Outbox) Send(m world.Message) bool {
	err := adapters.ErrFull
	if o.onChannel[m.Channel] == 0 || m.Delivery == world.Unsequenced {
		err = o.conn.Send(m)
	}
	switch {
	case errors.Is(err, adapters.ErrFull) && m.Delivery != world.Unsequenced:
		o.waiting = append(o.waiting, m)
		o.count(m, 1)
	case err != nil:
		return false
	case m.Delivery != world.Reliable:
		o.unflushed += len(m.Data)
	}
	return true
}

// Flush sends all that the connection takes. It is due again whenever the connection is ready.
func (o *Outbox) Flush() {
	var refused [256]bool
	o.waiting = slices.DeleteFunc(o.waiting, func(m world.Message) bool {
		if refused[m.Channel] = refused[m.Channel] || errors.Is(o.conn.Send(m), adapters.ErrFull); refused[m.Channel] {
			return false
		}
		o.count(m, -1)
		return true
	})
	o.unflushed = 0
	o.conn.Flush()
}

func (o *Outbox) count(m world.Message, sign int) {
	o.onChannel[m.Channel] += sign
	if o.bytes += sign * len(m.Data); m.Delivery != world.Reliable {
		o.unreliable += sign * len(m.Data)
	}
}
