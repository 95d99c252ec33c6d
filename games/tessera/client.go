package tessera

import (
	"math"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

const (
	// teleport is the distance at which the client jumps between keys instead of interpolating.
	teleport = 5
	// lateShare is how often the key after a skipped one is taken to come too
	// late, from loss or pacing, which leaves the client to extrapolate.
	lateShare = 0.1
	// seenShare is the mean error while the client nears a state that it was not sent, as a share of the error there.
	seenShare = 0.6
)

// client models the stock client: the keys that it has been sent, and what it will show from them.
//
// It displays two rounds behind the newest. One key may therefore be skipped at
// the cost of interpolating across it. With two skipped it runs out of keys,
// extrapolates for one round, and stops. The later client closes in to one round and a tick, so none may be skipped.
type client struct {
	table    *world.Table
	pictures world.Notes[picture]

	prefetched uint32 // keeps the compiler from dropping the reads
}

// picture is the client's newest two keys for one object.
type picture struct {
	newest, before key
	keys           uint8
	velocity, spin world.Vec3
	hasVelocity    bool
	stationary     bool
	paused         bool // the newest key is Sleeping only because the next may be a while
	version        uint32
}

type key struct {
	world.Pose
	tick uint32
}

func (p *picture) add(tick uint32, record wire.Encoded) {
	if p.keys > 0 && !after(tick, p.newest.tick) {
		return
	}
	p.before, p.newest.tick, p.keys = p.newest, tick, min(p.keys+1, 2)
	record.ReadMotion(&p.newest.Pose, &p.velocity, &p.spin)
	p.hasVelocity, p.stationary = record.Kind().HasVelocity(), record.Sleeping()
}

// Prefetch precedes the View of some objects.
func (c *client) Prefetch(objects []*world.Object) {
	var read uint32
	for _, o := range objects {
		p := c.pictures.For(o)
		read += p.version + p.before.tick + math.Float32bits(o.State.Position[0]) + uint32(len(o.State.Record))
	}
	for _, o := range objects {
		if len(o.State.Record) > 0 {
			read += uint32(o.State.Record[0])
		}
	}
	c.prefetched = read
}

// View implements world.Receiver.
func (c *client) View(o *world.Object) world.View {
	p, stamp := c.pictures.For(o), c.table.StampFor(o)
	view := world.View{Missing: p.keys == 0, Behind: p.version != o.Version, Settled: p.stationary && !p.paused, Barred: stamp == nil}
	switch {
	case view.Missing || view.Barred || view.Settled && !view.Behind:
	case !after(stamp.Tick, p.newest.tick):
		view.Barred = true
	case o.Role == world.Simulated:
		view.Deviation = p.coast(seconds(stamp.Tick - p.newest.tick)).Deviation(o.State.Pose)
	case c.table.Habits.MindsGaps:
		interval := intervalOf(stamp)
		view.Deviation, view.Due = p.resting(interval).Deviation(o.State.Pose), p.runsOn(interval)
	default:
		view.Deviation, view.Harm = p.skipError(o, stamp)
	}
	return view
}

// runsOn reports whether the client takes the object to be moving beyond its newest key.
func (p *picture) runsOn(interval uint32) bool {
	return !p.stationary && p.velocity != world.Vec3{} || p.resting(interval).Position != p.newest.Position ||
		!p.stationary && p.keys == 2 && p.hasVelocity && p.newest.Position != p.before.Position // a character keeps no velocity
}

// pauses reports whether an update should stop a later client from waiting for the next: that
// may be held back, or the object moves too little to be worth a key in every round.
func (p *picture) pauses(u world.Update, tolerance world.Deviation) bool {
	return u.Sparse || p.keys > 0 && p.newest.Position.Distance(u.Object.State.Position) <= tolerance.Position
}

// skipError is how wrong the picture gets if the newest state is not sent, and harm what
// the player sees of that if the next is. By then the client has only displayed up to the state before this one.
func (p *picture) skipError(o *world.Object, stamp *world.Stamp) (wrong, harm world.Deviation) {
	interval := intervalOf(stamp)
	resting := p.resting(interval)
	stopped := resting.Deviation(o.State.Pose)
	if p.stationary {
		return stopped, stopped
	}
	if stamp.Tick-p.newest.tick > interval {
		return stopped, plus(plus(harm, seenShare, resting.Deviation(o.Former)), lateShare, stopped)
	}
	bend, known := p.bend(o, stamp.Tick)
	if !known {
		return stopped, stopped
	}
	// After a late key, the client gets halfway to where it would stop, on average.
	return plus(bend, lateShare, stopped), plus(bend, lateShare/2, stopped)
}

func plus(d world.Deviation, share float32, other world.Deviation) world.Deviation {
	return world.Deviation{Position: d.Position + share*other.Position, Rotation: d.Rotation + share*other.Rotation}
}

// resting returns where the client leaves an object that gets no more keys.
func (p *picture) resting(interval uint32) world.Pose {
	gap := p.newest.tick - p.before.tick
	if p.stationary || p.keys < 2 || gap > 2*interval || !(p.newest.Position.Distance(p.before.Position) < teleport) {
		return p.newest.Pose
	}
	if p.hasVelocity {
		return p.coast(seconds(interval))
	}
	step := p.newest.Position.Sub(p.before.Position).Scale(float32(interval) / float32(gap))
	return world.Pose{Position: p.newest.Position.Add(step), Rotation: p.newest.Rotation}
}

func (p *picture) coast(seconds float32) world.Pose {
	return world.Pose{
		Position: p.newest.Position.Add(p.velocity.Scale(seconds)),
		Rotation: p.newest.Rotation.Turn(p.spin.Scale(seconds)),
	}
}

// bend estimates how far the newest state lies off the line from the newest key
// to the next state, by taking the acceleration to stay as it is.
func (p *picture) bend(o *world.Object, tick uint32) (world.Deviation, bool) {
	gap := tick - p.newest.tick
	if o.State.Has&world.HasVelocity != 0 {
		elapsed := seconds(gap)
		return world.Deviation{
			Position: o.State.Position.Sub(p.newest.Position).Distance(o.State.Velocity.Scale(elapsed)),
			Rotation: p.newest.Rotation.TurnTo(o.State.Rotation).Distance(o.State.Spin.Scale(elapsed)),
		}, true
	}
	if p.keys < 2 {
		return world.Deviation{}, false
	}
	span := float32(tick - p.before.tick)
	off := p.before.Toward(p.newest.Pose, span/float32(p.newest.tick-p.before.tick)).Deviation(o.State.Pose)
	share := float32(gap) / span
	return world.Deviation{Position: off.Position * share, Rotation: off.Rotation * share}, true
}

// needsFormerKey reports whether the line from the newest key to the state at
// tick would miss the pose that the object had in between. The client inserts
// no hold key for a part, so it would start a movement early, or cut a corner.
func (p *picture) needsFormerKey(o *world.Object, tick uint32, tolerance world.Deviation) bool {
	former := o.FormerStamp
	if p.keys == 0 || former == nil || !after(former.Tick, p.newest.tick) || !after(tick, former.Tick) {
		return false
	}
	shown := p.newest.Toward(o.State.Pose, float32(former.Tick-p.newest.tick)/float32(tick-p.newest.tick))
	return !shown.Deviation(o.Former).Within(tolerance)
}

func intervalOf(stamp *world.Stamp) uint32 {
	return uint32(max(stamp.Header[intervalOffset-stampOffset], 1))
}

func seconds(ticks uint32) float32 { return float32(ticks) / tickRate }
