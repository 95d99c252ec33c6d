package gns

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/gns/internal/native"
	"snaprelay/world"
)

// The library's sizes, in bytes.
const (
	largestMessage = 512 << 10
	packetPayload  = 1200
	packetHeader   = 33 // with the encryption tag and the usual acknowledgements
	segmentHeader  = 3  // 2 if it is unreliable, and 3 or 4 if not
)

const (
	drainCheck = 2 * time.Millisecond
	// distanceStep is the change in the round trip that is worth a signal.
	distanceStep = 5 * time.Millisecond
)

// conn is shared between its owner and the engine's goroutine.
type conn struct {
	engine   *engine
	listener *listener // nil: it was dialed
	settings settings
	remote   netip.AddrPort
	framing  *framing // nil with a stock peer
	began    time.Time
	ready    chan struct{}
	leave    func() // a dialed connection's use of the engine

	mu       sync.Mutex
	handle   uint32
	ended    *adapters.Ended // once it is set, the library knows nothing of the handle
	hello    adapters.Hello
	open     bool
	distance time.Duration // as last signalled
	status   native.Status
	lanes    [lanes]native.LaneStatus
	sending
	receiving
}

func newConn(g *engine, handle uint32, remote netip.AddrPort, s settings, hello adapters.Hello) *conn {
	return &conn{engine: g, handle: handle, remote: remote, settings: s, hello: hello, began: time.Now(), ready: make(chan struct{}, 1), leave: func() {}}
}

func (c *conn) Remote() netip.AddrPort { return c.remote }
func (c *conn) Ready() <-chan struct{} { return c.ready }

func (c *conn) Hello() adapters.Hello {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.hello
}

func (c *conn) Overhead() world.Overhead {
	o := world.Overhead{Datagram: 28 + packetHeader, Message: segmentHeader, Piece: 2 * segmentHeader, Payload: packetPayload}
	if c.remote.Addr().Is6() {
		o.Datagram += 20
	}
	if c.framing != nil {
		o.Message++
		o.Payload -= longestHeader
	}
	return o
}

func (c *conn) signal() {
	select {
	case c.ready <- struct{}{}:
	default:
	}
}

// begin readies a connection whose handshake is complete.
func (c *conn) begin() {
	g := c.engine
	g.ConfigureLanes(g.sockets, c.handle, lanes, 0, 0)
	g.SetGroup(g.sockets, c.handle, g.group)
	c.open = true
	c.signal()
}

// readStatus reports whether the connection still works.
func (c *conn) readStatus() bool {
	g := c.engine
	return c.open && c.ended == nil && g.Status(g.sockets, c.handle, &c.status, lanes, &c.lanes[0]) == native.OK && c.status.State == native.Connected
}

// roundTrip takes the middle of the library's whole millisecond, so that a short link's is not unknown.
func (c *conn) roundTrip() time.Duration {
	if c.status.State != native.Connected || c.status.PingMillis < 0 {
		return 0
	}
	return time.Duration(c.status.PingMillis)*time.Millisecond + time.Millisecond/2
}

func (c *conn) review(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hello.Channels == 0 && now.Sub(c.began) > longestGreeting {
		if c.listener != nil && c.ended == nil {
			c.listener.Refused(adapters.RefusedHandshake, c.remote)
		}
		c.end(&adapters.Ended{}, 0, "no greeting came")
	}
	if c.readStatus() && (c.roundTrip()-c.distance).Abs() > distanceStep {
		c.distance = c.roundTrip()
		c.signal()
	}
}

// end keeps the first reason, and tells the other end the data and the text.
func (c *conn) end(why *adapters.Ended, data uint32, text string) {
	if c.ended != nil {
		return
	}
	c.ended = why
	reason, text := reasonOf(data, text)
	c.engine.Close(c.engine.sockets, c.handle, reason, text, false)
	c.engine.forget(c.handle)
	if c.retry != nil {
		c.retry.Stop()
	}
	c.signal()
}

func (c *conn) abort(why *adapters.Ended, data uint32, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end(why, data, text)
}

// Close waits by itself, because the library's lingering hides the connection and ends with the library.
func (c *conn) Close(ctx context.Context, data uint32) {
	c.Slow(false)
	c.Flush()
	check := time.NewTicker(drainCheck)
	defer check.Stop()
	for ctx.Err() == nil && !c.drained() {
		select {
		case <-check.C:
		case <-ctx.Done():
		}
	}
	c.abort(&adapters.Ended{Cause: net.ErrClosed}, data, adapters.FarewellOf(ctx))
	c.leave()
}

// drained discards what has arrived, so that two ends that close at once do not wait for each other.
func (c *conn) drained() bool {
	_, _ = c.Receive(nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.readStatus() || c.status.PendingUnreliable+c.status.PendingReliable+c.status.Unacked == 0
}

// The rest makes a conn an adapters.Negotiator. Only an accepted one is ever held: a host's game hears of the request itself.

func (c *conn) Terms() adapters.Terms { return adapters.Terms{} }

func (c *conn) Declare(t adapters.Terms) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open || c.ended != nil {
		return
	}
	if t.Channels > 0 {
		c.hello.Channels = min(c.hello.Channels, t.Channels)
	}
	// If it fails, the other end has left, and the engine is about to hear of it.
	if c.engine.Accept(c.engine.sockets, c.handle) == native.OK {
		c.begin()
	}
}

func (c *conn) Open() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.open
}

func (c *conn) Distance() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.roundTrip()
}

// AddDistance does nothing: the library measures the ping by itself.
func (c *conn) AddDistance(time.Duration) {}
