package sim

import (
	"encoding/binary"

	"snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// link is the later client's opinion of its connection, which it revises once a second.
type link struct {
	delay, wanted float64 // ticks
	calmSeconds   int

	ticks, heard, missed int
	ranDry               bool // the view has passed the newest key of something that moves
}

// hear counts a new round, and those that were skipped before it.
func (l *link) hear(ticksAhead, interval int) {
	l.heard++
	l.missed += min(max(ticksAhead/interval, 1), 30) - 1
}

// step runs one tick, and returns the Link message if one is due.
func (l *link) step(interval float64) []byte {
	if l.delay == 0 {
		l.delay, l.wanted = 2*interval, 2*interval
	}
	l.delay += min(max(l.wanted-l.delay, -0.02), 0.05)
	if l.ticks++; l.ticks < TickRate {
		return nil
	}
	if l.calmSeconds++; l.ranDry {
		l.wanted, l.calmSeconds = min(l.wanted+interval/2, 6*interval), 0
	} else if least := interval + 1; l.calmSeconds == 3 {
		l.wanted, l.calmSeconds = max(l.wanted-max((l.wanted-least)/4, 0.5), least), 0
	}
	loss := 100 * l.missed / max(l.heard+l.missed, 1)
	l.ticks, l.heard, l.missed, l.ranDry = 0, 0, 0, false
	return []byte{tesserawire.TypeLink, byte(loss)}
}

// ranDry reports whether a view is past the newest key, with the object still taken to be moving.
func (ks keys) ranDry(view float64, interval int) bool {
	if len(ks) == 0 {
		return false
	}
	last := ks[len(ks)-1]
	switch {
	case last.Stationary || last.age(view) <= 0:
		return false
	case last.HasVelocity:
		return last.Velocity != world.Vec3{}
	}
	return len(ks) > 1 && extrapolate(ks[len(ks)-2], last, TickRate, interval).Position != last.Position
}

// tuneDelay runs the later client's part of a tick, and returns the Link message if one is due.
func (c *Client) tuneDelay() []byte {
	for _, o := range c.objects {
		if c.clock.set && o.corrected == nil && !o.fromInput && o.keys.ranDry(c.clock.view(), c.clock.interval) {
			c.clock.link.ranDry = true
		}
	}
	return c.clock.link.step(float64(c.clock.interval))
}

// Delay returns how many ticks the picture lags the snapshots.
func (c *Client) Delay() float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.clock.delay()
}

// forward starts to run other players from their input. That is replayed when the round's records arrive, so it must come first.
func (c *Client) forward(message []byte) error {
	players, err := tesserawire.ParseForward(message, nil)
	if err != nil || !c.later {
		return err
	}
	for _, id := range players {
		if o := c.objects[id]; o != nil && o.owner != c.id {
			o.fromInput = true
		}
	}
	if tick := binary.LittleEndian.Uint32(message[1:]); c.clock.set && since(tick, c.clock.newest) <= 0 {
		c.log.LateForwards++
	}
	return nil
}

// Forward returns a later host's message with the input of other players, who all walk ahead.
func Forward(tick, ack uint32, players ...uint32) []byte {
	message := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32([]byte{tesserawire.TypeForward}, tick), ack)
	message = append(message, byte(len(players)))
	for _, id := range players {
		message = append(tesserawire.AppendID(message, id), 1, 0, 0, 127, 0, 0, 0, 0, 0, 0)
	}
	return message
}

// CutsBudget reports whether a message from a client makes a later host send it less.
func CutsBudget(message []byte) bool {
	const leastLoss = 3 // per cent
	return len(message) > 1 && message[0] == tesserawire.TypeLink && message[1] >= leastLoss
}
