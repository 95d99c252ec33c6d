package gns

import (
	"fmt"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/gns/internal/native"
	"snaprelay/world"
)

type sending struct {
	unflushed bool
	flushedAt time.Time
	retry     *time.Timer // signals when a refused message should fit

	ledger  adapters.Ledger
	lastTag uint32
	tagged  map[uint32]uint64 // the ledger's numbers of the reliable messages that are under way
}

func (c *conn) Send(m world.Message) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.check(m); err != nil {
		return err
	}
	var header []byte
	if c.framing != nil {
		header = c.framing.header(make([]byte, 0, longestHeader), m)
	}
	tag := uint32(0)
	if m.Delivery == world.Reliable {
		c.lastTag = max(c.lastTag+1, 1) // a refused message is freed too, so it uses up its tag
		tag = c.lastTag
	}
	if err := c.hand(header, m, tag); err != nil {
		return err
	}
	if c.framing != nil {
		c.framing.noteSent(m)
	}
	if tag != 0 {
		if c.tagged == nil {
			c.tagged = map[uint32]uint64{}
		}
		c.tagged[tag] = c.ledger.Number()
	}
	return nil
}

func (c *conn) check(m world.Message) error {
	largest := min(largestMessage, c.settings.SendBuffer)
	if c.framing != nil {
		largest -= longestHeader
	}
	switch {
	case c.ended != nil:
		return c.ended
	case !c.open:
		return adapters.ErrFull
	case c.framing == nil && m.Channel >= lanes:
		return fmt.Errorf("%w: channel %d, and GameNetworkingSockets has only lanes 0 to %d", adapters.ErrUnsendable, m.Channel, lanes-1)
	case int(m.Channel) >= c.hello.Channels:
		return fmt.Errorf("%w: channel %d on a connection with %d", adapters.ErrUnsendable, m.Channel, c.hello.Channels)
	case len(m.Data) > largest:
		return fmt.Errorf("%w: %d bytes, and GameNetworkingSockets with this send_buffer takes %d", adapters.ErrUnsendable, len(m.Data), largest)
	}
	return nil
}

// hand gives the library a message. It counts no deliveries, but frees a reliable message once that is acknowledged.
func (c *conn) hand(header []byte, m world.Message, tag uint32) error {
	g, size := c.engine, len(header)+len(m.Data)
	out := g.Allocate(g.utils, int32(max(size, 1))) // without data there would be nothing to free
	if out == nil {
		return c.refuse(size)
	}
	out.Size, out.Conn, out.Lane = int32(size), c.handle, uint16(m.Channel%lanes)
	copy(out.Data()[copy(out.Data(), header):], m.Data)
	if m.Delivery == world.Reliable {
		out.Flags = native.Reliable
	}
	if tag != 0 {
		out.Tag, out.Free = uint64(c.handle)<<32|uint64(tag), g.onFree
	}
	var result int64
	switch g.Send(g.sockets, 1, &out, &result, true); {
	case result > 0:
		c.unflushed = true
		return nil
	case result == -native.InvalidParam:
		return fmt.Errorf("%w: GameNetworkingSockets refuses %d bytes on lane %d", adapters.ErrUnsendable, size, m.Channel%lanes)
	}
	// Either the buffer is full, or the connection has ended and the engine is about to say how.
	return c.refuse(size)
}

func (c *conn) refuse(size int) error {
	c.readStatus()
	excess := c.backlog() + size - c.settings.SendBuffer
	wait := max(time.Duration(excess)*time.Second/time.Duration(c.settings.SendRate), time.Millisecond)
	if c.retry == nil {
		c.retry = time.AfterFunc(wait, c.signal)
	}
	c.retry.Reset(min(wait, longestPoll)) // a smaller message may be waiting too
	return adapters.ErrFull
}

func (c *conn) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flush()
}

func (c *conn) flush() {
	if c.unflushed && c.ended == nil {
		c.engine.Flush(c.engine.sockets, c.handle)
		c.unflushed, c.flushedAt = false, time.Now()
	}
}

// acknowledge checks the state, because the end of a connection frees its messages too.
func (c *conn) acknowledge(tag uint32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if number, ok := c.tagged[tag]; ok && c.readStatus() {
		delete(c.tagged, tag)
		c.ledger.Arrived(number)
		c.signal()
	}
}

// Overtakers implements adapters.Reporter.
func (c *conn) Overtakers(into []uint64) []uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ledger.Overtakers(nil, into)
}

func (c *conn) backlog() int { return int(c.status.PendingUnreliable + c.status.PendingReliable) }

func (c *conn) Stats() adapters.Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	stats := adapters.Stats{Delivered: c.ledger.Delivered(0), Upkeep: c.upkeep}
	if !c.readStatus() {
		return stats
	}
	stats.RoundTrip, stats.Backlog = c.roundTrip(), c.backlog()
	stats.Holding.Sending = stats.Backlog + int(c.status.Unacked) + len(c.tagged)*messageCost
	if c.framing != nil {
		stats.Holding.Receiving = c.framing.order.Holding()
	}
	if c.slowed {
		stats.Holding.Receiving += mostUnread // the library does not say how much of that it has
	}
	// With lanes, the library gives no queue time for the connection as a whole.
	for _, lane := range c.lanes {
		stats.QueueTime = max(stats.QueueTime, time.Duration(min(lane.QueueMicros, time.Hour.Microseconds()))*time.Microsecond)
	}
	return stats
}
