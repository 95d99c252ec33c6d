package protocol

import (
	"time"

	"snaprelay/adapters/enet/internal/wire"
)

// Outbox collects datagrams. It is large, and meant to be reused for many peers.
type Outbox struct {
	Datagrams [][]byte
	Scratch   wire.Scratch

	bytes []byte
	body  [wire.MaxMTU]byte
}

// Reset empties the outbox.
func (o *Outbox) Reset() {
	clear(o.Datagrams)
	o.Datagrams, o.bytes = o.Datagrams[:0], o.bytes[:0]
}

func (o *Outbox) add(format wire.Format, h wire.Header, id wire.ConnectID, body []byte) (size int) {
	start := len(o.bytes)
	o.bytes = format.Seal(o.bytes, h, id, body, &o.Scratch)
	o.Datagrams = append(o.Datagrams, o.bytes[start:])
	return len(o.bytes) - start
}

// writer packs one peer's commands into as few datagrams as they fit.
type writer struct {
	peer *Peer
	out  *Outbox
	now  time.Duration

	size     int  // of the open datagram's body
	timed    bool // it has a reliable command
	carrier  bool // it has a first sending
	messages bool // any have been added
}

// room returns the bytes that the commands of one datagram may take.
func (p *Peer) room() int {
	return p.mtu - p.format.HeaderSize(wire.Header{Slot: p.theirSlot, Timed: true})
}

func (w *writer) fits(size int) bool { return w.size+size <= w.peer.room() }

// datagram numbers the open datagram, from 1.
func (w *writer) datagram() uint64 { return w.peer.traffic.Datagrams + 1 }

func (w *writer) add(c *wire.Command) {
	if !w.fits(c.Size()) {
		w.seal()
	}
	w.size, w.timed = len(c.Append(w.out.body[:w.size])), w.timed || c.Reliable
}

// carry adds a message or a piece for the first time.
func (w *writer) carry(c *wire.Command) {
	w.add(c)
	t := &w.peer.traffic
	if t.Carried += uint64(c.Size()); c.Kind == wire.SendReliable {
		t.Carried += uint64(wire.SendUnreliable.Size() - c.Kind.Size())
	}
	if !w.carrier {
		t.Carriers++
	}
	w.carrier, w.messages = true, true
	w.peer.pings.unprobed += len(c.Payload)
}

func (w *writer) seal() {
	p, body := w.peer, w.out.body[:w.size]
	h := wire.Header{Slot: p.theirSlot, Session: p.outSession, Timed: w.timed, SentTime: p.clock(w.now)}
	if w.size, w.timed, w.carrier = 0, false, false; len(body) == 0 {
		return
	}
	size := w.out.add(p.format, h, p.request.ID, body)
	if !p.caller && !p.opened {
		if size > p.allowance {
			w.out.Datagrams = w.out.Datagrams[:len(w.out.Datagrams)-1]
			return
		}
		p.allowance -= size
	}
	p.traffic.Datagrams++
	p.traffic.Bytes += uint64(size)
}
