package protocol

import (
	"slices"
	"time"

	"snaprelay/adapters/enet/internal/wire"
)

const (
	handshakeResend, slowHandshakeResend = 500 * time.Millisecond, time.Second
	// holdInterval keeps two ends that disagree about the throttle from flooding each other.
	holdInterval = time.Second
)

// control repeats the commands that carry no message, until they are acknowledged.
// They take effect in any order, so only the newest of each kind is kept.
type control struct {
	number  uint16
	pending []pendingCommand
	wanted  Terms         // what the owner last declared
	holdAt  time.Duration // before which the throttle is not set right again
}

type pendingCommand struct {
	wire.Command
	sentAt, due time.Duration
	sends       int
}

func (c *control) nextNumber() uint16 {
	c.number++
	return c.number
}

func (c *control) send(due time.Duration, command wire.Command) {
	if command.Channel = wire.ControlChannel; command.Reliable {
		command.Number = c.nextNumber()
	}
	c.pending = slices.DeleteFunc(c.pending, func(p pendingCommand) bool { return p.Kind == command.Kind })
	c.pending = append(c.pending, pendingCommand{Command: command, due: due})
}

func (c *control) replaceAll(due time.Duration, command wire.Command) {
	c.pending = nil
	c.send(due, command)
}

// settle returns the kind of the command that an acknowledgement is for, or zero.
func (c *control) settle(ack *wire.Command) wire.Kind {
	for i := range c.pending {
		if kind := c.pending[i].Kind; ack.Channel == wire.ControlChannel && c.pending[i].Number == ack.Place {
			c.pending = slices.Delete(c.pending, i, i+1)
			return kind
		}
	}
	return 0
}

func (c *control) sentOnce() bool { return len(c.pending) == 1 && c.pending[0].sends == 1 }

// hurry repeats at once whatever has not been sent for an interval.
func (c *control) hurry(now, interval time.Duration) {
	for i := range c.pending {
		if p := &c.pending[i]; now-p.sentAt >= interval {
			p.due = now
		}
	}
}

func (c *control) due() time.Duration {
	due := Never
	for i := range c.pending {
		due = min(due, c.pending[i].due)
	}
	return due
}

func (p *Peer) emitControl(w *writer) {
	for i := range p.control.pending {
		c := &p.control.pending[i]
		if w.now < c.due {
			continue
		}
		wait := min(p.flow.Timeout()<<min(c.sends, 5), max(p.flow.Timeout(), slowHandshakeResend))
		if p.state < Open {
			wait = min(handshakeResend<<min(c.sends, 1), slowHandshakeResend)
		}
		c.sentAt, c.due, c.sends = w.now, w.now+wait, c.sends+1
		w.add(&c.Command)
	}
	if p.state == Closed {
		p.control.pending = nil
	}
}

// announce sends what the owner has declared and the other end has not been told.
func (p *Peer) announce(now time.Duration) {
	if p.state != Open {
		return
	}
	wanted := p.control.wanted
	if wanted.Bandwidth = p.brake.narrow(wanted.Bandwidth); wanted.Bandwidth != p.ours.Bandwidth {
		p.ours.Bandwidth = wanted.Bandwidth
		p.control.send(now, wire.Command{Kind: wire.BandwidthLimit, Reliable: true, Offer: wire.Offer{Bandwidth: wanted.Bandwidth}})
	}
	settings := p.throttle.settings
	if wanted.Throttle != (wire.Throttle{}) && wanted.Throttle != p.ours.Throttle {
		// The settings are shared, so whichever end set them last has declared them for both.
		p.ours.Throttle, p.theirs.Throttle, settings = wanted.Throttle, wanted.Throttle, wanted.Throttle
	}
	p.configure(now, p.held(settings))
}

// configure sets the throttle at both ends, from some moment on.
func (p *Peer) configure(due time.Duration, settings wire.Throttle) {
	if settings != p.throttle.settings {
		p.throttle.settings = settings
		p.control.send(due, wire.Command{Kind: wire.ThrottleConfigure, Reliable: true, Offer: wire.Offer{Throttle: settings}})
	}
}

// held returns settings under which the throttle cannot fall, if it must not.
func (p *Peer) held(settings wire.Throttle) wire.Throttle {
	if p.config.HoldThrottle {
		settings.Deceleration = 0
	}
	return settings
}

func (p *Peer) configured(now time.Duration, settings wire.Throttle) {
	p.ours.Throttle, p.theirs.Throttle, p.throttle.settings = settings, settings, settings
	if p.held(settings) != settings {
		due := min(max(now, p.control.holdAt), now+holdInterval)
		p.configure(due, p.held(settings))
		p.control.holdAt = due + holdInterval
	}
}

func (p *Peer) limited(bandwidth wire.Bandwidth) {
	p.theirs.Bandwidth, p.throttle.bandwidth = bandwidth, bandwidth.Incoming
	p.flow.SetCeiling(int(windowFor(bandwidth.Incoming)))
}
