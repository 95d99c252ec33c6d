package tunnel

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"snaprelay/adapters"
	"snaprelay/frame"
	"snaprelay/world"
)

// The first byte of every message on the carrier.
const (
	kindGame    = 0x00 // a game's message
	kindPiece   = 0x01 // a piece of a reliable one; the rest follows on the same channel
	kindLast    = 0x02 // the last piece
	kindFrame   = 0x03 // a frame or its acknowledgement, on channel 0
	kindHello   = 0x10
	kindWelcome = 0x11
	kindReason  = 0x12 // why the connection is about to end, in UTF-8
)

const (
	// A large reliable message goes in pieces, only a few at a time. It then fits
	// any carrier, and does not fill a first-in first-out buffer ahead of state.
	pieceBytes     = 16_000
	piecesInFlight = 8
	longestReason  = 300
)

// Conn is a game's connection inside the envelope.
type Conn struct {
	adapters.Conn // the carrier
	hello         adapters.Hello
	maxMessage    int
	frames        bool // frame.Channel is open

	scratch   []byte
	unsent    world.Message // the rest of a message that goes in pieces
	reliable  uint64        // messages given to the carrier
	lastParts []uint64      // the carrier's number for the end of each undelivered message
	delivered uint64
	farewell  string

	raw        []world.Message
	pieces     map[uint8][]byte
	piecesSize int
	reason     error
	failed     *adapters.Ended
}

func newConn(carrier adapters.Conn, maxMessage int) *Conn {
	return &Conn{Conn: carrier, maxMessage: maxMessage, pieces: map[uint8][]byte{}}
}

// Hello returns the game's own connect data and channel count.
func (c *Conn) Hello() adapters.Hello { return c.hello }

// Overhead adds the envelope's byte to the carrier's.
func (c *Conn) Overhead() world.Overhead {
	o := c.Conn.Overhead()
	o.Message++
	o.Payload--
	return o
}

// Send implements adapters.Conn.
func (c *Conn) Send(m world.Message) error {
	if m.Channel == frame.Channel && c.frames {
		m.Channel = 0
		return c.wrap(kindFrame, m)
	}
	if int(m.Channel) >= c.hello.Channels {
		return fmt.Errorf("%w: channel %d of %d", adapters.ErrUnsendable, m.Channel, c.hello.Channels)
	}
	if err := c.sendPieces(); err != nil {
		return err
	}
	if c.unsent.Data != nil && (m.Delivery == world.Reliable || m.Delivery == world.Sequenced && m.Channel == c.unsent.Channel) {
		return adapters.ErrFull
	}
	if m.Delivery == world.Reliable && len(m.Data) > pieceBytes {
		c.unsent = m
		c.unsent.Data = bytes.Clone(m.Data)
		return c.sendPieces()
	}
	return c.sendEnd(kindGame, m)
}

// sendPieces goes on with a large message as far as it may. The carrier signals when one is delivered.
func (c *Conn) sendPieces() (err error) {
	for c.unsent.Data != nil && c.reliable-c.Conn.Stats().Delivered < piecesInFlight && err == nil {
		piece, rest := c.unsent, []byte(nil)
		if len(piece.Data) > pieceBytes {
			piece.Data, rest = piece.Data[:pieceBytes], piece.Data[pieceBytes:]
			err = c.wrap(kindPiece, piece)
		} else {
			err = c.sendEnd(kindLast, piece)
		}
		if err == nil {
			c.unsent.Data = rest
		}
	}
	if errors.Is(err, adapters.ErrFull) {
		return nil
	}
	return err
}

func (c *Conn) sendEnd(kind byte, m world.Message) error {
	err := c.wrap(kind, m)
	if err == nil && m.Delivery == world.Reliable {
		c.lastParts = append(c.lastParts, c.reliable)
	}
	return err
}

func (c *Conn) sendControl(kind byte, body []byte) error {
	return c.wrap(kind, world.Message{Data: body, Delivery: world.Reliable})
}

func (c *Conn) wrap(kind byte, m world.Message) error {
	c.scratch = append(append(c.scratch[:0], kind), m.Data...)
	m.Data = c.scratch
	err := c.Conn.Send(m)
	if err == nil && m.Delivery == world.Reliable {
		c.reliable++
	}
	return err
}

// Stats counts the game's messages as delivered, not the carrier's.
func (c *Conn) Stats() adapters.Stats {
	stats := c.Conn.Stats()
	for len(c.lastParts) > 0 && c.lastParts[0] <= stats.Delivered {
		c.lastParts = c.lastParts[1:]
		c.delivered++
	}
	stats.Delivered = c.delivered
	stats.Backlog += len(c.unsent.Data)
	return stats
}

// Explain gives the reason that Close will tell the other end.
func (c *Conn) Explain(reason string) { c.farewell = reason }

// Close implements adapters.Conn.
func (c *Conn) Close(ctx context.Context, data uint32) {
	for open := true; open && c.unsent.Data != nil; {
		select {
		case <-c.Ready():
			_, err := c.Receive(nil)
			open = err == nil
		case <-ctx.Done():
			open = false
		}
	}
	if c.farewell != "" {
		_ = c.sendControl(kindReason, []byte(c.farewell)) // a courtesy; the disconnect follows either way
	}
	c.Conn.Close(ctx, data)
}
