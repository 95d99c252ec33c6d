package godot4

import (
	"slices"

	"snaprelay/games/internal/records"
	"snaprelay/games/outline"
	"snaprelay/world"
)

const (
	reliableChannel = 0
	// scaleTolerance is above the noise in a scale that was worked out from a matrix.
	scaleTolerance = 0.001
)

// output is the native one. A packet holds either SYNC messages or deltas.
//
// A delta has no time by which the client could refuse a late one, and the client logs an error for one whose synchronizer
// it lacks. So deltas stay on the host's channel, reliable or sequenced, where none can pass a SPAWN, a DESPAWN or an older delta.
type output struct {
	*records.Packer
	watches    map[world.Key]*watch
	pictures   world.Notes[picture]
	deltas     deltaPacket
	room       world.Room
	unreliable bool // deltas may be, until the last
}

// picture is what the client was last sent of an object's motion.
type picture struct {
	sent, measured, settled bool
	opaque                  uint32
	pose                    world.Pose
	scale, velocity, spin   world.Vec3
}

// View implements world.Receiver. A velocity that is off counts for the error that it would soon add up to.
func (out *output) View(o *world.Object) (view world.View) {
	state, w := &o.State, out.watches[o.Key]
	if w == nil {
		if view = out.Packer.View(o); state.Has&measured == 0 {
			return view
		}
	}
	p := out.pictures.For(o)
	if w != nil {
		view = world.View{Behind: w.owed != 0, Settled: p.settled && w.isSettled(), Missing: w.owed != 0, Reliable: true}
	}
	if view.Behind && p.sent && p.measured && state.Has&measured != 0 {
		view.Missing = p.opaque != o.OpaqueVersion || !(p.scale.Distance(state.Scale) < scaleTolerance)
		view.Deviation = p.pose.Deviation(state.Pose)
		view.Deviation.Position = max(view.Deviation.Position, p.velocity.Distance(state.Velocity)/outline.RateFactor)
		view.Deviation.Rotation = max(view.Deviation.Rotation, p.spin.Distance(state.Spin)/outline.RateFactor)
	}
	return view
}

// Open implements world.Packer.
func (out *output) Open(room world.Room) {
	out.room = room
	out.deltas.reset(room.MessageCost)
	out.Packer.Open(room)
}

// Add implements world.Packer.
func (out *output) Add(u world.Update) world.Fit {
	w, delivery := out.watches[u.Object.Key], world.Reliable
	if out.unreliable && !u.Final {
		delivery = world.Sequenced
	}
	switch {
	case w != nil && w.isSettled(): // what has gone reliably needs no repeat
	case w != nil && out.Packer.Size() > 0, w == nil && out.deltas.size > 0:
		return world.Later
	case w == nil:
		if fit := out.Packer.Add(u); fit != world.Added || u.Object.State.Has&measured == 0 {
			return fit
		}
	case !out.deltas.add(w, delivery, out.room):
		return world.Full
	}
	out.note(u.Object, u.Final)
	return world.Added
}

func (out *output) note(o *world.Object, settled bool) {
	s := &o.State
	*out.pictures.For(o) = picture{true, s.Has&measured != 0, settled, o.OpaqueVersion, s.Pose, s.Scale, s.Velocity, s.Spin}
}

// Size implements world.Packer.
func (out *output) Size() int { return out.Packer.Size() + out.deltas.size }

// Seal implements world.Packer.
func (out *output) Seal(into []world.Message) []world.Message {
	return append(out.Packer.Seal(into), out.deltas.messages...)
}

// deltaPacket has a delta for each origin and delivery.
type deltaPacket struct {
	messages          []world.Message
	routes            []route // of each
	size, messageCost int
	record            []byte
}

type route struct {
	origin   uint32
	delivery world.Delivery
}

func (p *deltaPacket) reset(messageCost int) {
	p.messages, p.routes, p.size, p.messageCost = p.messages[:0], p.routes[:0], 0, messageCost
}

// add puts in what a watch owes, if that fits. In a whole room, a first record always does.
func (p *deltaPacket) add(w *watch, delivery world.Delivery, room world.Room) bool {
	mask, way := w.owed|w.unsure, route{w.origin, delivery}
	p.record = appendDelta(p.record[:0], w.id, mask, w.properties, w.body)
	var storage [sysHeaderBytes + 1]byte
	head, size, i := storage[:0], len(p.record), slices.Index(p.routes, way)
	if i < 0 {
		if w.origin != serverID {
			head = le.AppendUint32(append(head, commandSys, sysRelay), w.origin)
		}
		head = append(head, commandSync|deltaFlag)
		size += len(head) + min(len(p.messages), 1)*p.messageCost
	}
	if p.size+size > room.Bytes && (p.size > 0 || !room.Whole) {
		return false
	}
	if i < 0 {
		i, p.routes = len(p.routes), append(p.routes, way)
		p.messages = slices.Grow(p.messages, 1)[:i+1]
		p.messages[i] = world.Message{Data: append(p.messages[i].Data[:0], head...), Channel: reliableChannel, Delivery: delivery}
	}
	p.messages[i].Data, p.size = append(p.messages[i].Data, p.record...), p.size+size
	if w.owed, w.unsure = 0, mask; delivery == world.Reliable {
		w.unsure = 0
	}
	return true
}
