package tunnel

import (
	"errors"
	"fmt"

	"snaprelay/adapters"
	"snaprelay/frame"
	"snaprelay/world"
)

// Receive implements adapters.Conn. A reason that the other end gave becomes the cause of its end.
func (c *Conn) Receive(into []world.Message) ([]world.Message, error) {
	if c.failed != nil {
		return into, c.failed
	}
	if c.unsent.Data != nil && c.sendPieces() == nil {
		c.Flush()
	}
	raw, err := c.Conn.Receive(c.raw)
	c.raw = raw[:0]
	defer clear(raw)
	for _, m := range raw {
		var failure error
		if into, failure = c.unwrap(into, m); failure != nil {
			c.failed = &adapters.Ended{Cause: failure}
			return into, c.failed
		}
	}
	if ended, ok := errors.AsType[*adapters.Ended](err); ok && c.reason != nil {
		err = &adapters.Ended{Data: ended.Data, Cause: c.reason}
	}
	return into, err
}

func (c *Conn) unwrap(into []world.Message, m world.Message) ([]world.Message, error) {
	if len(m.Data) == 0 {
		return into, errors.New("a message has no envelope")
	}
	kind := m.Data[0]
	m.Data = m.Data[1:]
	switch kind {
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
	case kindReason:
		c.noteReason(m.Data)
		return into, nil
	}
	return into, fmt.Errorf("a message has the unknown envelope %d", kind)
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
