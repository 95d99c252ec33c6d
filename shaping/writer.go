package shaping

import (
	"snaprelay/adapters"
	"snaprelay/world"
)

// writer gathers messages into datagrams, and knows what each costs on the wire.
type writer struct {
	conn     adapters.Conn
	overhead world.Overhead
	left     int // in the open datagram, for messages with their headers
	open     bool
	payload  uint64
	reliable uint64 // messages that the transport has accepted
}

// cost returns the wire bytes of a message of this size, if it were sent now.
func (w *writer) cost(size int) int {
	wire, _ := w.overhead.Append(size, w.left)
	return wire
}

// send returns the message's cost.
func (w *writer) send(m world.Message) (int, error) {
	if len(m.Data)+w.overhead.Message > w.left {
		w.flush()
	}
	cost, left := w.overhead.Append(len(m.Data), w.left)
	if err := w.conn.Send(m); err != nil {
		return 0, err
	}
	w.left, w.open = left, true
	if w.payload += uint64(len(m.Data)); m.Delivery == world.Reliable {
		w.reliable++
	}
	return cost, nil
}

func (w *writer) flush() {
	if w.open {
		w.conn.Flush()
		w.left, w.open = 0, false
	}
}
