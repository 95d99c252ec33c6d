package gns

import (
	"bytes"
	"fmt"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

const (
	// mostUnread bounds what waits for Receive, and again what then waits in the library.
	// Past that, it drops unreliable messages and delays reliable ones.
	mostUnread = 1 << 20
	// messageCost makes empty messages count toward it too.
	messageCost = 128
	// ackDelay is how long the library lets an acknowledgement wait for a packet to ride in.
	ackDelay = 50 * time.Millisecond
)

type receiving struct {
	inbox   []world.Message
	unread  int  // past mostUnread, the connection is out of the poll group
	slowed  bool // which also keeps it out
	upkeep  uint64
	ackedAt time.Time
}

// arrive takes a message from the engine, and keeps nothing of data.
func (c *conn) arrive(lane uint16, reliable bool, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended != nil {
		return
	}
	if err := c.take(lane, reliable, data); err != nil {
		c.end(&adapters.Ended{Cause: err}, 0, err.Error())
		return
	}
	if reliable {
		c.countAck(time.Now())
	}
	if c.unread += len(data) + messageCost; c.unread > mostUnread {
		c.engine.SetGroup(c.engine.sockets, c.handle, 0)
	}
	if c.hello.Channels == 0 && c.framing.hello.Channels > 0 {
		c.hello = c.framing.hello
		c.listener.offer(c)
	}
	c.signal()
}

func (c *conn) take(lane uint16, reliable bool, data []byte) (err error) {
	limit := c.settings.maxMessage
	if c.framing != nil && limit > 0 {
		limit += longestHeader
	}
	switch {
	case lane >= lanes:
		return fmt.Errorf("a message is on lane %d, and only lanes 0 to %d are carried", lane, lanes-1)
	case limit > 0 && len(data) > limit:
		return fmt.Errorf("a message of %d bytes is larger than the limit of %d", len(data), c.settings.maxMessage)
	case c.framing != nil:
		c.inbox, err = c.framing.read(c.inbox, uint8(lane), data)
		return err
	}
	m := world.Message{Data: bytes.Clone(data), Channel: uint8(lane)}
	if !reliable {
		m.Delivery, m.StaysUnreliable = world.Unsequenced, true
	}
	c.inbox = append(c.inbox, m)
	return nil
}

// countAck estimates the acknowledgements that take a datagram of their own, since the library counts no bytes.
func (c *conn) countAck(now time.Time) {
	if now.Sub(c.ackedAt) > ackDelay && now.Sub(c.flushedAt) > ackDelay {
		c.ackedAt = now
		c.upkeep += uint64(c.Overhead().Datagram)
	}
}

func (c *conn) Receive(into []world.Message) ([]world.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	into = append(into, c.inbox...)
	clear(c.inbox)
	c.inbox = c.inbox[:0]
	if c.ended != nil {
		return into, c.ended
	}
	if c.unread > mostUnread && !c.slowed {
		c.engine.SetGroup(c.engine.sockets, c.handle, c.engine.group)
	}
	c.unread = 0
	return into, nil
}

// Slow implements adapters.Brake. The library acknowledges by itself, so all that can be done is to leave its messages unread.
func (c *conn) Slow(on bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.slowed = on; c.ended != nil || !c.open || c.unread > mostUnread {
		return
	}
	group := c.engine.group
	if on {
		group = 0
	}
	c.engine.SetGroup(c.engine.sockets, c.handle, group)
}
