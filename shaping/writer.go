package shaping

import (
	"snaprelay/adapters"
	"snaprelay/world"
)

// writer gathers messages into datagrams, and knows what each costs on the wire.
type writer struct {
	conn     adapters.Conn
	overhead world.Overhead
	limit    int // of a datagram's messages, with the overhead of all but the first
	used     int // of the open datagram
	open     bool
	payload  uint64
	reliable uint64 // messages that the transport has accepted
}

// room returns the largest message that can join the open datagram.
func (w *writer) room() int {
	if !w.open {
		return w.limit
	}
	return w.limit - w.used - w.overhead.Message
}

// cost returns the wire bytes of a message of this size, if it were sent now.
func (w *writer) cost(size int) int {
	if w.open && size <= w.room() {
		return size + w.overhead.Message
	}
	pieces := max(1, (size+w.overhead.Payload-1)/w.overhead.Payload)
	if pieces > 1 {
		return size + pieces*(w.overhead.Datagram+w.overhead.Piece)
	}
	return size + w.overhead.Datagram + w.overhead.Message
}

// send returns the message's cost.
func (w *writer) send(m world.Message) (int, error) {
	if len(m.Data) > w.room() {
		w.flush()
	}
	cost := w.cost(len(m.Data))
	if err := w.conn.Send(m); err != nil {
		return 0, err
	}
	if w.open {
		w.used += w.overhead.Message
	}
	w.used, w.open = w.used+len(m.Data), true
	if w.payload += uint64(len(m.Data)); m.Delivery == world.Reliable {
		w.reliable++
	}
	return cost, nil
}

func (w *writer) flush() {
	if w.open {
		w.conn.Flush()
		w.used, w.open = 0, false
	}
}
