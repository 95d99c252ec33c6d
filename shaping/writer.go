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
	bundles  bool // the connection makes its own datagrams of a whole batch
	payload  uint64
	ledger   adapters.Ledger

	streamer  adapters.Streamer // nil if the transport is none
	streaming bool
	channel   uint8 // of the streamed message
	behind    int   // bytes sent on it since, which the transport may hold until that has left
}

// cost returns the wire bytes of a message of this size, if it were sent now.
func (w *writer) cost(size int) int {
	wire, _ := w.overhead.Append(size, w.left)
	return wire
}

// send returns the message's cost. Its number is the ledger's, or zero.
func (w *writer) send(m world.Message, number uint64) (int, error) {
	if len(m.Data)+w.overhead.Message > w.left {
		w.endDatagram()
	}
	cost, left := w.overhead.Append(len(m.Data), w.left)
	if err := w.conn.Send(m); err != nil {
		return 0, err
	}
	w.left, w.open = left, true
	if w.payload += uint64(len(m.Data)); m.Delivery == world.Reliable {
		w.ledger.Carried(number)
	}
	if w.streaming && m.Channel == w.channel && m.Delivery != world.Unsequenced {
		w.behind += len(m.Data)
	}
	return cost, nil
}

func (w *writer) canStream() bool { return w.streamer != nil && !w.streaming }

func (w *writer) begin(m world.Message, number uint64) error {
	w.endDatagram()
	if err := w.streamer.Begin(m); err != nil {
		return err
	}
	w.ledger.Carried(number)
	w.streaming, w.channel = true, m.Channel
	return nil
}

func (w *writer) release(bytes int, last bool) {
	w.endDatagram()
	w.streamer.Release(bytes)
	w.open = true
	w.endDatagram()
	if w.payload += uint64(bytes); last {
		w.streaming, w.behind = false, 0
	}
}

func (w *writer) endDatagram() {
	if !w.bundles {
		w.flush()
	}
}

func (w *writer) flush() {
	if w.open {
		w.conn.Flush()
		w.left, w.open = 0, false
	}
}
