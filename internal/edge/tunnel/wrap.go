package tunnel

import (
	"sync"

	"snaprelay/world"
)

// The first byte of every message on the carrier is a kind and its flags.
const (
	kindGame    = 0x00 // a game's message
	kindPiece   = 0x01 // a piece of a reliable one; the rest follows on the same channel
	kindLast    = 0x02 // the last piece
	kindFrame   = 0x03 // a frame or its acknowledgement, on channel 0
	kindChunk   = 0x04 // one datagram of a large unreliable envelope
	kindHello   = 0x10
	kindWelcome = 0x11
	kindReason  = 0x12 // why the connection is about to end, in UTF-8
	kindTerms   = 0x13 // what the game at the sender's end has declared, as JSON

	flagStaysUnreliable = 0x40
	flagCompressed      = 0x80
)

// workspace is borrowed for one send, so that no connection keeps the room of its largest message.
type workspace struct{ envelope, scratch []byte }

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// wrap gives one message to the carrier, in an envelope.
func (c *Conn) wrap(kind byte, m world.Message) error { return c.wrapFor(c.Conn.Send, kind, m) }

func (c *Conn) wrapFor(send func(world.Message) error, kind byte, m world.Message) (err error) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	overhead, body := c.Conn.Overhead(), m.Data
	predicted := overhead.Cost(1 + len(body))
	large := m.Delivery != world.Reliable && 1+len(body) > overhead.Payload
	stays := large && (m.StaysUnreliable || kind == kindFrame)

	if kind <= kindLast && c.compressor != nil && len(body) >= leastCompressed && len(body) <= mostExpanded {
		if w.scratch = c.compressor.compress(w.scratch, body); len(w.scratch) < len(body) {
			kind, body = kind|flagCompressed, w.scratch
		}
	}
	if stays {
		kind |= flagStaysUnreliable
	}
	w.envelope = append(append(w.envelope[:0], kind), body...)
	m.Data = w.envelope

	actual := overhead.Cost(len(m.Data))
	// The carrier would make it reliable, where the game's own ENet, with more room in a datagram, did not.
	if large && len(m.Data) > overhead.Payload {
		actual, err = c.sendChunks(m, &w.scratch)
	} else {
		err = send(m)
	}
	if err != nil {
		return err
	}
	c.saved += uint64(max(predicted-actual, 0))
	c.upkeep += uint64(max(actual-predicted, 0))
	return nil
}
