package tunnel

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"snaprelay/adapters"
	"snaprelay/frame"
	"snaprelay/world"
)

var alwaysReady = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// Ready implements adapters.Conn.
func (c *Conn) Ready() <-chan struct{} {
	if len(c.raw) > 0 || c.failed != nil {
		return alwaysReady
	}
	return c.Conn.Ready()
}

// Receive implements adapters.Conn. A reason that the other end gave becomes the cause of its end.
func (c *Conn) Receive(into []world.Message) (_ []world.Message, err error) {
	if c.failed != nil {
		return into, c.failed
	}
	if c.large.stuck > 0 && c.sendPieces() == nil {
		c.Flush()
	}
	c.tell()
	now := c.now()
	c.chunks.expire(now)
	c.expanded = 0
	if into = c.unwrapWaiting(now, into); len(c.raw) == 0 && c.failed == nil {
		c.raw, err = c.Conn.Receive(c.raw)
		into = c.unwrapWaiting(now, into)
	}
	switch ended, ok := errors.AsType[*adapters.Ended](err); {
	case c.failed != nil:
		return into, c.failed
	case len(c.raw) > 0:
		return into, nil // the end comes after the last message
	case ok && c.reason != nil:
		return into, &adapters.Ended{Data: ended.Data, Cause: c.reason}
	}
	return into, err
}

// unwrapWaiting leaves the rest for the next Receive once much has been
// decompressed, since a few kilobytes of messages can stand for gigabytes.
func (c *Conn) unwrapWaiting(now time.Time, into []world.Message) []world.Message {
	done := 0
	for ; done < len(c.raw) && c.expanded < mostExpanded; done++ {
		m := c.raw[done]
		if m.Delivery != world.Unsequenced {
			c.chunks.overtake(m.Channel)
		}
		var err error
		if len(m.Data) > 0 && m.Data[0] == kindChunk {
			m.Data = m.Data[1:]
			if m, err = c.chunks.add(now, m); m.Data == nil && err == nil {
				continue
			}
		}
		if err == nil {
			into, err = c.unwrap(into, m)
		}
		if err != nil {
			c.failed, c.raw = &adapters.Ended{Cause: err}, nil
			return into
		}
	}
	c.raw = slices.Delete(c.raw, 0, done)
	return into
}

func (c *Conn) unwrap(into []world.Message, m world.Message) (_ []world.Message, err error) {
	if len(m.Data) == 0 {
		return into, errors.New("a message has no envelope")
	}
	first := m.Data[0]
	m.Data, m.StaysUnreliable = m.Data[1:], m.StaysUnreliable || first&flagStaysUnreliable != 0
	if first&flagCompressed != 0 {
		if m.Data, err = c.expand(m.Data); err != nil {
			return into, err
		}
	}
	switch first &^ (flagCompressed | flagStaysUnreliable) {
	case kindLast:
		head := c.pieces[m.Channel]
		delete(c.pieces, m.Channel)
		c.piecesSize -= len(head)
		m.Data = append(head, m.Data...)
		fallthrough
	case kindGame:
		if err := c.checkSize(len(m.Data)); err != nil {
			return into, err
		}
		return append(into, m), nil
	case kindFrame:
		if m.Channel = frame.Channel; c.frames {
			return append(into, m), nil
		}
	case kindPiece:
		c.pieces[m.Channel] = append(c.pieces[m.Channel], m.Data...)
		c.piecesSize += len(m.Data)
		return into, c.checkSize(c.piecesSize)
	case kindTerms:
		if c.revision >= termsRevision {
			return into, c.readTerms(m.Data)
		}
	case kindReason:
		c.noteReason(m.Data)
		return into, nil
	}
	return into, fmt.Errorf("a message has the unknown envelope %d", first)
}

func (c *Conn) expand(packed []byte) ([]byte, error) {
	if c.compressor == nil {
		return nil, errors.New("a message is compressed, though no compression was agreed")
	}
	plain, err := c.compressor.expand(packed)
	if err != nil {
		return nil, fmt.Errorf("a message cannot be decompressed: %w", err)
	}
	c.expanded += cap(plain)
	return plain, nil
}

func (c *Conn) checkSize(size int) error {
	if size > c.maxMessage {
		return fmt.Errorf("a message is larger than the limit of %d bytes", c.maxMessage)
	}
	return nil
}

func (c *Conn) noteReason(text []byte) {
	c.reason = fmt.Errorf("the other end says %q", text[:min(len(text), longestReason)])
}
