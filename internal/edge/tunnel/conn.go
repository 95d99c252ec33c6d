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
	negotiation
	hello      adapters.Hello
	maxMessage int
	frames     bool       // frame.Channel is open
	compressor compressor // nil: none was agreed

	unsent        world.Message // the rest of a message that goes in pieces
	reliable      uint64        // messages given to the carrier
	lastParts     []uint64      // the carrier's number for the end of each undelivered message
	delivered     uint64
	farewell      string
	chunked       uint16 // the number of the last message that went in chunks
	unfinished    uint64 // messages of which the carrier refused a later chunk
	saved, upkeep uint64 // wire bytes below and above what Overhead predicts

	raw        []world.Message // from the carrier, and not yet unwrapped
	expanded   int             // bytes decompressed in this Receive
	chunks     assembler
	pieces     map[uint8][]byte
	piecesSize int
	reason     error
	failed     *adapters.Ended
}

func newConn(carrier adapters.Conn, maxMessage int) *Conn {
	// The largest message fits among the chunks, with what each of them costs to keep.
	chunks := assembler{limit: maxMessage + maxMessage/4}
	below, _ := adapters.As[adapters.Negotiator](carrier)
	return &Conn{Conn: carrier, negotiation: negotiation{below: below}, maxMessage: maxMessage, pieces: map[uint8][]byte{}, chunks: chunks}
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

// Stats counts the game's messages as delivered, not the carrier's.
func (c *Conn) Stats() adapters.Stats {
	stats := c.Conn.Stats()
	for len(c.lastParts) > 0 && c.lastParts[0] <= stats.Delivered {
		c.lastParts = c.lastParts[1:]
		c.delivered++
	}
	stats.Delivered = c.delivered
	stats.Backlog += len(c.unsent.Data)
	stats.Upkeep += c.upkeep
	stats.Saved += c.saved
	stats.Discarded += c.unfinished + c.chunks.dropped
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
