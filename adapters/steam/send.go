package steam

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

func (c *conn) Send(m world.Message) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, size := time.Now(), len(m.Data)
	c.advance(now)
	if err := c.check(m); err != nil {
		return err
	}
	if !c.buffer.fits(size) {
		c.refused = min(c.refused, size)
		return adapters.ErrFull
	}
	if m.Delivery == world.Reliable && size > maxUnreliable && c.streamer != nil && c.withheld == 0 {
		c.begin(now, m)
		c.release(now, size)
	} else {
		m.Data = bytes.Clone(m.Data)
		c.buffer.push(queued{Message: m, size: size, nagleEnds: now.Add(c.nagle)})
	}
	c.advance(now)
	return nil
}

func (c *conn) check(m world.Message) error {
	switch size := len(m.Data); {
	case c.ended != nil:
		return c.ended
	case int(m.Channel) >= c.hello.Channels:
		return fmt.Errorf("%w: channel %d on a connection with %d", adapters.ErrUnsendable, m.Channel, c.hello.Channels)
	case size > maxMessage:
		return fmt.Errorf("%w: %d bytes, and Steam's limit is %d", adapters.ErrUnsendable, size, maxMessage)
	case size > c.buffer.limit:
		return fmt.Errorf("%w: %d bytes, and the whole send buffer is %d", adapters.ErrUnsendable, size, c.buffer.limit)
	}
	return nil
}

func (c *conn) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.buffer.flushed = len(c.buffer.messages)
	c.advance(time.Now())
}

func (c *conn) Stats() adapters.Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advance(time.Now())
	if c.inner != nil {
		c.readLink()
	}
	stats := c.link
	stats.QueueTime += c.tokens.waitBehind(c.buffer.used())
	stats.Backlog += c.buffer.pending
	stats.Holding.Sending += c.buffer.pending + c.withheld + len(c.buffer.messages)*queuedCost
	for _, m := range c.outbox {
		stats.Backlog += m.size
		stats.Holding.Sending += m.size + queuedCost
	}
	return stats
}

func (c *conn) readLink() {
	c.link = c.inner.Stats()
	c.link.Delivered = c.ledger.Delivered(c.link.Delivered)
}

// advance sends the packets that may leave, and sets the timer for the next.
func (c *conn) advance(now time.Time) {
	if c.ended != nil {
		return
	}
	c.readLink()
	upkeep := c.link.Upkeep
	c.tokens.earn(now, upkeep)
	c.tokens.awaited = false
	handed := c.handOver()
	for len(c.outbox) == 0 && len(c.buffer.messages) > 0 {
		nagleWait, tokenWait := c.buffer.nagleWait(now), c.tokens.waitBehind(0)
		if wait := max(nagleWait, tokenWait); wait > 0 {
			c.tokens.awaited = tokenWait >= nagleWait
			c.timer.Reset(wait)
			break
		}
		var size int
		c.outbox, size = c.buffer.nextPacket(c.outbox)
		c.tokens.spend(size, upkeep)
		handed += c.handOver()
	}
	if handed > 0 {
		c.inner.Flush()
	}
	if c.refused != noRefusal && c.buffer.fits(c.refused) || c.closing && handed > 0 {
		c.refused = noRefusal
		c.signal()
	}
}

// handOver gives the outbox to the inner connection, and returns how many
// messages it took. If it is full, its Ready signal leads to another attempt.
func (c *conn) handOver() (handed int) {
	for _, m := range c.outbox {
		err := c.give(m)
		if errors.Is(err, adapters.ErrFull) {
			break
		}
		if err != nil {
			c.end(err)
			return handed
		}
		handed++
	}
	c.outbox = slices.Delete(c.outbox, 0, handed)
	return handed
}

func (c *conn) give(m queued) (err error) {
	asked := m.Delivery
	switch m.step {
	case stepRelease:
		c.streamer.Release(m.size)
		return nil
	case stepBegin:
		err = c.streamer.Begin(m.Message)
	case stepSend:
		if m.size > maxUnreliable {
			m.Delivery = world.Reliable
		}
		m.StaysUnreliable = m.Delivery != world.Reliable
		err = c.inner.Send(m.Message)
	}
	switch {
	case err != nil:
	case asked == world.Reliable:
		c.ledger.Carried(c.ledger.Number())
	case m.Delivery == world.Reliable:
		c.ledger.Carried(0) // only its size made it reliable
	}
	return err
}

// Overtakers implements adapters.Reporter.
func (c *conn) Overtakers(into []uint64) []uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ledger.Overtakers(c.inner, into)
}
