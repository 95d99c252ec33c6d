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
	switch {
	case c.ended != nil:
		return c.ended
	case int(m.Channel) >= c.hello.Channels:
		return fmt.Errorf("%w: channel %d on a connection with %d", adapters.ErrUnsendable, m.Channel, c.hello.Channels)
	case size > maxMessage:
		return fmt.Errorf("%w: %d bytes, and Steam's limit is %d", adapters.ErrUnsendable, size, maxMessage)
	case size > c.buffer.limit:
		return fmt.Errorf("%w: %d bytes, and the whole send buffer is %d", adapters.ErrUnsendable, size, c.buffer.limit)
	case !c.buffer.fits(size):
		c.refused = min(c.refused, size)
		return adapters.ErrFull
	}
	m.Data = bytes.Clone(m.Data)
	c.buffer.push(m, now.Add(c.nagle))
	c.advance(now)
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
	stats.QueueTime += c.tokens.waitBehind(c.buffer.wireBytes())
	stats.Backlog += c.buffer.pending
	for _, m := range c.outbox {
		stats.Backlog += len(m.Data)
	}
	return stats
}

func (c *conn) readLink() {
	c.link = c.inner.Stats()
	c.link.Delivered = c.ledger.delivered(c.link.Delivered)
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
		promoted := m.Delivery != world.Reliable && len(m.Data) > maxUnreliable
		if promoted {
			m.Delivery = world.Reliable
		}
		m.StaysUnreliable = m.Delivery != world.Reliable
		err := c.inner.Send(m)
		if errors.Is(err, adapters.ErrFull) {
			break
		}
		if err != nil {
			c.end(err)
			return handed
		}
		if m.Delivery == world.Reliable {
			c.ledger.record(promoted)
		}
		handed++
	}
	c.outbox = slices.Delete(c.outbox, 0, handed)
	return handed
}

// ledger keeps messages that only their size made reliable out of Stats.Delivered.
type ledger struct {
	sent     uint64   // reliable messages, as the inner connection counts them
	promoted []uint64 // the numbers among them that are not known to be delivered
	skipped  uint64   // how many are
}

func (l *ledger) record(promoted bool) {
	l.sent++
	if promoted {
		l.promoted = append(l.promoted, l.sent)
	}
}

func (l *ledger) delivered(inner uint64) uint64 {
	for len(l.promoted) > 0 && l.promoted[0] <= inner {
		l.promoted = l.promoted[1:]
		l.skipped++
	}
	return inner - l.skipped
}
