package enet

import (
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/buffer"
	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/world"
)

// mostPrompted bounds the work that one connection's owner does on the socket's goroutine.
const mostPrompted = 16 << 10

func (c *conn) Receive(into []world.Message) ([]world.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	into = append(into, c.inbox...)
	clear(c.inbox)
	c.inbox, c.buffered, c.told.messages = c.inbox[:0], 0, 0
	if c.braking.seen = c.peer.Receiving(); c.brakeIfUnread() {
		c.emit(c.now())
	}
	if c.ended != nil {
		return into, c.ended
	}
	return into, nil
}

// Recycle implements adapters.Recycler.
func (c *conn) Recycle(data []byte) { buffer.Put(data) }

// Prompt implements adapters.Prompter.
func (c *conn) Prompt(take func() bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.prompt = take
}

// Lend implements adapters.Lender.
func (c *conn) Lend(work func() bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ownsSocket {
		c.borrower = work
	}
}

// take handles a datagram from the other end's address, and reports whether it was of use. Answer must follow.
func (c *conn) take(now time.Duration, datagram []byte, scratch *wire.Scratch) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	had := len(c.inbox)
	var err error
	if c.inbox, err = c.peer.Receive(now, datagram, scratch, c.inbox); errors.Is(err, wire.ErrCodec) && c.adoptCodec(datagram, scratch) {
		c.inbox, err = c.peer.Receive(now, datagram, scratch, c.inbox)
	}
	c.admit(had)
	c.brakeIfUnread()
	return err == nil
}

// answer follows the datagrams that came together. The owner hears first, since a message
// is more urgent than its acknowledgement, unless it may take long over them.
func (c *conn) answer() {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch arrived := len(c.inbox) > c.told.messages; {
	case arrived && c.borrower != nil:
		c.told.messages = len(c.inbox)
		c.emit(c.now())
		c.call(c.borrower)
		return
	case arrived && c.prompt != nil && c.buffered <= mostPrompted:
		c.call(c.prompt)
	case c.peer.State() == c.state && c.hasNews():
		c.signal()
	}
	c.emit(c.now())
}

// call runs the owner's function without the lock, and signals Ready if that leaves anything to do.
func (c *conn) call(owner func() bool) {
	c.mu.Unlock()
	done := owner()
	if c.mu.Lock(); !done {
		c.signal()
	}
}

// admit keeps the inbox's newest messages if there is room. If the owner is not reading,
// unreliable messages stop at half the limit. A reliable one may not be skipped, so at the limit the connection ends.
func (c *conn) admit(from int) {
	arrivals, limit := c.inbox[from:], c.options.receiveLimit()
	c.inbox = c.inbox[:from]
	defer func() { clear(arrivals[len(c.inbox)-from:]) }()
	for _, m := range arrivals {
		switch buffered := c.buffered + len(m.Data) + protocol.Bookkeeping; {
		case c.closing:
		case buffered <= limit/2 || buffered <= limit && m.Delivery == world.Reliable:
			c.inbox, c.buffered = append(c.inbox, m), buffered
		case m.Delivery == world.Reliable:
			c.peer.Abort(0, fmt.Errorf("more than %d bytes arrived and were not read", limit))
			return
		default:
			c.dropped++
			c.warnings.warn("dropping unreliable messages: they arrive faster than they are read", c.logRemote)
		}
	}
}

func (c *conn) logRemote(e *zerolog.Event) { e.Stringer("from", c.path.Remote) }

// news is what Ready is signalled for.
type news struct {
	messages, overtakers int
	delivered            uint64
	state                protocol.State
	terms                protocol.Terms
	format               wire.Format
	distance             time.Duration
	drained              bool
	receiving            int
}

func (c *conn) news() news {
	n := news{messages: len(c.inbox), state: c.state, terms: c.peer.Terms(), format: c.peer.Format(), drained: c.closing && c.peer.Drained()}
	n.delivered, n.overtakers = c.peer.Delivered()
	if n.distance = c.peer.Distance(); (n.distance - c.told.distance).Abs() < 2*time.Millisecond+c.told.distance/32 {
		n.distance = c.told.distance
	}
	if n.receiving = c.peer.Receiving(); max(n.receiving-c.told.receiving, c.told.receiving-n.receiving) < adapters.HoldingStep {
		n.receiving = c.told.receiving
	}
	return n
}

func (c *conn) hasNews() bool {
	told, retry := c.told, c.refused && !c.peer.Full()
	c.told, c.refused = c.news(), c.refused && !retry
	return retry || c.told != told
}
