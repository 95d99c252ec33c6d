package tunnel

import (
	"bytes"
	"errors"

	"snaprelay/adapters"
	"snaprelay/world"
)

const (
	// A large reliable message goes in pieces, only a few at a time. It then fits
	// any carrier, and does not fill a first-in first-out buffer ahead of state.
	pieceBytes     = 16_000
	piecesInFlight = 8
	// largestWhole may pass such a message uncut. The other end bounds the pieces of all channels together.
	largestWhole = 64 << 10
)

// transfer is the message that goes in pieces. Sizes are before compression, but for envelope.
type transfer struct {
	rest      world.Message // what the carrier has not been given
	footprint int           // of the whole, which rest keeps in memory
	number    uint64
	released  int                    // and not passed on
	stuck     int                    // the same, while it waits for the carrier
	inFlight  [piecesInFlight]uint64 // the carrier's numbers for the latest pieces, oldest first

	// What is left of the piece that the carrier streams:
	piece, envelope int
	saving          uint64
}

func (t *transfer) underWay() bool { return len(t.rest.Data) > 0 || t.piece > 0 }

func (t *transfer) withheld() int { return len(t.rest.Data) + t.piece - t.released }

// Begin implements adapters.Streamer. Until the message has left, its channel is full.
func (c *Conn) Begin(m world.Message) error {
	if err := c.admit(m); err != nil {
		return err
	}
	switch {
	case c.large.underWay():
		return adapters.ErrFull
	case len(m.Data) == 0:
		return c.sendWhole(m)
	}
	m.Data = bytes.Clone(m.Data)
	c.large.rest, c.large.footprint, c.large.number = m, adapters.Footprint(m.Data), c.ledger.Number()
	return nil
}

// Release implements adapters.Streamer.
func (c *Conn) Release(bytes int) {
	c.large.released += min(bytes, c.large.withheld())
	// Receive reports an end by itself.
	if err := c.sendPieces(); errors.Is(err, adapters.ErrUnsendable) {
		c.failed = &adapters.Ended{Cause: err}
	}
}

// sendPieces goes on with a large message as far as it may. The carrier signals when a piece is delivered.
func (c *Conn) sendPieces() (err error) {
	t := &c.large
	streamer, streams := c.Conn.(adapters.Streamer)
	for t.released > 0 && err == nil {
		switch size := min(len(t.rest.Data), pieceBytes); {
		case t.piece > 0:
			c.releasePiece(streamer)
		case c.Conn.Stats().Delivered < t.inFlight[0]:
			err = adapters.ErrFull
		case t.released >= size:
			if err = c.sendPiece(c.Conn.Send, size); err == nil {
				t.released -= size
			}
		case streams:
			err = c.beginPiece(streamer, size)
		default:
			t.stuck = 0
			return nil
		}
	}
	if t.stuck = t.released; errors.Is(err, adapters.ErrFull) {
		return nil
	}
	return err
}

func (c *Conn) sendPiece(send func(world.Message) error, size int) error {
	t := &c.large
	piece, kind := t.rest, byte(kindLast)
	if piece.Data = piece.Data[:size]; size < len(t.rest.Data) {
		kind = kindPiece
	}
	if err := c.wrapFor(send, kind, piece); err != nil {
		return err
	}
	if kind == kindLast {
		t.rest.Data, t.footprint = nil, 0
		c.ledger.Carried(t.number)
		return nil
	}
	t.rest.Data = t.rest.Data[size:]
	copy(t.inFlight[:], t.inFlight[1:])
	t.inFlight[piecesInFlight-1] = c.ledger.Carried(0)
	return nil
}

// beginPiece has the carrier stream a piece, since smaller ones would compress less well.
func (c *Conn) beginPiece(carrier adapters.Streamer, size int) error {
	t, saved := &c.large, c.saved
	err := c.sendPiece(func(envelope world.Message) error {
		t.envelope = len(envelope.Data)
		return carrier.Begin(envelope)
	}, size)
	if err == nil {
		t.piece, t.saving, c.saved = size, c.saved-saved, saved
	}
	return err
}

// releasePiece counts the first bytes of a piece as those that compression has saved, so that the rest leave at the sender's pace.
func (c *Conn) releasePiece(carrier adapters.Streamer) {
	t := &c.large
	part := min(t.released, t.piece)
	t.released, t.piece = t.released-part, t.piece-part
	leaving := max(t.envelope-t.piece, 0)
	t.envelope -= leaving
	carrier.Release(leaving)

	saved := t.saving
	if t.piece > 0 {
		saved = min(saved, uint64(c.Overhead().Cost(part)))
	}
	t.saving, c.saved = t.saving-saved, c.saved+saved
}
