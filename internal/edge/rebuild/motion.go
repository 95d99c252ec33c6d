package rebuild

import (
	"slices"

	"snaprelay/adapters"
	"snaprelay/frame"
	"snaprelay/internal/edge/motion"
	"snaprelay/world"
)

// mostRebuilt is how much one Receive makes before it leaves the rest for the next, since a small packet can stand for megabytes.
const mostRebuilt = 4 << 20

// motionPatience is just under the wait of the bundles' own acknowledgements, so that one datagram does for both.
const motionPatience = motion.ClockRate * 19 / 100

var alwaysReady = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// motionConn puts the game's messages in the place of each packet of motion.
type motionConn struct {
	adapters.Conn
	decoder *motion.Decoder
	acks    acks
	inbox   []world.Message
	ack     []byte
	ended   error // which follows the inbox
}

// Unwrap lets adapters.As find the envelope.
func (c *motionConn) Unwrap() adapters.Conn { return c.Conn }

// Bundles implements adapters.Bundler.
func (*motionConn) Bundles() bool { return true }

// Ready implements adapters.Conn.
func (c *motionConn) Ready() <-chan struct{} {
	if len(c.inbox) > 0 || c.ended != nil {
		return alwaysReady
	}
	return c.Conn.Ready()
}

// Receive implements adapters.Conn.
func (c *motionConn) Receive(into []world.Message) ([]world.Message, error) {
	if len(c.inbox) == 0 && c.ended == nil {
		c.inbox, c.ended = c.Conn.Receive(c.inbox)
	}
	done := 0
	for rebuilt := 0; done < len(c.inbox) && rebuilt < mostRebuilt; done++ {
		had, m := len(into), c.inbox[done]
		var arrival motion.Arrival
		var err error
		if into, arrival, err = c.decoder.Decode(into, m); err != nil {
			c.inbox, c.ended = nil, &adapters.Ended{Cause: err}
			return into, c.ended
		}
		if arrival.Numbered {
			c.acks.note(arrival.Time, len(m.Data), false, !arrival.Urgent)
		}
		for _, made := range into[had:] {
			rebuilt += len(made.Data)
		}
	}
	// A packet that is coded against an older one is so much larger that a datagram is cheap beside that.
	if c.acks.frames > 0 && (c.acks.urgent || c.acks.bytes >= worthAnAck) {
		c.acknowledge()
		c.Conn.Flush()
	}
	if c.inbox = slices.Delete(c.inbox, 0, done); len(c.inbox) > 0 {
		return into, nil
	}
	return into, c.ended
}

// Flush takes along the acknowledgement that is waiting.
func (c *motionConn) Flush() {
	if c.acks.frames > 0 {
		c.acknowledge()
	}
	c.Conn.Flush()
}

func (c *motionConn) acknowledge() {
	c.ack = c.decoder.AppendAck(c.ack[:0])
	// One that is refused is as good as lost, and the next covers it.
	_ = c.Send(world.Message{Data: c.ack, Channel: frame.Channel, Delivery: world.Unsequenced})
	c.acks.sent()
}

// Stats counts what came too late as discarded.
func (c *motionConn) Stats() adapters.Stats {
	stats := c.Conn.Stats()
	stats.Discarded += c.decoder.Late()
	return stats
}
