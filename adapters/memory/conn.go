package memory

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// conn is one end of a path, whose mutex guards it.
type conn struct {
	path     *path
	listener *Listener
	hello    adapters.Hello
	remote   netip.AddrPort
	ready    chan struct{}
	done     chan struct{} // closed when ended is set

	sender    sender
	receiver  receiver
	refusedAt int      // the backlog at which Send last returned ErrFull, until it shrinks
	goodbye   *command // the disconnect that Close has asked for
	ended     *adapters.Ended
}

func (c *conn) Hello() adapters.Hello  { return c.hello }
func (c *conn) Remote() netip.AddrPort { return c.remote }
func (c *conn) Ready() <-chan struct{} { return c.ready }

func (c *conn) Overhead() world.Overhead {
	return world.Overhead{
		Datagram: HeaderBytes + datagramHeader, // a timestamp costs what a reliable message saves
		Message:  unreliableHeader,
		Piece:    pieceHeader,
		Payload:  maxPayload,
	}
}

func (c *conn) Receive(into []world.Message) ([]world.Message, error) {
	c.path.lock()
	defer c.path.mu.Unlock()
	into = append(into, c.receiver.inbox...)
	clear(c.receiver.inbox)
	c.receiver.inbox, c.receiver.unread = c.receiver.inbox[:0], 0
	if c.ended != nil {
		return into, c.ended
	}
	return into, nil
}

func (c *conn) Send(m world.Message) error {
	c.path.lock()
	defer c.path.mu.Unlock()
	if err := c.check(m); err != nil {
		return err
	}
	if backlog := c.sender.backlog; backlog > 0 && backlog+len(m.Data) > c.listener.sendBuffer {
		c.refusedAt = backlog
		return adapters.ErrFull
	}
	c.sender.queue(m)
	return nil
}

func (c *conn) check(m world.Message) error {
	switch {
	case c.ended != nil:
		return c.ended
	case int(m.Channel) >= c.hello.Channels:
		return fmt.Errorf("%w: channel %d on a connection with %d", adapters.ErrUnsendable, m.Channel, c.hello.Channels)
	case len(m.Data) > maxMessage:
		return fmt.Errorf("%w: %d bytes, and the limit is %d", adapters.ErrUnsendable, len(m.Data), maxMessage)
	}
	return nil
}

func (c *conn) Begin(m world.Message) error {
	c.path.lock()
	defer c.path.mu.Unlock()
	if err := c.check(m); err != nil {
		return err
	}
	c.sender.withheld = c.sender.split(c.sender.withheld, m)
	return nil
}

func (c *conn) Release(bytes int) {
	c.path.lock()
	defer c.path.mu.Unlock()
	c.sender.release(bytes)
}

func (c *conn) Overtakers(into []uint64) []uint64 {
	c.path.lock()
	defer c.path.mu.Unlock()
	s := &c.sender
	for i, ahead := 0, s.acked-s.delivered; ahead > 0; i++ {
		if m := s.undelivered[i]; m.unacked == 0 {
			if ahead--; !m.reported {
				into, m.reported = append(into, s.delivered+uint64(i)+1), true
			}
		}
	}
	return into
}

func (c *conn) Flush() {
	now := c.path.lock()
	defer c.path.mu.Unlock()
	c.flush(now)
}

func (c *conn) Stats() adapters.Stats {
	c.path.lock()
	defer c.path.mu.Unlock()
	return adapters.Stats{
		RoundTrip: c.sender.roundTrip.smoothed(),
		Backlog:   c.sender.backlog,
		Delivered: c.sender.delivered,
		Upkeep:    c.sender.wire.upkeep,
		Discarded: c.receiver.dropped,
		Probes:    c.sender.prober.counts,
		Holding:   adapters.Holding{Sending: c.sender.backlog},
	}
}

func (c *conn) Close(ctx context.Context, data uint32) {
	now := c.path.lock()
	if c.goodbye == nil {
		c.sender.release(maxMessage)
		c.goodbye = &command{kind: kindDisconnect, reliable: true, header: disconnectSize, data: data}
		c.flush(now)
	}
	c.path.mu.Unlock()
	select {
	case <-c.done:
	case <-ctx.Done():
		c.abort(data)
	}
	c.listener.forget(c)
}

// abort ends the connection with one notice, which the link may lose.
func (c *conn) abort(data uint32) {
	now := c.path.lock()
	defer c.path.mu.Unlock()
	if c.ended == nil {
		c.sender.send(&command{kind: kindDisconnect, header: disconnectSize, data: data}, now)
		c.sender.wire.flush(now)
		c.end(adapters.Ended{Cause: net.ErrClosed})
		c.path.advance(now)
	}
}

func (c *conn) flush(now time.Time) {
	if c.ended == nil {
		c.sender.sendBatch(now)
		c.transmit(now)
		c.path.advance(now)
	}
}

// transmit sends the open datagram, with whatever is due or has become free to go.
func (c *conn) transmit(now time.Time) {
	s := &c.sender
	if c.ended == nil && !s.resend(now) {
		c.end(adapters.Ended{Cause: adapters.ErrTimedOut})
	}
	if c.ended == nil {
		s.sendUnblocked(now)
		if idle := len(s.inFlight) == 0; idle && c.goodbye != nil {
			s.send(c.goodbye, now)
		} else if idle && !now.Before(s.dueAt()) {
			s.send(&command{kind: kindPing, reliable: true, header: pingSize}, now)
		}
	}
	s.wire.flush(now)
	if s.backlog < c.refusedAt {
		c.refusedAt = 0
		c.signal()
	}
}

func (c *conn) handle(d datagram, now time.Time) {
	waiting, acked := len(c.receiver.inbox), c.sender.acked
	for _, cmd := range d.commands {
		// A repeated disconnect is still answered, so that a lost answer does not hold up Close.
		if c.ended != nil && cmd.kind != kindDisconnect {
			continue
		}
		if cmd.reliable {
			c.sender.wire.add(&command{kind: kindAck, header: ackSize, subject: cmd, sentAt: d.sentAt}, now)
		}
		switch cmd.kind {
		case kindPiece:
			c.receiver.handlePiece(cmd)
		case kindAck:
			c.sender.handleAck(cmd, now)
			if cmd.subject == c.goodbye {
				c.end(adapters.Ended{})
			}
		case kindDisconnect:
			c.end(adapters.Ended{Data: cmd.data})
		case kindPing, kindProbe:
		}
	}
	if len(c.receiver.inbox) > waiting || c.sender.acked > acked {
		c.signal()
	}
}

func (c *conn) end(how adapters.Ended) {
	if c.ended == nil {
		c.ended = &how
		close(c.done)
		c.signal()
	}
}

func (c *conn) signal() {
	select {
	case c.ready <- struct{}{}:
	default:
	}
}
