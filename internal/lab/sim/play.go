package sim

import (
	"cmp"
	"context"
	"math"
	"time"

	"snaprelay/adapters"
	"snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// DisplayDelay is how far a client's picture lags the snapshots that reach it.
const DisplayDelay = 2 * Interval * time.Second / TickRate

const inputsPerMessage = 3

// clock is a client's tick, its idea of the host's, and the pace that keeps the host's input queue filled.
type clock struct {
	tick     uint32
	set      bool
	newest   uint32 // host tick
	interval int
	offset   float64
	link     link // of a later client

	targetDepth, depth float64
	calm               int // depths in a row that were not negative
}

func newClock() clock { return clock{interval: Interval, targetDepth: 1.5, depth: 2} }

func (c *clock) hear(tick uint32, interval int, depth int8) {
	if c.set {
		c.link.hear(since(tick, c.newest), interval)
	}
	sample := float64(tick) - float64(c.tick)
	if !c.set || math.Abs(sample-c.offset) > 30 {
		c.offset = sample
	}
	c.offset += (sample - c.offset) / 10
	c.set, c.newest, c.interval = true, tick, interval

	c.depth += (float64(depth) - c.depth) / 5
	if c.calm++; depth < 0 {
		c.targetDepth, c.calm = min(c.targetDepth+0.5, 6), 0
	} else if c.calm == 200 {
		c.targetDepth, c.calm = max(c.targetDepth-0.5, 1.5), 0
	}
}

func (c *clock) view() float64 {
	if !c.set {
		return 0
	}
	return float64(c.tick) + c.offset - c.delay()
}

func (c *clock) delay() float64 { return cmp.Or(c.link.delay, float64(2*c.interval)) }

func (c *clock) period() time.Duration {
	pace := 1 + min(max(0.02*(c.targetDepth-c.depth), -0.05), 0.05)
	return time.Duration(float64(time.Second) / TickRate / pace)
}

// View returns the host tick that the client is displaying by its own clock.
func (c *Client) View() float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.clock.view()
}

// Play takes messages as they arrive and sends input every tick. It returns
// nil when ctx ends, or an *adapters.Ended, and has closed the connection by then.
func (c *Client) Play(ctx context.Context, conn adapters.Conn) error {
	defer func() {
		leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
		defer cancel()
		conn.Close(leaving, 0)
	}()
	due := time.Now()
	ticker := time.NewTimer(0)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-conn.Ready():
			messages, err := conn.Receive(nil)
			for _, m := range messages {
				c.Handle(m.Data)
			}
			if err != nil {
				return err
			}
		case <-ticker.C:
			messages, period := c.Advance()
			for _, data := range messages {
				// A refused input is a lost one, and an ended connection shows in Receive.
				_ = conn.Send(world.Message{Data: data, Channel: unreliableChannel, Delivery: world.Sequenced})
				conn.Flush()
			}
			due = due.Add(period)
			ticker.Reset(time.Until(due))
		}
	}
}

// Advance runs one tick. It returns the messages to send, and the time until the next tick.
func (c *Client) Advance() ([][]byte, time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.id != 0 {
		c.clock.tick++
	}
	input := tesserawire.Input{Tick: c.clock.tick, View: uint16(int64(math.Round(4 * c.clock.view())))}
	for back := min(inputsPerMessage, c.clock.tick); back > 0; back-- {
		input.Entries = append(input.Entries, tesserawire.Controls{Forward: 127, Yaw: int16((c.clock.tick + 1 - back) * 91)})
	}
	if len(input.Entries) == 0 {
		return nil, c.clock.period()
	}
	messages := [][]byte{input.Append(nil)}
	if c.later {
		if report := c.tuneDelay(); report != nil {
			messages = append(messages, report)
		}
	}
	return messages, c.clock.period()
}
