package records

import (
	"snaprelay/games/outline"
	"snaprelay/world"
)

// Route is how the states of one object travel. The zero value is the Packer's own way.
type Route struct {
	// Format, unless nil, writes them.
	Format Format
	// Assured is for states that the host sends reliably. They go in sequence, and
	// the last of a movement goes reliably. On one channel, neither can then pass the other.
	Assured bool
	// Rated counts a velocity that is off for the error that it would soon add up to.
	Rated bool
}

func (p *Packer) routeOf(o *world.Object) (r Route) {
	if p.Route != nil {
		r = p.Route(o)
	}
	if r.Format == nil {
		r.Format = p.format
	}
	return r
}

// carriage is what the states of one message share, besides what their Format asks for.
type carriage struct {
	format            Format
	assured, reliable bool
}

func (p *Packer) carriageOf(u world.Update) carriage {
	r := p.routeOf(u.Object)
	return carriage{r.Format, r.Assured, r.Assured && u.Final && p.held.For(u.Object).assured != u.Object.Version}
}

func (c carriage) message(dst []byte, states []*world.State) world.Message {
	m := c.format.Message(dst, states)
	if m.StaysUnreliable = !c.reliable; c.reliable {
		m.Delivery = world.Reliable
	} else if c.assured {
		m.Delivery = world.Sequenced
	}
	return m
}

func (h *held) withRates(d world.Deviation, state *world.State) world.Deviation {
	d.Position = max(d.Position, h.velocity.Distance(state.Velocity)/outline.RateFactor)
	d.Rotation = max(d.Rotation, h.spin.Distance(state.Spin)/outline.RateFactor)
	return d
}
