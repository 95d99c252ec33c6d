package enet

import "time"

// mostUnread is how far the other end may run ahead of an owner who uses the brake, and is waiting for a core.
const mostUnread = 256 << 10

// braking is why the other end is slowed.
type braking struct {
	used, asked, unread bool
	seen                int // the bytes that were incomplete at the last Receive
}

// Slow implements adapters.Brake.
func (c *conn) Slow(on bool) {
	c.change(func(time.Duration) {
		b := c.braking
		b.used, b.asked = true, on
		c.setBrake(b)
	})
}

func (c *conn) setBrake(b braking) {
	c.braking = b
	c.peer.Slow(b.asked || b.unread)
}

// brakeIfUnread follows what has come since the last Receive, and reports whether that changed anything.
func (c *conn) brakeIfUnread() bool {
	b := c.braking
	if b.unread = b.used && c.buffered+c.peer.Receiving()-b.seen > mostUnread; b == c.braking {
		return false
	}
	c.setBrake(b)
	return true
}
