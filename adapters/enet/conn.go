package enet

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/adapters/enet/internal/secure"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/adapters/internal/udp"
	"snaprelay/world"
)

const (
	udpAndIPv4, udpAndIPv6 = 28, 48
	// goodbyeWait, plus a few round trips, is how long Close waits to hear that its goodbye arrived. The
	// other end forgets the connection as it answers, so an answer that is lost is never repeated.
	goodbyeWait = time.Second
	// goodbyePause follows an acknowledgement that Close had to wait for. A game on the same machine is still in the poll
	// that sent it, and if the goodbye joins that poll, Godot 3 forgets the peer before it runs the peer's last calls.
	goodbyePause = 20 * time.Millisecond
	// timerSlack is the least that a timer is put off by, and the least time between doing so.
	timerSlack = 40 * time.Millisecond
)

// socket carries datagrams. Serve may call handle from several goroutines, but from one at a time for each path.
type socket interface {
	Serve(handle func([]udp.Datagram), refused func())
	Write(to udp.Path, datagrams [][]byte)
	Addr() netip.AddrPort
	Close() error
}

// endpoint is what the connections of one socket share. None of it is locked on the way of a message.
type endpoint struct {
	options  Options
	socket   socket
	reader   sync.WaitGroup
	warnings warnings
	virtual  *time.Duration // the time of a Rehearsal, which also stands in for the timers
}

func (e *endpoint) now() time.Duration {
	if e.virtual != nil {
		return *e.virtual
	}
	return clock()
}

func (e *endpoint) closeSocket() error {
	err := e.socket.Close()
	e.reader.Wait()
	return err
}

var (
	epoch    = time.Now()
	outboxes = sync.Pool{New: func() any { return new(protocol.Outbox) }}
)

func clock() time.Duration { return time.Since(epoch) }

// conn is one connection, from the first datagram of its handshake.
type conn struct {
	*endpoint
	path       udp.Path
	ownsSocket bool
	// moved hears of each new state, under the lock.
	moved func(protocol.State)
	ready chan struct{}
	gone  chan struct{} // closed when the connection ends

	mu     sync.Mutex
	peer   *protocol.Peer
	state  protocol.State // as moved has heard it
	timer  *time.Timer
	wakeAt time.Duration

	postponedAt time.Duration

	inbox    []world.Message
	buffered int    // the inbox's share of the receive limit
	dropped  uint64 // unreliable messages that found no room in it
	prompt   func() bool
	braking  braking
	borrower func() bool
	upkeep   uint64
	told     news
	refused  bool
	closing  bool
	ended    *adapters.Ended
}

func newConn(e *endpoint, path udp.Path, peer *protocol.Peer, moved func(protocol.State)) *conn {
	c := &conn{
		endpoint: e, path: path, moved: moved, ready: make(chan struct{}, 1), gone: make(chan struct{}),
		peer: peer, state: peer.State(), wakeAt: protocol.Never,
	}
	c.told = c.news()
	return c
}

// Overhead returns what ENet adds to messages on an IPv4 connection with this MTU.
func Overhead(mtu int, checksummed bool) world.Overhead {
	format := wire.Format{Checksum: checksummed}
	return overhead(udpAndIPv4, format, mtu-format.HeaderSize(wire.Header{Timed: true})-wire.SendFragment.Size())
}

func overhead(headers int, format wire.Format, payload int) world.Overhead {
	return world.Overhead{
		Datagram: headers + format.HeaderSize(wire.Header{}), Message: wire.SendUnreliable.Size(), Piece: wire.SendFragment.Size(), Payload: payload,
	}
}

func (c *conn) headers() int {
	size := udpAndIPv4
	if c.path.Remote.Addr().Is6() {
		size = udpAndIPv6
	}
	if c.options.secured() {
		size += secure.Overhead
	}
	return size
}

