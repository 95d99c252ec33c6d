package enet

import (
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/adapters/enet/internal/wire"
)

// These methods make a conn an adapters.Negotiator.

func (c *conn) Terms() adapters.Terms {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, f := c.peer.Terms(), c.peer.Format()
	return adapters.Terms{
		Channels: t.Channels, MTU: c.options.limitMTU(t.MTU), Incoming: t.Bandwidth.Incoming, Outgoing: t.Bandwidth.Outgoing,
		Throttle: adapters.Throttle{
			Interval: time.Duration(t.Throttle.Interval) * time.Millisecond, Acceleration: t.Throttle.Acceleration, Deceleration: t.Throttle.Deceleration,
		},
		Format: adapters.Format{Dialect: f.Dialect.String(), Compression: f.Codec.String(), Checksum: f.Checksum},
	}
}

func (c *conn) Declare(t adapters.Terms) {
	c.change(func(now time.Duration) { c.peer.Declare(now, c.options.ownTerms(t)) })
}

// ownTerms returns what this end declares when it stands in for one that has declared t.
func (o Options) ownTerms(t adapters.Terms) protocol.Terms {
	return protocol.Terms{
		Channels: max(t.Channels, 0), MTU: o.limitMTU(t.MTU), Bandwidth: wire.Bandwidth{Incoming: t.Incoming, Outgoing: t.Outgoing},
		Throttle: wire.Throttle{
			Interval: uint32(t.Throttle.Interval.Milliseconds()), Acceleration: t.Throttle.Acceleration, Deceleration: t.Throttle.Deceleration,
		},
	}
}

func (c *conn) Open() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.peer.Opened()
}

func (c *conn) Distance() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.peer.Distance()
}

func (c *conn) AddDistance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.peer.AddDistance(d)
}
