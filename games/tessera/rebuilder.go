package tessera

import (
	"slices"

	"snaprelay/games"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// rebuiltPart is the size of a part for the hop to the client, which stays under ENet's fragment threshold.
const rebuiltPart = 1200

// Rebuilder implements games.Game.
func (Game) Rebuilder() games.Rebuilder { return &rebuilder{} }

// rebuilder writes parts for a client on the same machine, where size costs nothing.
type rebuilder struct {
	out      []world.Message
	newest   uint32
	started  bool
	own      []byte
	ownCount int
	record   []byte
	open     part
	stops    stops
}

// Rebuild implements games.Rebuilder.
func (r *rebuilder) Rebuild(into []world.Message, stamp *world.Stamp, objects []world.Sighting) []world.Message {
	if len(stamp.Header) != countOffset-stampOffset {
		return into
	}
	r.out, r.own, r.ownCount = into, r.own[:0], 0
	predicted := false
	for i := range objects {
		o := &objects[i]
		if predicted = predicted || o.Role == world.Simulated; o.Role == world.Owned {
			r.own = appendSighting(r.own, o.Key, o.State.Record, o.State.Pose, false)
			r.ownCount++
		}
	}
	// The client takes its clock from the first part of a tick, and its own records from any.
	fresh := !r.started || stamp.Tick != r.newest
	if r.newest, r.started = stamp.Tick, true; fresh || r.ownCount > 0 && !predicted {
		r.open.start(stamp, false)
		r.open.add(r.own, r.ownCount)
		r.emit()
	}
	r.writeStops(stamp, objects)

	before := &world.Stamp{Header: stamp.Header, Tick: stamp.Tick - intervalOf(stamp)}
	r.write(before, false, objects, func(o *world.Sighting) {
		if o.Waking && after(before.Tick, o.FormerTick) {
			r.record = appendSighting(r.record, o.Key, o.FormerRecord, o.Former, false)
		}
	})
	for _, final := range []bool{false, true} {
		r.write(stamp, final, objects, func(o *world.Sighting) {
			if o.Role == world.Watched && o.State.Asleep == final {
				r.encode(o)
			}
		})
	}
	r.writePredicted(stamp, objects)
	into, r.out = r.out, nil
	return into
}

func (r *rebuilder) encode(o *world.Sighting) {
	// A verbatim record keeps its flags, unless the client would go on waiting for the next.
	asleep := o.State.Asleep && (o.State.Record == nil || o.Role == world.Watched && r.stops.moving != nil)
	r.record = appendSighting(r.record[:0], o.Key, o.State.Record, o.State.Pose, asleep)
}

// appendSighting appends a record that came verbatim, or else makes one that the client can only take as a key.
func appendSighting(dst []byte, key world.Key, verbatim []byte, pose world.Pose, asleep bool) []byte {
	if dst = wire.AppendID(dst, uint32(key)); len(verbatim) > 0 {
		return appendKept(dst, verbatim, asleep)
	}
	return wire.AppendBody(dst, wire.ExactTransform, &wire.Body{Pose: pose}, asleep)
}

// write makes parts of the objects for which encode fills r.record.
func (r *rebuilder) write(stamp *world.Stamp, reliable bool, objects []world.Sighting, encode func(*world.Sighting)) {
	r.open.start(stamp, reliable)
	for i := range objects {
		r.record = r.record[:0]
		if encode(&objects[i]); len(r.record) == 0 {
			continue
		}
		if len(r.open.data)+len(r.record) > rebuiltPart && r.open.count > 0 {
			r.emit()
			r.open.start(stamp, reliable)
		}
		r.open.add(r.record, 1)
	}
	if r.open.count > 0 {
		r.emit()
	}
}

// writePredicted makes one part of a frame's Predicted records, so that the client replays its physics once.
func (r *rebuilder) writePredicted(stamp *world.Stamp, objects []world.Sighting) {
	r.open.start(stamp, false)
	r.open.add(r.own, r.ownCount)
	for i := range objects {
		if objects[i].Role == world.Simulated {
			r.encode(&objects[i])
			r.open.add(r.record, 1)
		}
	}
	if r.open.count > r.ownCount {
		r.emit()
	}
}

func (r *rebuilder) emit() {
	r.out = append(r.out, r.open.message(slices.Clone(r.open.finish())))
}
