package bundle

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// mostUnread is how much is decoded ahead of the owner. The rest waits in the carrier, within its bounds.
const mostUnread = 1 << 20

// Conn is a Session on a carrier. The carrier's Unsequenced messages are bundles, and its others pass in both directions.
//
// It has a goroutine of its own, so that acknowledgements and resends do not wait for the owner.
type Conn struct {
	hello   adapters.Hello
	remote  netip.AddrPort
	clock   func() time.Duration
	ready   chan struct{}
	timer   *time.Timer
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	carrier adapters.Conn
	send    func(datagram []byte)
	session *Session
	wakeAt  time.Duration
	raw     []world.Message // from the carrier, and not yet decoded
	inbox   []world.Message
	unread  int
	closing bool
	dropped uint64 // datagrams that the carrier refused
	gone    error  // the carrier's end, which follows raw
	ended   error
}

// Over starts bundles on a carrier, from which some messages have been received already. It fills in the config's Carrier and Queued.
func Over(carrier adapters.Conn, received []world.Message, config Config) *Conn {
	c := Stepped(carrier, received, config, time.Now)
	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	arrivals := carrier.Ready()
	c.running.Go(func() { c.run(ctx, arrivals) })
	return c
}

// Stepped is Over on the owner's clock. Step does the goroutine's work, and there is nothing to Close.
func Stepped(carrier adapters.Conn, received []world.Message, config Config, now func() time.Time) *Conn {
	began := now()
	c := &Conn{
		hello: carrier.Hello(), remote: carrier.Remote(), ready: make(chan struct{}, 1), timer: time.NewTimer(0),
		clock:   func() time.Duration { return now().Sub(began) },
		carrier: carrier, raw: received,
	}
	send := func(datagram []byte) error {
		return carrier.Send(world.Message{Data: datagram, Delivery: world.Unsequenced})
	}
	if bare, ok := carrier.(adapters.Bare); ok {
		send, config.Carrier = bare.SendBare, bare.BareOverhead()
	} else {
		config.Carrier = carrier.Overhead()
	}
	if q, ok := carrier.(interface{ Queued() int }); ok {
		config.Queued = q.Queued
	}
	c.send = func(datagram []byte) {
		// One that is refused is as good as lost. Each is flushed alone, so that it fits one datagram of any carrier.
		c.dropped += count(send(datagram) != nil)
		carrier.Flush()
	}
	c.session = NewSession(0, config)
	return c
}

// Step decodes what has arrived, and sends what is due.
func (c *Conn) Step() { c.serve(true) }

// Idle returns how long the next Step can wait if nothing arrives.
func (c *Conn) Idle() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.raw) > 0 {
		return 0
	}
	return c.wakeAt - c.clock()
}

func (c *Conn) run(ctx context.Context, arrivals <-chan struct{}) {
	for open := true; open; {
		select {
		case <-arrivals:
			open = c.serve(false)
			c.signal() // the carrier may have other news than messages
		case <-c.timer.C:
			open = c.serve(true)
		case <-ctx.Done():
			return
		}
	}
}

func (c *Conn) signal() {
	select {
	case c.ready <- struct{}{}:
	default:
	}
}

// serve decodes what has arrived, and sends what is due. A fault in that ends this connection alone.
func (c *Conn) serve(timed bool) (open bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func() {
		if fault := recover(); fault != nil {
			c.end(&adapters.Ended{Cause: fmt.Errorf("a fault in the coder: %v", fault)})
		}
	}()
	if timed {
		c.wakeAt = Never
	}
	if c.ended == nil {
		c.decode()
		c.emit()
	}
	return c.ended == nil
}

func (c *Conn) decode() {
	for read := false; c.unread < mostUnread && c.ended == nil; {
		if len(c.raw) == 0 && c.gone != nil {
			c.end(c.gone)
		} else if len(c.raw) == 0 && read {
			return
		} else if len(c.raw) == 0 {
			c.raw, c.gone = c.carrier.Receive(c.raw)
			read = true
		}
		done := 0
		for ; done < len(c.raw) && c.unread < mostUnread && c.ended == nil; done++ {
			c.take(c.raw[done])
		}
		c.raw = slices.Delete(c.raw, 0, done)
	}
}

