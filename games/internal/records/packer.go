// Package records serves games whose stock client simply keeps the last record
// that it got for each object. Such a game supplies a Format, and gets from it a
// native output and the player's end of frames.
package records

import (
	"slices"

	"snaprelay/world"
)

// Format is how a game puts records into messages. It works from a state's Record and Stamp alone.
type Format interface {
	// Joins reports whether next may go into the message that starts with first.
	Joins(first, next *world.State) bool
	// Size returns, at most, the bytes of a message with this state alone, and what it adds to another's.
	Size(*world.State) (alone, joined int)
	// Message appends to dst the message that holds some states, and says how it travels. It is never Reliable.
	Message(dst []byte, states []*world.State) world.Message
}

// Packer is the world.Output of such a game.
type Packer struct {
	// OnePerRound is for a client that takes only one message in a round.
	OnePerRound bool
	// MostRecords is how many one message can hold. Zero: any number.
	MostRecords int
	// Rates is how far a velocity and a spin may be from those last sent. Nil: any distance.
	Rates *world.Deviation
	// Route, if set, is for a game whose objects do not all travel alike.
	Route func(*world.Object) Route

	table  *world.Table
	format Format
	held   world.Notes[held]
	served *world.Stamp // with OnePerRound, the last round to have had its message
	ended  *world.Stamp

	room   world.Room
	used   int
	groups []group
}

// held is what the client was last sent of an object.
type held struct {
	pose                  world.Pose
	scale, velocity, spin world.Vec3
	stamp                 *world.Stamp
	version, opaque       uint32
	settled               bool
	assured               uint32 // the version that has gone reliably
}

type group struct {
	carriage
	states []*world.State
	data   []byte
}

// NewPacker returns the native output for the objects of a table.
func NewPacker(table *world.Table, format Format) *Packer {
	return &Packer{table: table, format: format}
}

// scaleTolerance is above the noise in a scale that was worked out from a matrix.
const scaleTolerance = 0.001

// View implements world.Receiver.
func (p *Packer) View(o *world.Object) world.View {
	h, state := p.held.For(o), &o.State
	view := world.View{
		Missing: h.stamp == nil || h.opaque != o.OpaqueVersion,
		Behind:  h.version != o.Version,
		Settled: h.settled,
		Barred:  p.OnePerRound && p.served == p.table.Newest(),
	}
	if view.Behind && h.stamp != nil {
		if view.Deviation = h.pose.Deviation(state.Pose); state.Has&world.HasVelocity != 0 && p.routeOf(o).Rated {
			view.Deviation = h.withRates(view.Deviation, state)
		}
		view.Missing = view.Missing || state.Has&world.HasPose == 0 || !(h.scale.Distance(state.Scale) < scaleTolerance) ||
			p.Rates != nil && !(h.velocity.Distance(state.Velocity) <= p.Rates.Position && h.spin.Distance(state.Spin) <= p.Rates.Rotation)
	}
	return view
}

// LeadDue implements world.Packer. With one message in a round, the own state waits for the rest of it.
func (p *Packer) LeadDue() bool {
	if newest := p.table.Newest(); p.OnePerRound && (p.served == newest || p.ended != newest) {
		return false
	}
	for o := range p.table.CurrentOwn() {
		if h := p.held.For(o); h.stamp != o.State.Stamp || h.version != o.Version {
			return true
		}
	}
	return false
}

// Open implements world.Packer.
func (p *Packer) Open(room world.Room) {
	p.room, p.used, p.groups = room, -room.MessageCost, p.groups[:0]
}

// Lead implements world.Packer.
func (p *Packer) Lead(own bool) bool {
	for o := range p.table.CurrentOwn() {
		if own {
			p.put(world.Update{Object: o}, true)
		} else {
			h := p.held.For(o)
			h.stamp, h.version = o.State.Stamp, o.Version
			p.table.Counters[world.Superseded]++
		}
	}
	return true
}

// Add implements world.Packer.
func (p *Packer) Add(u world.Update) world.Fit {
	if p.OnePerRound && len(p.groups) == 0 {
		if p.served == p.table.Newest() {
			return world.Full
		}
		p.Lead(true)
	}
	if p.OnePerRound && len(p.groups) > 0 && p.groupOf(p.carriageOf(u), &u.Object.State) == nil {
		return world.Later
	}
	if !p.put(u, len(p.groups) == 0 && p.room.Whole) {
		return world.Full
	}
	return world.Added
}

func (p *Packer) groupOf(c carriage, state *world.State) *group {
	for i := range p.groups {
		if g := &p.groups[i]; g.carriage == c && len(g.states) != p.MostRecords && c.format.Joins(g.states[0], state) {
			return g
		}
	}
	return nil
}

// put adds an update if it fits, or must go whether it fits or not.
func (p *Packer) put(u world.Update, must bool) bool {
	o, c := u.Object, p.carriageOf(u)
	g := p.groupOf(c, &o.State)
	size, joined := c.format.Size(&o.State)
	if size += p.room.MessageCost; g != nil {
		size = joined
	}
	if p.used+size > p.room.Bytes && !must {
		return false
	}
	if g == nil {
		p.groups = slices.Grow(p.groups, 1)[:len(p.groups)+1]
		g = &p.groups[len(p.groups)-1]
		g.carriage, g.states = c, g.states[:0]
	}
	p.used, g.states = p.used+size, append(g.states, &o.State)
	h, s := p.held.For(o), &o.State
	if *h = (held{s.Pose, s.Scale, s.Velocity, s.Spin, s.Stamp, o.Version, o.OpaqueVersion, u.Final, h.assured}); c.reliable {
		h.assured = o.Version
	}
	return true
}

// Size implements world.Packer.
func (p *Packer) Size() int { return max(p.used, 0) }

// EndRound implements world.Packer.
func (p *Packer) EndRound() { p.ended = p.table.Newest() }

// Seal implements world.Packer.
func (p *Packer) Seal(into []world.Message) []world.Message {
	for i := range p.groups {
		g := &p.groups[i]
		m := g.message(g.data[:0], g.states)
		if g.data = m.Data; len(m.Data) > p.room.Bytes {
			p.table.Counters[world.Oversize]++
		}
		into, p.served = append(into, m), p.table.Newest()
	}
	return into
}
