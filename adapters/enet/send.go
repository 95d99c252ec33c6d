package enet

import (
	"errors"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/lab/libenet"
	"snaprelay/world"
)

var errNoMemory = errors.New("libenet ran out of memory")

// batch keeps messages from libenet until Flush, or the next acknowledgement would take half of them along.
type batch struct {
	packets []staged
	bytes   int
	wire    int // what Overhead predicts for them
	room    int // in the last datagram, for messages with their headers
}

type staged struct {
	packet  libenet.Packet
	channel uint8
}

func (b *batch) add(s staged, size int, o world.Overhead) {
	b.packets = append(b.packets, s)
	b.bytes += size
	wire, room := o.Append(size, b.room)
	b.wire, b.room = b.wire+wire, room
}

func flagsOf(m world.Message) libenet.Flags {
	if m.Delivery == world.Reliable {
		return libenet.Reliable
	}
	var flags libenet.Flags
	if m.Delivery == world.Unsequenced {
		flags |= libenet.Unsequenced
	}
	if m.StaysUnreliable {
		flags |= libenet.UnreliableFragment
	}
	return flags
}

func (c *conn) Send(m world.Message) error {
	if int(m.Channel) >= c.hello.Channels || len(m.Data) > libenet.MaxPacketSize {
		return adapters.ErrUnsendable
	}
	if err := c.admit(); err != nil {
		return err
	}
	packet, ok := libenet.NewPacket(m.Data, flagsOf(m))
	if !ok {
		return adapters.ErrUnsendable
	}
	c.batch.add(staged{packet, m.Channel}, len(m.Data), c.overhead)
	return nil
}

// admit ignores the size of the next message, so that a large one cannot be refused for ever.
func (c *conn) admit() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended != nil {
		return c.ended
	}
	if c.held+c.batch.bytes+len(c.batch.packets)*bookkeeping >= sendLimit {
		c.refused = true
		return adapters.ErrFull
	}
	return nil
}

func (c *conn) Flush() {
	unsent := c.batch.packets
	if len(unsent) == 0 {
		return
	}
	c.whileOpen(func() {
		for len(unsent) > 0 {
			next := unsent[0]
			unsent = unsent[1:]
			if !c.slot.peer.Send(next.channel, next.packet) {
				c.endpoint.drop(c.slot, 0, errNoMemory)
				return
			}
		}
		c.predicted += uint64(c.batch.wire)
		c.prober.unprobed += c.batch.wire
		c.prober.wanted = c.endpoint.options.Probe && !c.closing
		c.endpoint.flush(c.slot)
	})
	for _, s := range unsent {
		s.packet.Destroy()
	}
	clear(c.batch.packets)
	c.batch = batch{packets: c.batch.packets[:0]}
}

// Stats leaves QueueTime at zero: ENet sends unreliable messages at once, past any reliable backlog.
func (c *conn) Stats() adapters.Stats {
	c.mu.Lock()
	stats := c.stats
	stats.Discarded += c.dropped
	c.mu.Unlock()
	stats.Backlog += c.batch.bytes
	return stats
}

// holdThrottle runs before every flush, because the other end can change the setting at any time.
func (c *conn) holdThrottle() {
	if !c.endpoint.options.HoldThrottle {
		return
	}
	peer := c.slot.peer
	peer.OpenThrottle()
	if peer.ThrottleCanFall() && time.Since(c.throttleSetAt) > time.Second {
		peer.StopThrottleFalling()
		c.throttleSetAt = time.Now()
	}
}

// publish copies libenet's counts to where the owner reads them.
func (c *conn) publish() {
	t := c.slot.peer.Traffic()
	wire := t.Bytes + t.Datagrams*udpAndIPHeaders
	expected := c.predicted - uint64(t.UnsentBytes)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.held = t.HeldBytes + t.HeldPackets*bookkeeping
	retry := c.refused && c.held < sendLimit
	if retry {
		c.refused = false
	}
	if retry || t.Delivered > c.stats.Delivered || c.closing {
		c.signal()
	}
	c.stats = adapters.Stats{
		RoundTrip: t.RoundTrip,
		Backlog:   t.UnsentBytes,
		Delivered: t.Delivered,
		Upkeep:    max(c.stats.Upkeep, wire-min(wire, expected)),
		Throttle:  t.Throttle,
		Discarded: t.Discarded,
		Probes:    c.prober.counts,
	}
}
