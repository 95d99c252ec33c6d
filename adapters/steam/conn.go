package steam

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// conn shares the inner connection between its owner and one goroutine, which
// sends while the owner is away. Every call first catches up with the clock, so
// it makes no difference which of them runs first at the same instant.
type conn struct {
	hello    adapters.Hello
	overhead world.Overhead
	nagle    time.Duration
	ready    chan struct{}
	timer    *time.Timer
	cancel   context.CancelFunc
	running  sync.WaitGroup
	forget   func(*conn)
	gauge    adapters.Gauge // inner, if it is one

	mu      sync.Mutex
	inner   adapters.Conn // nil once Close has taken it
	link    adapters.Stats
	buffer  buffer
	tokens  tokens
	outbox  []queued // paid for, and not yet accepted by inner
	ledger  adapters.Ledger
	refused int // the smallest size that met ErrFull and has not fitted since, or noRefusal
	closing bool
	ended   *adapters.Ended

	streamer adapters.Streamer // inner, if it is one
	withheld int               // bytes of the streamed message that are not released
}

const noRefusal = maxMessage + 1

func newConn(inner adapters.Conn, o Options, forget func(*conn)) *conn {
	o = o.complete()
	ctx, cancel := context.WithCancel(context.Background())
	c := &conn{
		nagle:   o.Nagle,
		ready:   make(chan struct{}, 1),
		timer:   time.NewTimer(0),
		cancel:  cancel,
		forget:  forget,
		inner:   inner,
		buffer:  buffer{limit: o.SendBuffer},
		tokens:  tokens{rate: float64(o.SendRate), balance: maxSaved, at: time.Now(), upkeep: inner.Stats().Upkeep},
		refused: noRefusal,
	}
	c.readShape()
	c.streamer, _ = inner.(adapters.Streamer)
	c.gauge, _ = adapters.As[adapters.Gauge](inner)
	innerReady := inner.Ready()
	c.running.Go(func() { c.run(ctx, innerReady) })
	return c
}

// readShape notes what the inner connection's handshake has settled so far.
func (c *conn) readShape() {
	c.hello, c.overhead = c.inner.Hello(), c.inner.Overhead()
	c.overhead.Payload = min(c.overhead.Payload, maxUnsplit)
}

// Reading implements adapters.Gauge.
func (c *conn) Reading() (adapters.Reading, bool) {
	if c.gauge == nil {
		return adapters.Reading{}, false
	}
	return c.gauge.Reading()
}

func (c *conn) Hello() adapters.Hello    { return c.hello }
func (c *conn) Remote() netip.AddrPort   { return c.inner.Remote() }
func (c *conn) Overhead() world.Overhead { return c.overhead }
func (c *conn) Ready() <-chan struct{}   { return c.ready }

func (c *conn) signal() {
	select {
	case c.ready <- struct{}{}:
	default:
	}
}

func (c *conn) run(ctx context.Context, innerReady <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-innerReady:
			c.signal()
		case <-c.timer.C:
		}
		c.mu.Lock()
		c.advance(time.Now())
		c.mu.Unlock()
	}
}

// stop ends the sending half, and waits for the goroutine.
func (c *conn) stop() {
	c.mu.Lock()
	c.end(net.ErrClosed)
	c.mu.Unlock()
	c.cancel()
	c.running.Wait()
}

// end keeps the first reason, and lets go of what cannot be sent any more.
func (c *conn) end(reason error) {
	if c.ended != nil {
		return
	}
	if !errors.As(reason, &c.ended) {
		c.ended = &adapters.Ended{Cause: reason}
	}
	c.buffer, c.outbox = buffer{}, nil
	c.timer.Stop()
	c.signal()
}

func (c *conn) Receive(into []world.Message) ([]world.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inner != nil {
		var err error
		if into, err = c.inner.Receive(into); err != nil {
			c.end(err)
			return into, err
		}
	}
	if c.ended != nil {
		return into, c.ended
	}
	return into, nil
}

// Close lingers: the buffer drains at the usual rate before the inner connection closes.
func (c *conn) Close(ctx context.Context, data uint32) {
	c.mu.Lock()
	c.closing = true
	c.release(time.Now(), c.withheld)
	c.mu.Unlock()
	c.Flush()
	for ctx.Err() == nil && !c.drained() {
		select {
		case <-c.ready:
		case <-ctx.Done():
		}
	}
	c.stop()
	c.forget(c)

	c.mu.Lock()
	inner := c.inner
	c.inner = nil
	c.mu.Unlock()
	if inner != nil {
		inner.Close(ctx, data)
	}
}

// drained discards what has arrived, because only Receive tells that the other end has left.
func (c *conn) drained() bool {
	_, err := c.Receive(nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	return err != nil || len(c.buffer.messages)+len(c.outbox) == 0
}
