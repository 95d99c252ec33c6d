package enet

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/lab/libenet"
	"snaprelay/world"
)

const (
	udpAndIPHeaders = 28
	// goodbyeWait, plus a few round trips, is how long Close waits to hear that its goodbye arrived. The
	// other end forgets the connection as it answers, so an answer that is lost is never repeated.
	goodbyeWait = time.Second
)

// conn is one connected peer. What its owner reads has a lock of its own, so
// that only Flush and Close contend with the other peers of the socket.
type conn struct {
	endpoint   *endpoint
	slot       *slot // ours only while slot.conn is this conn
	ownsSocket bool
	hello      adapters.Hello
	remote     netip.AddrPort
	overhead   world.Overhead
	ready      chan struct{}
	gone       chan struct{} // closed when the connection ends

	batch batch // the owner's alone

	// Under the endpoint's lock.
	predicted     uint64 // wire bytes that Overhead gives for everything flushed
	throttleSetAt time.Time
	sinceRecount  int
	prober        prober
	closing       bool

	mu       sync.Mutex // taken after the endpoint's
	inbox    []world.Message
	buffered int    // the inbox's share of the receive limit
	dropped  uint64 // unreliable messages that found no room in it
	held     int    // libenet's share of the send limit
	refused  bool
	stats    adapters.Stats
	ended    *adapters.Ended
}

// Overhead returns what ENet adds to messages on a connection with this MTU.
func Overhead(mtu int, checksummed bool) world.Overhead {
	checksum := 0
	if checksummed {
		checksum = libenet.ChecksumSize
	}
	return world.Overhead{
		Datagram: udpAndIPHeaders + libenet.HeaderSize + checksum,
		Message:  libenet.UnreliableSize,
		Piece:    libenet.FragmentSize,
		Payload:  mtu - libenet.TimedHeaderSize - libenet.FragmentSize - checksum,
	}
}

// newConn takes over a slot at its connect event.
func newConn(e *endpoint, s *slot, data uint32) *conn {
	if e.options.MTU != 0 {
		s.peer.LimitMTU(e.options.MTU) // libenet 1.3.17 adopts the caller's MTU, whatever its own
	}
	s.conn = &conn{
		endpoint: e,
		slot:     s,
		hello:    adapters.Hello{Data: data, Channels: s.peer.Channels()},
		remote:   s.peer.Address(),
		overhead: Overhead(s.peer.MTU(), e.options.Checksum),
		ready:    make(chan struct{}, 1),
		gone:     make(chan struct{}),
	}
	e.conns++
	return s.conn
}

func (c *conn) Hello() adapters.Hello    { return c.hello }
func (c *conn) Remote() netip.AddrPort   { return c.remote }
func (c *conn) Overhead() world.Overhead { return c.overhead }
func (c *conn) Ready() <-chan struct{}   { return c.ready }

func (c *conn) signal() {
	select {
	case c.ready <- struct{}{}:
	default:
	}
}

func (c *conn) end(data uint32, cause error) {
	c.mu.Lock()
	c.ended = &adapters.Ended{Data: data, Cause: cause}
	c.mu.Unlock()
	close(c.gone)
	c.signal()
}

// whileOpen runs do under the endpoint's lock, unless the connection has ended.
func (c *conn) whileOpen(do func()) {
	c.endpoint.mu.Lock()
	defer c.endpoint.mu.Unlock()
	if c.slot.conn == c {
		do()
	}
}

// Close does not use enet_peer_disconnect_later, which stops acknowledging
// fragments: two ends that both had some to deliver would wait for each other.
func (c *conn) Close(ctx context.Context, data uint32) {
	c.whileOpen(func() { c.closing = true })
	c.Flush()
	if c.awaitDelivery(ctx) {
		c.whileOpen(func() {
			c.slot.peer.Disconnect(data)
			c.endpoint.flush(c.slot)
		})
		select {
		case <-c.gone:
		case <-ctx.Done():
		case <-time.After(goodbyeWait + 8*c.Stats().RoundTrip):
		}
	}
	c.whileOpen(func() { c.endpoint.drop(c.slot, data, net.ErrClosed) })
	if c.ownsSocket {
		_ = c.endpoint.close() // nothing is left to lose
	}
	c.mu.Lock()
	c.inbox = nil
	c.mu.Unlock()
}

// awaitDelivery reports whether everything sent was acknowledged before ctx or the connection ended.
func (c *conn) awaitDelivery(ctx context.Context) bool {
	for {
		c.mu.Lock()
		delivered := c.held == 0
		c.mu.Unlock()
		if delivered {
			return true
		}
		select {
		case <-c.ready:
		case <-c.gone:
			return false
		case <-ctx.Done():
			return false
		}
	}
}
