package sim

import (
	"errors"

	"snaprelay/adapters"
	"snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

const (
	// Channels is the number of channels that host and client open.
	Channels = 2

	reliableChannel   = 0
	unreliableChannel = 1
	queuedInputs      = 8
	maxDepth          = 100
)

// guest is one client as the host knows it.
type guest struct {
	id     int32
	conn   adapters.Conn
	player *hostObject // nil for a spectator
	unsent [][]byte    // reliable messages that the transport has had no room for

	inputs      []uint32 // client ticks
	newestInput uint32
	ack         uint32
	starved     int

	snapshots int
	sent      []lastSent // by slot

	own      map[uint32][]byte // the owned record sent at each tick
	audit    *audit            // nil unless the host keeps one
	events   int
	received int // inputs
}

// read takes in the client's messages, and reports whether it is still there.
func (g *guest) read() bool {
	messages, err := g.conn.Receive(nil)
	for _, m := range messages {
		if len(m.Data) == 0 || m.Data[0] != tesserawire.TypeInput {
			continue
		}
		if input, err := tesserawire.ParseInput(m.Data); err == nil {
			g.queue(input)
		}
	}
	return err == nil
}

func (g *guest) queue(input tesserawire.Input) {
	for i := range input.Entries {
		tick := input.Tick - uint32(len(input.Entries)-1-i)
		if tick <= g.newestInput {
			continue
		}
		g.newestInput = tick
		g.received++
		if tick > g.ack {
			g.inputs = append(g.inputs, tick)
		}
	}
	g.inputs = g.inputs[max(0, len(g.inputs)-queuedInputs):]
}

func (g *guest) runInput() {
	if len(g.inputs) > 0 {
		g.ack, g.inputs = g.inputs[0], g.inputs[1:]
	} else if g.ack > 0 {
		g.ack++
		g.starved++
	}
}

// nextHeader returns the header of the round at a tick, and starts counting for the next.
func (g *guest) nextHeader(tick uint32) tesserawire.Header {
	depth := len(g.inputs)
	if g.starved > 0 {
		depth = -min(g.starved, maxDepth)
	}
	g.starved = 0
	return tesserawire.Header{Tick: tick, Ack: g.ack, Interval: Interval, Depth: int8(depth)}
}

func (g *guest) sendReliable(data []byte) {
	g.unsent = append(g.unsent, data)
	g.retry()
}

func (g *guest) retry() {
	for len(g.unsent) > 0 {
		err := g.conn.Send(world.Message{Data: g.unsent[0], Channel: reliableChannel, Delivery: world.Reliable})
		if errors.Is(err, adapters.ErrFull) {
			return
		}
		g.unsent = g.unsent[1:]
	}
}

// sendUnreliable ignores a refusal, which is a loss like any other. An ended connection shows in read.
func (g *guest) sendUnreliable(data []byte) {
	_ = g.conn.Send(world.Message{Data: data, Channel: unreliableChannel, Delivery: world.Sequenced})
}
