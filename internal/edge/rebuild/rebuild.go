// Package rebuild makes a connection that carries frames look like one to the
// game's own host. It needs no cgo, so the browser client runs it too.
package rebuild

import (
	"errors"
	"fmt"

	"snaprelay/adapters"
	"snaprelay/frame"
	"snaprelay/games"
	"snaprelay/internal/edge/motion"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/world"
)

// ErrGameLeftOut comes only from a build with the tag lean, when the welcome needs a game that it lacks.
var ErrGameLeftOut = errors.New("this build cannot rebuild the relay's game")

// passer is a games.Rebuilder that must hear of the messages of state that reach the client without it.
type passer interface {
	// Pass may change such a message in place, to follow on from those that were rebuilt.
	Pass(data []byte)
}

// Wrap returns the connection that a relay's welcome calls for. firstDrop hears why the first frame is dropped.
func Wrap(inner adapters.Conn, welcome tunnel.Welcome, firstDrop func(error)) (adapters.Conn, error) {
	if welcome.Motion {
		return &motionConn{Conn: inner, decoder: motion.NewDecoder(), acks: acks{patience: motionPatience}}, nil
	}
	if welcome.Frames == nil {
		return inner, nil
	}
	game, err := newGame(welcome.Game, welcome.Settings)
	if err != nil {
		return nil, err
	}
	receiver, err := frame.NewReceiver(*welcome.Frames)
	if err != nil {
		return nil, fmt.Errorf("the relay's settings cannot be used: %w", err)
	}
	c := &conn{Conn: inner, receiver: receiver, rebuilder: game.Rebuilder(), firstDrop: firstDrop}
	if bundler, ok := inner.(adapters.Bundler); ok {
		c.bundles, c.acks.patience = bundler.Bundles(), uint32(welcome.Frames.TickRate/acksPerSecond)
	}
	if welcome.Bundles != nil && welcome.Bundles.AckEachFrame {
		c.acks.patience = 0
	}
	return c, nil
}

type conn struct {
	adapters.Conn
	receiver  *frame.Receiver
	rebuilder games.Rebuilder
	firstDrop func(error)
	bundles   bool
	acks      acks
	order     order
	dropped   uint64
	late      uint64
	inbox     []world.Message
	ack       []byte
}

// Unwrap lets adapters.As find the envelope.
func (c *conn) Unwrap() adapters.Conn { return c.Conn }

// Bundles implements adapters.Bundler.
func (c *conn) Bundles() bool { return c.bundles }

// Receive puts the game's messages in the place of each frame.
func (c *conn) Receive(into []world.Message) ([]world.Message, error) {
	var ended error
	c.inbox, ended = c.Conn.Receive(c.inbox[:0])
	defer clear(c.inbox)
	for _, m := range c.inbox {
		if m.Channel != frame.Channel {
			if overhearer, ok := c.rebuilder.(games.Overhearer); ok {
				overhearer.Overhear(m)
			}
			into = append(into, m)
			continue
		}
		var err error
		if into, err = c.takeState(into, m.Data); err != nil {
			if c.dropped++; c.dropped == 1 {
				c.firstDrop(err)
			}
		}
		if c.acks.frames == ackEvery {
			c.acknowledge()
			c.Conn.Flush()
		}
	}
	if c.acks.frames > 0 && (!c.bundles || c.acks.due()) {
		c.acknowledge()
		c.Conn.Flush()
	}
	return into, ended
}

func (c *conn) takeState(into []world.Message, data []byte) ([]world.Message, error) {
	if !c.bundles {
		return c.takeFrame(into, data)
	}
	frameData, w, err := parse(data, c.Hello().Channels)
	switch {
	case err != nil:
		return into, err
	case frameData != nil:
		return c.takeFrame(into, frameData)
	case !c.order.admitWhole(w):
		c.late++
		return into, nil
	}
	if passer, ok := c.rebuilder.(passer); ok {
		passer.Pass(w.Data)
	}
	return append(into, w.Message), nil
}

func (c *conn) takeFrame(into []world.Message, data []byte) ([]world.Message, error) {
	if c.order.overtaken(data) {
		c.late++ // the relay takes it for lost
		return into, nil
	}
	stamp, objects, err := c.receiver.Receive(data)
	if stamp == nil {
		return into, err
	}
	c.acks.note(stamp.Tick, len(data), len(objects) == 0, c.order.noteFrame(data))
	return c.rebuilder.Rebuild(into, stamp, objects), nil
}

// Flush takes along the acknowledgement that is waiting.
func (c *conn) Flush() {
	if c.acks.spoke = true; c.acks.frames > 0 {
		c.acknowledge()
	}
	c.Conn.Flush()
}

func (c *conn) acknowledge() {
	c.ack = c.receiver.AppendAck(c.ack[:0])
	// One that is refused is as good as lost, and the next covers it.
	_ = c.Send(world.Message{Data: c.ack, Channel: frame.Channel, Delivery: world.Unsequenced})
	c.acks.sent()
}

// Stats counts dropped state as discarded.
func (c *conn) Stats() adapters.Stats {
	stats := c.Conn.Stats()
	stats.Discarded += c.dropped + c.late
	return stats
}
