package godot4

import (
	"math/bits"
	"slices"
	"time"

	"snaprelay/games"
	"snaprelay/world"
)

// watch holds the newest value of each "on change" property of a synchronizer that is motion.
// A host sends each value once, so the relay owes it until it has gone.
type watch struct {
	address
	object     *world.Object
	properties []property // within body, by index
	body       []byte
	hostBytes  int    // of the last delta, which may have had only some of them
	owed       uint64 // the mask of those that the client has not been sent
	unsure     uint64 // of those that it has been sent only unreliably
	// queued is the mask of those that may have an older value among the forwarded messages, which state could overtake.
	queued uint64
}

// decodeDelta takes the motion out of a delta, and forwards the other properties, which may be events.
func (s *session) decodeDelta(now time.Time, from *origin, r *reader, m *world.Message) (games.Verdict, error) {
	s.audit.heard(now)
	if !s.game.watches {
		return games.Forward, nil
	}
	whole := *r
	for _, _, _, ok := whole.delta(); ok; _, _, _, ok = whole.delta() {
	}
	if whole.failed {
		return games.Forward, whole.err("a record of a delta")
	}
	head, rest := r.offset, append(s.stripped[:0], m.Data[:r.offset]...)
	var stamp *world.Stamp
	for id, mask, body, ok := r.delta(); ok; id, mask, body, ok = r.delta() {
		w, properties, taken := s.watchFor(from, id, mask, body)
		if taken == 0 {
			rest = append(rest, m.Data[r.offset-len(body)-deltaHeaderBytes:r.offset]...)
			continue
		}
		if stamp == nil {
			stamp = s.stampForDelta(now, from, w)
		}
		if s.take(w, stamp, properties, taken, body); mask != taken {
			rest = appendDelta(rest, id, mask&^taken, properties, body)
		}
	}
	switch s.stripped = rest; {
	case stamp == nil:
	case len(rest) == head:
		return games.PartOfRound, nil
	default:
		m.Data = slices.Clone(rest)
	}
	return games.Forward, nil
}

// watchFor returns the properties of a delta's record, and the mask of those that its synchronizer's watch is to take.
func (s *session) watchFor(from *origin, id uint32, mask uint64, body []byte) (w *watch, properties []property, taken uint64) {
	sync := from.synchronizers[id]
	if id&pathFlag != 0 {
		sync, _ = s.synchronizer(from, id) // beyond the limits, its deltas pass
	}
	if sync != nil && sync.place.entry != nil && len(sync.place.entry.slots[onChange]) > 0 {
		properties, taken = s.motionOf(sync, mask, body)
	}
	if w = from.watches[id]; w == nil && taken != 0 {
		if w = s.enterWatch(from, sync); w == nil {
			return nil, nil, 0
		}
	}
	if passed := mask &^ taken; w != nil {
		w.owed, w.unsure, w.queued = w.owed&^passed, w.unsure&^passed, w.queued|passed
	}
	return w, properties, taken
}

func (s *session) motionOf(sync *synchronizer, mask uint64, body []byte) (properties []property, motion uint64) {
	if sync.object.State.Stamp == nil {
		s.lives.Heard(sync.object, s.someStamp())
	}
	if sync.own {
		sync.place.trust()
	}
	properties = s.delta(&sync.place, sync.origin, mask, body)
	if sync.own { // it passes at once, and as it is
		state := world.State{Pose: s.player.pose}
		if readMotion(&state, properties, body); state.Has&world.HasPose != 0 && finite(&state) {
			s.player.pose = state.Pose
			s.placeStandIn()
		}
		return nil, 0
	}
	if len(properties) == 0 || len(properties) != bits.OnesCount64(mask) || properties[len(properties)-1].end != len(body) {
		return nil, 0
	}
	for i := range properties {
		if properties[i].isMotion() {
			motion |= 1 << properties[i].index
		}
	}
	return properties, motion
}

// stampForDelta joins the round of the SYNC messages that the same poll has just sent, if there were any.
func (s *session) stampForDelta(now time.Time, from *origin, first *watch) *world.Stamp {
	s.table.Rouse(first.object) // that round may have been planned already
	if from.id == serverID {
		s.deltaAt = now
	} else if s.serverLeads(now) {
		return s.table.Newest()
	}
	return s.rounds.Stamp(s.table, now, nil, first.object.State.Stamp == s.table.Newest())
}

func (s *session) take(w *watch, stamp *world.Stamp, properties []property, taken uint64, body []byte) {
	if w.queued&taken != 0 {
		s.table.Await(w.object, s.table.Receipt())
		w.queued = 0
	}
	w.owed, w.hostBytes = w.owed|taken, 0
	for _, p := range properties {
		if p.isMotion() {
			w.hostBytes += p.end - p.start
			w.set(p, body[p.start:p.end])
		}
	}
	s.state = world.State{Stamp: stamp, Record: append(s.state.Record[:0], w.body...), Opaque: s.state.Opaque[:0]}
	measure(&s.state, w.properties, w.body)
	s.lives.Heard(w.object, stamp)
	s.table.Update(w.object, &s.state)
}

// HostBytes returns what an object's newest state took of the host's message.
func (s *session) HostBytes(o *world.Object) int {
	if w := s.output.watches[o.Key]; w != nil {
		return w.hostBytes
	}
	return len(o.State.Record)
}

// set replaces or adds the value of a property. A float's width follows its value.
func (w *watch) set(p property, value []byte) {
	i, known := slices.BinarySearchFunc(w.properties, p.index, func(held property, index int) int { return held.index - index })
	if !known {
		if p.span = (span{}); i > 0 {
			p.span = span{w.properties[i-1].end, w.properties[i-1].end}
		}
		w.properties = slices.Insert(w.properties, i, p)
	}
	held := &w.properties[i]
	growth := len(value) - (held.end - held.start)
	w.body = slices.Replace(w.body, held.start, held.end, value...)
	held.end, held.slot, held.shape = held.end+growth, p.slot, p.shape
	for later := i + 1; later < len(w.properties); later++ {
		w.properties[later].start += growth
		w.properties[later].end += growth
	}
}

// appendDelta appends a delta's record with the properties that are in a mask.
func appendDelta(dst []byte, id uint32, mask uint64, properties []property, body []byte) []byte {
	dst = le.AppendUint32(le.AppendUint64(le.AppendUint32(dst, id), mask), 0)
	start := len(dst)
	for i := range properties {
		if p := &properties[i]; mask>>p.index&1 != 0 {
			dst = append(dst, body[p.start:p.end]...)
		}
	}
	le.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}