func (c *conn) Overhead() world.Overhead {
	c.mu.Lock()
	defer c.mu.Unlock()
	return overhead(c.headers(), c.peer.Format(), c.peer.Payload())
}

func (c *conn) Hello() (hello adapters.Hello) {
	c.mu.Lock()
	defer c.mu.Unlock()
	hello.Data, hello.Channels = c.peer.Hello()
	return hello
}

func (c *conn) Remote() netip.AddrPort { return c.path.Remote }
func (c *conn) Ready() <-chan struct{} { return c.ready }

func (c *conn) signal() {
	select {
	case c.ready <- struct{}{}:
	default:
	}
}

// change applies something to the peer, and sends what comes of it.
func (c *conn) change(apply func(now time.Duration)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	apply(now)
	c.emit(now)
}

// emit sends what the peer has to send, and follows its state and its timer.
func (c *conn) emit(now time.Duration) {
	out := outboxes.Get().(*protocol.Outbox)
	if c.peer.Emit(now, out); len(out.Datagrams) > 0 {
		c.socket.Write(c.path, out.Datagrams)
		out.Reset()
	}
	outboxes.Put(out)
	if state := c.peer.State(); state != c.state {
		c.state = state
		if c.moved(state); state == protocol.Closed {
			c.end()
		}
	}
	if c.hasNews() {
		c.signal()
	}
	c.schedule(now)
}

// schedule moves the timer earlier at once, and later only now and then: waking for nothing costs less than
// setting it for every datagram. Later takes a new timer, since Go would still wake at the old one's time.
func (c *conn) schedule(now time.Duration) {
	due := c.peer.Due()
	postpones := due-timerSlack > c.wakeAt && now-timerSlack > c.postponedAt && c.state == protocol.Open
	if due >= c.wakeAt && !postpones || c.virtual != nil {
		return
	}
	if postpones {
		c.timer.Stop()
		c.timer, c.postponedAt = nil, now
	}
	if c.wakeAt = due; c.timer == nil {
		c.timer = time.AfterFunc(due-now, func() { c.change(func(time.Duration) { c.wakeAt = protocol.Never }) })
	} else {
		c.timer.Reset(due - now)
	}
}

func (c *conn) end() {
	data, cause := c.peer.Ending()
	c.ended = &adapters.Ended{Data: data, Cause: c.explain(cause)}
	if c.timer != nil {
		c.timer.Stop()
	}
	close(c.gone)
}

// abort ends the connection at once, with one unreliable goodbye.
func (c *conn) abort(data uint32, cause error) {
	c.change(func(time.Duration) { c.peer.Abort(data, cause) })
}

// Close goes on acknowledging while it delivers, or two ends that both had fragments to deliver would wait for each other.
func (c *conn) Close(ctx context.Context, data uint32) {
	c.change(func(time.Duration) {
		c.closing = true
		c.setBrake(braking{})
		c.peer.Release(wire.MaxMessage)
		c.peer.Flush()
	})
	if c.awaitDelivery(ctx) {
		c.change(func(now time.Duration) { c.peer.Disconnect(now, data) })
		select {
		case <-c.gone:
		case <-ctx.Done():
		case <-time.After(goodbyeWait + 8*c.Stats().RoundTrip):
		}
	}
	if c.abort(data, net.ErrClosed); c.ownsSocket {
		_ = c.closeSocket() // nothing is left to lose
	}
	c.mu.Lock()
	c.inbox = nil
	c.mu.Unlock()
}

// awaitDelivery reports whether the connection is open with everything acknowledged, before ctx ends.
func (c *conn) awaitDelivery(ctx context.Context) bool {
	for waited := false; ; waited = true {
		c.mu.Lock()
		open, drained := c.state == protocol.Open, c.peer.Drained()
		c.mu.Unlock()
		if drained && open && waited {
			select {
			case <-time.After(goodbyePause):
			case <-ctx.Done():
			}
		}
		if drained {
			return open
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
