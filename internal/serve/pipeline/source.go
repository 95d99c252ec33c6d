package pipeline

import (
	"time"

	"snaprelay/world"
)

// A replica is the shaper's source. These methods add the measuring to its output's.

// LeadDue keeps the shaper away from a session that has been closed.
func (r *replica) LeadDue() bool { return !r.closed && r.Output.LeadDue() }

// Open implements world.Packer.
func (r *replica) Open(room world.Room) {
	r.opened, r.packed = time.Now(), 0
	r.Output.Open(room)
}

// Lead implements world.Packer.
func (r *replica) Lead(own bool) bool {
	shared := r.Output.Lead(own)
	for o := range r.table.CurrentOwn() {
		if own && r.led != o.State.Stamp {
			r.charge(o)
		}
	}
	r.led, r.packed = r.table.Newest(), r.Size()
	return shared
}

// Sent implements shaping.Source.
func (r *replica) Sent(now time.Time, u world.Update) {
	r.totals.StateAge.note(max(r.Age(now, u.Object), now.Sub(r.round.Start)))
	r.charge(u.Object)
	r.Scheduler.Sent(now, u)
}

func (r *replica) charge(o *world.Object) {
	size, c := r.Size(), r.costs.For(o)
	c.updates, c.bytes = c.updates+1, c.bytes+uint64(max(size-r.packed, 0))
	r.packed = size
	if c.stamp == o.State.Stamp && c.version == o.Version {
		return // the relay repeats itself, and the host has sent nothing more
	}
	c.stamp, c.version = o.State.Stamp, o.Version
	if r.sizer != nil {
		r.totals.Bytes.AfterPolicy += uint64(r.sizer.HostBytes(o))
	} else {
		r.totals.Bytes.AfterPolicy += uint64(len(o.State.Record))
	}
}

// hostSizer is a session whose records hold more than the host sent for them, such as a copy of a shared header.
type hostSizer interface {
	// HostBytes returns what the object's newest state took of the host's message.
	HostBytes(*world.Object) int
}

// Seal implements world.Packer.
func (r *replica) Seal(into []world.Message) []world.Message {
	defer r.totals.Encode.since(r.opened)
	return r.Output.Seal(into)
}
