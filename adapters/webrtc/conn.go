package webrtc

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	pion "github.com/pion/webrtc/v4"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc/dialect"
	"snaprelay/world"
)

const (
	// inboxLimit is how much may wait for Receive. Past it unreliable packets are
	// dropped, and the reliable lane is left unread until SCTP stops the sender.
	inboxLimit = 4 << 20
	// linger gives the ack of a close the time to arrive.
	linger = time.Second
)

// conn is one peer connection. pion's goroutines bring packets in; Flush hands them out on the caller's.
type conn struct {
	options  Options
	hello    adapters.Hello
	overhead world.Overhead
	peer     *pion.PeerConnection
	layout   []dialect.Channel
	channels []*pion.DataChannel // as in layout
	pipe     *pipe               // in place of the peer connection and its channels, on a WebSocket
	share    *share
	release  func() // frees what the dialer holds for this connection

	allowMove atomic.Pointer[func() error]

	ready  chan struct{}
	opened chan struct{}   // one signal per data channel
	life   context.Context // its end closes the peer connection
	stop   context.CancelFunc
	freed  chan struct{}

	mu         sync.Mutex
	drained    *sync.Cond // the inbox has room, or the connection has ended
	codec      codec
	prober     *prober
	open       bool
	closing    bool
	ended      *adapters.Ended // set before life ends, and never changed
	inbox      []world.Message
	inboxBytes int
	incomplete int // the codec's, as last signalled
	sender
}

func (c *conn) Hello() adapters.Hello    { return c.hello }
func (c *conn) Remote() netip.AddrPort   { return c.share.route.remote() }
func (c *conn) Overhead() world.Overhead { return c.overhead }
func (c *conn) Ready() <-chan struct{}   { return c.ready }

func (c *conn) signal() {
	select {
	case c.ready <- struct{}{}:
	default:
	}
}

func (c *conn) Receive(into []world.Message) ([]world.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	into = append(into, c.inbox...)
	c.emptyInbox()
	if c.ended != nil {
		return into, c.ended
	}
	return into, nil
}

func (c *conn) emptyInbox() {
	clear(c.inbox)
	c.inbox, c.inboxBytes = c.inbox[:0], 0
	c.drained.Signal()
}

func (c *conn) arrive(from lane, packet []byte) {
	c.share.pacer.received(len(packet))
	c.mu.Lock()
	defer c.mu.Unlock()
	for laneOf(c.layout[from]) == reliableLane && c.inboxBytes >= inboxLimit && c.ended == nil {
		c.drained.Wait()
	}
	if c.ended != nil || c.inboxBytes >= inboxLimit {
		return
	}
	a, err := c.codec.unpack(from, packet, time.Now())
	if len(a.messages) > 0 && from == reliableLane {
		c.share.pacer.alert()
	}
	if len(a.messages) > 0 && !c.closing {
		for _, m := range a.messages {
			c.inboxBytes += len(m.Data) + bookkeeping
		}
		c.inbox = append(c.inbox, a.messages...)
		c.signal()
	}
	if bytes := c.codec.incomplete(); max(bytes-c.incomplete, c.incomplete-bytes) >= adapters.HoldingStep {
		c.incomplete = bytes
		c.signal()
	}
	if err != nil {
		c.reject(err)
		return
	}
	if a.echo != nil && c.open && c.buffered(unreliableLane) < unreliableWindow+controlSlack {
		c.write(unreliableLane, a.echo)
	}
	c.advance()
	if a.closed {
		c.end(&adapters.Ended{Data: a.data})
		time.AfterFunc(linger, c.stop)
	}
}

// end keeps the first reason that it is given.
func (c *conn) end(how *adapters.Ended) {
	if c.ended == nil {
		c.ended = how
		c.drained.Signal()
		c.signal()
	}
}

func (c *conn) abort(cause error) {
	c.end(&adapters.Ended{Cause: cause})
	c.stop()
}

func (c *conn) reject(cause error) {
	c.abort(fmt.Errorf("the other end broke the protocol: %w", cause))
}

// fail is abort for callers that do not hold the lock.
func (c *conn) fail(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.abort(cause)
}

// free ends the connection at once, and waits for pion's goroutines.
func (c *conn) free() {
	c.fail(net.ErrClosed)
	<-c.freed
}

func (c *conn) Close(ctx context.Context, data uint32) {
	c.mu.Lock()
	if c.ended == nil && !c.closing {
		c.closing, c.withheld = true, 0
		c.emptyInbox()
		c.codec.packClose(&c.batch, data)
		c.flush()
	}
	for c.ended == nil && c.progress.awaited > 0 && ctx.Err() == nil {
		c.mu.Unlock()
		select {
		case <-c.ready:
		case <-c.life.Done():
		case <-ctx.Done():
		}
		c.mu.Lock()
	}
	acking := c.ended != nil && c.ended.Cause == nil
	c.mu.Unlock()
	if acking { // the ack of the other end's close has yet to leave
		select {
		case <-c.life.Done():
		case <-ctx.Done():
		}
	}
	c.free()
	if c.release != nil {
		c.release()
	}
}
