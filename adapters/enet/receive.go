package enet

import (
	"fmt"

	"github.com/rs/zerolog"

	"snaprelay/internal/lab/libenet"
	"snaprelay/world"
)

// recountEvery is how many datagrams may pass between two walks over a peer's undeliverable packets.
const recountEvery = 64

func (c *conn) Receive(into []world.Message) ([]world.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	into = append(into, c.inbox...)
	clear(c.inbox)
	c.inbox, c.buffered = c.inbox[:0], 0
	if c.ended != nil {
		return into, c.ended
	}
	return into, nil
}

func messageOf(event libenet.Event) world.Message {
	m := world.Message{
		Data:            event.Payload,
		Channel:         event.Channel,
		Delivery:        world.Sequenced,
		StaysUnreliable: event.Flags&libenet.UnreliableFragment != 0,
	}
	switch {
	case event.Flags&libenet.Reliable != 0:
		m.Delivery = world.Reliable
	case event.Flags&libenet.Unsequenced != 0:
		m.Delivery = world.Unsequenced
	}
	return m
}

// arrived queues a message for the owner. If the owner is not reading,
// unreliable messages stop at half the limit. A reliable one has been
// acknowledged already and may not be skipped, so at the limit the connection ends.
func (c *conn) arrived(event libenet.Event) {
	if c.closing || !c.checkSize(len(event.Payload)) {
		return
	}
	m, limit := messageOf(event), c.endpoint.options.receiveLimit()
	switch {
	case m.Delivery == world.Reliable:
		if !c.enqueue(m, limit) {
			c.endpoint.drop(c.slot, 0, fmt.Errorf("more than %d bytes arrived and were not read", limit))
		}
	case !c.enqueue(m, limit/2):
		c.endpoint.warnings.warn("dropping unreliable messages: they arrive faster than they are read",
			func(e *zerolog.Event) { e.Stringer("from", c.remote) })
	}
}

func (c *conn) enqueue(m world.Message, limit int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	buffered := c.buffered + len(m.Data) + bookkeeping
	if buffered > limit {
		if m.Delivery != world.Reliable {
			c.dropped++
		}
		return false
	}
	c.inbox, c.buffered = append(c.inbox, m), buffered
	c.signal()
	return true
}

// checkSize ends the connection if a message is too large. libenet's own limit would only leave it unacknowledged.
func (c *conn) checkSize(size int) bool {
	limit := c.endpoint.options.MaxMessageBytes
	if size > limit {
		c.endpoint.drop(c.slot, 0, fmt.Errorf("it sent a message of %d bytes, over the limit of %d", size, limit))
	}
	return size <= limit
}

// checkWaiting bounds what libenet holds of incomplete and out-of-order
// messages. It runs after each datagram, so an oversized message is caught at its first fragment.
func (c *conn) checkWaiting() {
	options := &c.endpoint.options
	c.sinceRecount++
	if c.sinceRecount < recountEvery && c.slot.peer.WaitingBytes() <= options.MaxMessageBytes {
		return
	}
	c.sinceRecount = 0
	bytes, packets, largest := c.slot.peer.Waiting()
	if limit := options.receiveLimit(); c.checkSize(largest) && bytes+packets*bookkeeping > limit {
		c.endpoint.drop(c.slot, 0, fmt.Errorf("it sent more than %d bytes of incomplete or out-of-order messages", limit))
	}
}
