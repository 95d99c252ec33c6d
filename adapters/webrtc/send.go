package webrtc

import (
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

const (
	// reliableWindow is how much of the reliable lane pion holds at once. The rest waits in the queue.
	reliableWindow = 64 << 10
	// unreliableWindow is the gate: with this much unacknowledged, unreliable messages are refused.
	unreliableWindow = 128 << 10
	// controlSlack lets acks and echoes pass a full window.
	controlSlack = 24 << 10
	// sendLimit is how much reliable data may wait before Send returns ErrFull.
	sendLimit = 8 << 20
	// mostAwaited keeps the 16-bit counters of the framing unambiguous.
	mostAwaited = 1 << 14
	// watchInterval is how often SCTP's buffers are looked at while something
	// waits on them. pion reports one threshold per lane, and no other change.
	watchInterval = 5 * time.Millisecond
	// leastGateWait is the QueueTime of a shut gate on a short path.
	leastGateWait = 20 * time.Millisecond
)

// sender is the sending half of a conn.
type sender struct {
	allowance    allowance
	resendCap    resendCap
	batch        batch
	queue        []packet // flushed, and waiting for the reliable window
	queueBytes   int
	queuePayload int
	withheld     int  // payload at the queue's end that waits for Release
	released     bool // since the last Flush
	written      [lanes]uint64
	progress     progress
	refused      [lanes]bool
	watching     bool
	broken       *time.Timer // ends the connection after a failed write

	room      int    // in the batch's last datagram, by Overhead's model
	predicted uint64 // wire bytes of the accepted messages, by Overhead's model
	upkeep    uint64
}

func (c *conn) Send(m world.Message) error {
	if int(m.Channel) >= c.hello.Channels || len(m.Data) > largestMessage {
		return adapters.ErrUnsendable
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.take(m.Delivery, len(m.Data), m.Delivery == world.Reliable); err != nil {
		return err
	}
	c.codec.pack(&c.batch, m)
	c.predict(len(m.Data))
	return nil
}

// take counts a message that is about to be packed, or says why it cannot be.
func (c *conn) take(delivery world.Delivery, size int, travelsReliably bool) error {
	if c.ended != nil {
		return c.ended
	}
	// A large unreliable message may travel on either lane, so it needs room on both.
	needs := [lanes]bool{
		reliableLane:   travelsReliably || size > c.overhead.Payload,
		unreliableLane: delivery != world.Reliable,
	}
	for l := range lanes {
		if needs[l] && c.full(l) {
			c.refused[l] = true
			c.watch()
			return adapters.ErrFull
		}
	}
	if needs[reliableLane] {
		c.progress.awaited++
	}
	if delivery == world.Reliable {
		c.allowance.charge(time.Now(), size)
	}
	return nil
}

// full ignores the size of the next message, so that a large one cannot be refused for ever.
func (c *conn) full(l lane) bool {
	if l == reliableLane {
		return c.queueBytes+c.batch.bytes[l]-c.withheld >= sendLimit || c.progress.awaited >= mostAwaited || c.allowance.spent(time.Now())
	}
	return c.buffered(l)+c.batch.bytes[l] >= unreliableWindow || c.socketWait() > hopelessWait
}

// buffered is what pion has yet to send or to see acknowledged.
func (c *conn) buffered(l lane) (bytes int) {
	if c.pipe != nil {
		return c.pipe.bytes[l]
	}
	for i, channel := range c.channels {
		if laneOf(c.layout[i]) == l {
			bytes += int(channel.BufferedAmount())
		}
	}
	return bytes
}

func (c *conn) predict(size int) {
	wire, room := c.overhead.Append(size, c.room)
	c.predicted, c.room = c.predicted+uint64(wire), room
	c.prober.unprobed += wire
}

func (c *conn) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended != nil || c.batch.empty() && !c.released {
		return
	}
	if c.buffered(unreliableLane) < unreliableWindow {
		if id, due := c.prober.next(time.Now()); due {
			c.codec.packProbe(&c.batch, id)
		}
	}
	c.flush()
}

// flush sends the reliable lane first, because sequenced messages wait for it at the other end.
func (c *conn) flush() {
	for _, p := range c.batch.packets[reliableLane] {
		c.queue = append(c.queue, p)
		c.queueBytes += len(p.bytes)
		c.queuePayload += p.payload
	}
	c.drainQueue()
	for _, p := range c.batch.packets[unreliableLane] {
		c.write(p.via, p.bytes)
	}
	c.batch.reset()
	c.room, c.released = 0, false
	c.advance()
}

// write gives a failure a moment, in which the reliable lane's reader can hand over the last messages.
func (c *conn) write(to lane, packet []byte) {
	if c.pipe != nil {
		c.pipe.add(to, packet)
		return
	}
	packet = c.codec.pad(packet)
	switch err := c.channels[to].Send(packet); {
	case err == nil:
		c.written[laneOf(c.layout[to])] += uint64(len(packet))
	case c.broken == nil:
		c.broken = time.AfterFunc(linger, func() { c.fail(err) })
	}
}

func (c *conn) mayDrain() bool {
	return len(c.queue) > 0 && c.queuePayload-c.queue[0].payload >= c.withheld
}

func (c *conn) drainQueue() {
	for c.mayDrain() && c.broken == nil && c.buffered(reliableLane) < reliableWindow {
		next := c.queue[0]
		c.queue[0] = packet{}
		c.queue = c.queue[1:]
		c.queueBytes -= len(next.bytes)
		c.queuePayload -= next.payload
		c.write(next.via, next.bytes)
	}
}

// advance does whatever the state of SCTP's buffers allows, and tells the owner what has changed.
func (c *conn) advance() {
	if !c.open || c.ended != nil {
		return
	}
	canAck := c.buffered(reliableLane) < reliableWindow+controlSlack
	if canAck {
		if ack := c.codec.takeAck(); ack != nil {
			c.write(reliableLane, ack)
		}
	}
	c.drainQueue()

	c.resendCap.follow(max(c.prober.roundTrip, c.prober.probes.Latest))

	var finished [lanes]uint64
	for l := range lanes {
		finished[l] = c.written[l] - min(c.written[l], uint64(c.buffered(l)))
	}
	before := c.progress
	c.progress = c.codec.progress(finished, time.Now())
	if c.progress.delivered > before.delivered || c.closing && c.progress.awaited == 0 {
		c.signal()
	}
	for l := range lanes {
		if c.refused[l] && !c.full(l) {
			c.refused[l] = false
			c.signal()
		}
	}
	if !canAck || c.mayDrain() || c.progress.watching || c.refused != [lanes]bool{} {
		c.watch()
	}
}

func (c *conn) watch() {
	if c.watching {
		return
	}
	c.watching = true
	time.AfterFunc(watchInterval, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.watching = false
		c.advance()
	})
}

