package tunnel

import (
	"context"
	"errors"
	"fmt"

	"snaprelay/adapters"
	"snaprelay/frame"
	"snaprelay/internal/edge/bundle"
	"snaprelay/world"
)

const longestReason = 300

// Conn is a game's connection inside the envelope.
type Conn struct {
	adapters.Conn              // the carrier, or the bundles on it
	bundles       *bundle.Conn // nil: none were agreed
	virtual       *Rehearsal   // nil: real time
	negotiation
	hello      adapters.Hello
	maxMessage int
	frames     bool // frame.Channel is open
	motion     bool
	compressor compressor // nil: none was agreed

	large         transfer
	ledger        adapters.Ledger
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

// CarriesMotion reports, at the relay, whether the player's end has been told to expect packets of motion.
func (c *Conn) CarriesMotion() bool { return c.motion }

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
	if err := c.admit(m); err != nil {
		return err
	}
	if m.Delivery != world.Reliable || len(m.Data) <= pieceBytes {
		return c.sendWhole(m)
	}
	if c.large.underWay() && len(m.Data) <= largestWhole {
		if err := c.sendWhole(m); !errors.Is(err, adapters.ErrUnsendable) {
			return err
		}
	}
	if err := c.Begin(m); err != nil {
		return err
	}
	c.large.released = len(m.Data)
	return c.sendPieces()
}

// admit refuses a message that would land among the pieces of another.
func (c *Conn) admit(m world.Message) error {
	if int(m.Channel) >= c.hello.Channels {
		return fmt.Errorf("%w: channel %d of %d", adapters.ErrUnsendable, m.Channel, c.hello.Channels)
	}
	if err := c.sendPieces(); err != nil {
		return err
	}
	if len(c.large.rest.Data) > 0 && m.Channel == c.large.rest.Channel && m.Delivery != world.Unsequenced {
		return adapters.ErrFull
	}
	return nil
}

func (c *Conn) sendWhole(m world.Message) error {
	err := c.wrap(kindGame, m)
	if err == nil && m.Delivery == world.Reliable {
		c.ledger.Carried(c.ledger.Number())
	}
	return err
}

// Stats counts the game's messages as delivered, not the carrier's.
func (c *Conn) Stats() adapters.Stats {
	stats := c.Conn.Stats()
	stats.Delivered = c.ledger.Delivered(stats.Delivered)
	stats.Backlog += c.large.stuck
	stats.Holding.Sending += c.large.footprint
	stats.Holding.Receiving += c.piecesSize + c.piecesSize/4 + c.chunks.bytes // append leaves up to a quarter spare
	for _, m := range c.raw {
		stats.Holding.Receiving += adapters.Footprint(m.Data)
	}
	stats.Upkeep += c.upkeep
	stats.Saved += c.saved
	stats.Discarded += c.unfinished + c.chunks.dropped
	return stats
}

// Overtakers implements adapters.Reporter.
func (c *Conn) Overtakers(into []uint64) []uint64 { return c.ledger.Overtakers(c.Conn, into) }

// Explain gives the reason that Close will tell the other end.
func (c *Conn) Explain(reason string) { c.farewell = reason }

// Close implements adapters.Conn.
func (c *Conn) Close(ctx context.Context, data uint32) {
	if c.large.underWay() {
		c.Release(c.large.withheld())
		c.Flush()
	}
	for open := true; open && c.large.underWay(); {
		select {
		case <-c.Ready():
			_, err := c.Receive(nil)
			open = err == nil
		case <-ctx.Done():
			open = false
		}
	}
	if c.bundles != nil {
		c.bundles.Drain(ctx) // so that the reason comes last
	}
	if c.farewell != "" {
		_ = c.sendControl(kindReason, []byte(c.farewell)) // a courtesy; the disconnect follows either way
	}
	c.Conn.Close(ctx, data)
}
