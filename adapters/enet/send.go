package enet

import (
	"errors"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/world"
)

func (c *conn) Send(m world.Message) error { return c.queue(m, (*protocol.Peer).Send) }

// Begin implements adapters.Streamer.
func (c *conn) Begin(m world.Message) error { return c.queue(m, (*protocol.Peer).Begin) }

func (c *conn) queue(m world.Message, how func(*protocol.Peer, world.Message) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended != nil {
		return c.ended
	}
	err := how(c.peer, m)
	c.refused = c.refused || errors.Is(err, adapters.ErrFull)
	return err
}

// SendBare implements adapters.Bare.
func (c *conn) SendBare(data []byte) error {
	return c.queue(world.Message{Data: data}, func(p *protocol.Peer, m world.Message) error { return p.SendBare(m.Data) })
}

// BareOverhead implements adapters.Bare.
func (c *conn) BareOverhead() world.Overhead {
	c.mu.Lock()
	defer c.mu.Unlock()
	o := overhead(c.headers(), c.peer.Format(), c.peer.BarePayload())
	o.Message = wire.SendBare.Size()
	return o
}

// Release implements adapters.Streamer.
func (c *conn) Release(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.peer.Release(bytes)
}

func (c *conn) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.peer.Flush()
	c.emit(c.now())
}

// Overtakers implements adapters.Reporter.
func (c *conn) Overtakers(into []uint64) []uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.told.overtakers = 0
	return c.peer.Overtakers(into)
}

// Stats leaves QueueTime at zero: ENet sends unreliable messages at once, past any reliable backlog.
func (c *conn) Stats() adapters.Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, o := c.peer.Traffic(), overhead(c.headers(), c.peer.Format(), 0)
	wire, predicted := t.Bytes+t.Datagrams*uint64(c.headers()), t.Carried+t.Carriers*uint64(o.Datagram)
	c.upkeep = max(c.upkeep, wire-min(wire, predicted))
	delivered, _ := c.peer.Delivered()
	return adapters.Stats{
		RoundTrip: c.peer.RoundTrip(), Backlog: c.peer.Backlog(), Delivered: delivered, Upkeep: c.upkeep,
		Throttle: c.peer.Throttled(), Discarded: t.Discarded + c.dropped, Probes: c.peer.Probes(), Holding: c.peer.Holding(),
	}
}