// measureUpkeep compares the socket's count with the prediction for what has been handed to pion.
func (c *conn) measureUpkeep() {
	wire := c.share.wire.Load()
	expected := c.predicted - min(c.predicted, uint64(c.queuePayload+c.batch.payload-c.withheld))
	c.upkeep = max(c.upkeep, wire-min(wire, expected))
}

func (c *conn) holding() adapters.Holding {
	sending := c.queueBytes + len(c.queue)*bookkeeping
	for l := range lanes {
		sending += c.batch.bytes[l] + c.buffered(l)
	}
	return adapters.Holding{Sending: sending, Receiving: c.codec.incomplete()}
}

func (c *conn) Stats() adapters.Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.measureUpkeep()
	stats := adapters.Stats{
		RoundTrip: c.prober.roundTrip,
		Backlog:   c.queuePayload + c.batch.payload - c.withheld,
		Delivered: c.progress.delivered,
		Upkeep:    c.upkeep,
		Holding:   c.holding(),
	}
	if c.full(unreliableLane) { // the gate opens with the next acknowledgement at the earliest
		stats.QueueTime = max(stats.RoundTrip, leastGateWait)
	}
	if c.pipe != nil {
		stats.Backlog += c.pipe.bytes[reliableLane] + c.pipe.bytes[unreliableLane]
		stats.QueueTime = max(stats.QueueTime, c.socketWait())
	}
	if c.options.Probe {
		stats.Probes = c.prober.probes
	}
	return stats
}
