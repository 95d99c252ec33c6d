// Package rebuild makes a connection that carries frames look like one to the
// game's own host. It needs no cgo, so the browser client runs it too.
package rebuild

import (
	"fmt"

	"snaprelay/adapters"
	"snaprelay/frame"
	"snaprelay/games"
	"snaprelay/games/catalog"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/world"
)

// ackEvery keeps every frame within the reach of two acknowledgements.
const ackEvery = 16

// Wrap returns the connection that a relay's welcome calls for. firstDrop hears why the first frame is dropped.
func Wrap(inner adapters.Conn, welcome tunnel.Welcome, firstDrop func(error)) (adapters.Conn, error) {
	if welcome.Frames == nil {
		return inner, nil
	}
	game, err := catalog.New(welcome.Game, welcome.Settings)
	if err != nil {
		return nil, err
	}
	receiver, err := frame.NewReceiver(*welcome.Frames)
	if err != nil {
		return nil, fmt.Errorf("the relay's settings cannot be used: %w", err)
	}
	return &conn{Conn: inner, receiver: receiver, rebuilder: game.Rebuilder(), firstDrop: firstDrop}, nil
}

type conn struct {
	adapters.Conn
	receiver  *frame.Receiver
	rebuilder games.Rebuilder
	firstDrop func(error)
	dropped   uint64
	inbox     []world.Message
	ack       []byte
}

// Unwrap lets adapters.As find the envelope.
func (c *conn) Unwrap() adapters.Conn { return c.Conn }

// Receive puts the game's messages in the place of each frame.
func (c *conn) Receive(into []world.Message) ([]world.Message, error) {
	var ended error
	c.inbox, ended = c.Conn.Receive(c.inbox[:0])
	defer clear(c.inbox)
	unacked := 0
	for _, m := range c.inbox {
		if m.Channel != frame.Channel {
			if overhearer, ok := c.rebuilder.(games.Overhearer); ok {
				overhearer.Overhear(m)
			}
			into = append(into, m)
			continue
		}
		stamp, objects, err := c.receiver.Receive(m.Data)
		if err != nil {
			if c.dropped++; c.dropped == 1 {
				c.firstDrop(err)
			}
		} else if stamp != nil {
			into = c.rebuilder.Rebuild(into, stamp, objects)
			if unacked++; unacked == ackEvery {
				unacked = 0
				c.acknowledge()
			}
		}
	}
	if unacked > 0 {
		c.acknowledge()
	}
	return into, ended
}

func (c *conn) acknowledge() {
	c.ack = c.receiver.AppendAck(c.ack[:0])
	// One that is refused is as good as lost, and the next covers it.
	_ = c.Send(world.Message{Data: c.ack, Channel: frame.Channel, Delivery: world.Unsequenced})
	c.Flush()
}

// Stats counts dropped frames as discarded.
func (c *conn) Stats() adapters.Stats {
	stats := c.Conn.Stats()
	stats.Discarded += c.dropped
	return stats
}