func (c *Conn) take(m world.Message) {
	had := len(c.inbox)
	var err error
	if m.Delivery != world.Unsequenced {
		c.inbox = append(c.inbox, m)
	} else if c.inbox, err = c.session.Receive(c.clock(), m.Data, c.inbox); err != nil {
		c.end(&adapters.Ended{Cause: err})
	}
	if c.closing {
		c.inbox = c.inbox[:0]
	} else if len(c.inbox) > had {
		for _, m := range c.inbox[had:] {
			c.unread += len(m.Data) + bookkeeping
		}
		c.signal()
	}
}

func (c *Conn) end(err error) {
	c.ended = err
	c.signal()
}

// emit only ever moves the timer earlier: waking for nothing now and then costs less than resetting it for every datagram.
func (c *Conn) emit() {
	if c.ended != nil {
		return
	}
	now := c.clock()
	c.session.Emit(now, c.send)
	if due := c.session.Due(); due < c.wakeAt {
		c.wakeAt = due
		c.timer.Reset(due - now)
	}
}

// Hello implements adapters.Conn.
func (c *Conn) Hello() adapters.Hello { return c.hello }

// Remote implements adapters.Conn.
func (c *Conn) Remote() netip.AddrPort { return c.remote }

// Overhead implements adapters.Conn.
func (c *Conn) Overhead() world.Overhead { return c.session.Overhead() }

// Ready implements adapters.Conn.
func (c *Conn) Ready() <-chan struct{} { return c.ready }

// Receive implements adapters.Conn.
func (c *Conn) Receive(into []world.Message) ([]world.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unread >= mostUnread {
		c.timer.Reset(0) // to go on decoding
	}
	into = append(into, c.inbox...)
	clear(c.inbox)
	c.inbox, c.unread = c.inbox[:0], 0
	return into, c.ended
}

// Send implements adapters.Conn. An unreliable message may not be larger than Overhead's Payload.
func (c *Conn) Send(m world.Message) error { return c.queue(m, (*Session).Send) }

// Begin implements adapters.Streamer.
func (c *Conn) Begin(m world.Message) error { return c.queue(m, (*Session).Begin) }

func (c *Conn) queue(m world.Message, how func(*Session, world.Message) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended != nil {
		return c.ended
	}
	return how(c.session, m)
}

// Release implements adapters.Streamer.
func (c *Conn) Release(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session.Release(bytes)
}

// Flush implements adapters.Conn.
func (c *Conn) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session.Flush()
	c.emit()
}

// Carry sends a reliable message past the bundles, as the carrier would. It works even after a bundle could not be read.
func (c *Conn) Carry(m world.Message) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.carrier.Flush()
	return c.carrier.Send(m)
}

// Overtakers implements adapters.Reporter.
func (c *Conn) Overtakers(into []uint64) []uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session.Overtakers(into)
}

// Stats implements adapters.Conn.
func (c *Conn) Stats() adapters.Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	stats, carrier := c.session.Stats(), c.carrier.Stats()
	stats.RoundTrip, stats.QueueTime, stats.Throttle = cmp.Or(stats.RoundTrip, carrier.RoundTrip), carrier.QueueTime, carrier.Throttle
	stats.Backlog += carrier.Backlog
	stats.Upkeep += carrier.Upkeep
	stats.Holding.Sending += carrier.Holding.Sending
	stats.Holding.Receiving += carrier.Holding.Receiving
	for _, m := range c.raw {
		stats.Holding.Receiving += adapters.Footprint(m.Data)
	}
	stats.Discarded += carrier.Discarded + c.dropped
	return stats
}

// Drain delivers the reliable messages already sent, or gives up when ctx ends. Whatever arrives from then on is dropped.
func (c *Conn) Drain(ctx context.Context) {
	c.mu.Lock()
	c.closing, c.inbox, c.unread = true, nil, 0
	c.session.Release(sendLimit << 3)
	c.session.Flush()
	c.mu.Unlock()
	for c.serve(false); ; {
		c.mu.Lock()
		done := c.ended != nil || c.session.Drained()
		c.mu.Unlock()
		if done {
			return
		}
		select {
		case <-c.ready:
		case <-ctx.Done():
			return
		}
	}
}

// Close implements adapters.Conn.
func (c *Conn) Close(ctx context.Context, data uint32) {
	c.Drain(ctx)
	c.stop()
	c.running.Wait()
	c.timer.Stop()
	c.carrier.Close(ctx, data)
}
