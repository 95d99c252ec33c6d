package webrtc

import (
	"snaprelay/adapters"
	"snaprelay/world"
)

// SendBare implements adapters.Bare. Its sender measures the path, so probes
// become rare: each echo would cost a datagram, and SCTP's report of it another.
func (c *conn) SendBare(data []byte) error {
	if len(data) > c.overhead.Payload {
		return adapters.ErrUnsendable
	}
	c.mu.Lock()
	c.prober.interval = max(c.prober.interval, pingInterval)
	c.mu.Unlock()
	return c.Send(world.Message{Data: data, Delivery: world.Unsequenced})
}

// BareOverhead implements adapters.Bare.
func (c *conn) BareOverhead() world.Overhead { return c.overhead }
