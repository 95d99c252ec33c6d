package frame

import (
	"bytes"
	"slices"

	"snaprelay/frame/internal/codec"
	"snaprelay/world"
)

// Receiver turns frames back into states.
type Receiver struct {
	shared
	reader     *codec.Reader
	inactivity uint32
	objects    map[world.Key]*copyOf
	moving     []*copyOf
	sightings  []world.Sighting
	stamp      world.Stamp
	bytes      int // allocated for the copies' records
}

// copyOf is the receiver's copy of one object.
type copyOf struct {
	picture
	key      world.Key
	number   uint64 // of the frame with its newest update or notice
	role     world.Role
	has      world.Fields
	scale    world.Vec3
	bytes    []byte
	verbatim bool // bytes is the whole record
	frozen   bool
	listed   bool // it is in Receiver.moving
	late     bool // its newest update came in a late frame

	shown      world.Pose // as last handed out
	shownTick  uint32
	shownBytes []byte
	everShown  bool
}

// NewReceiver returns a receiver for the frames of one Sender with the same settings.
func NewReceiver(s Settings) (*Receiver, error) {
	d, err := s.derive()
	if err != nil {
		return nil, err
	}
	return &Receiver{shared: d, reader: codec.NewReader(d.params, nil), inactivity: d.ticks(s.Inactivity), objects: map[world.Key]*copyOf{}}, nil
}

// AppendAck appends the message that tells the sender what has arrived. It is
// due after every batch of frames, and at least after every 16.
func (r *Receiver) AppendAck(dst []byte) []byte { return r.reader.AppendAck(dst) }

// Receive decodes a frame. It returns the frame's stamp and the objects that
// are known at that moment, which are good until the next call. For a repeat the
// stamp is nil. After an error nothing has changed.
func (r *Receiver) Receive(message []byte) (*world.Stamp, []world.Sighting, error) {
	if r.bytes > codec.MostHeld {
		return nil, nil, codec.ErrTooMany
	}
	f, err := r.reader.Read(message)
	if f == nil {
		return nil, nil, err
	}
	r.stamp = world.Stamp{Header: f.Bytes, Tick: f.Tick, HasTick: true}
	r.sightings = r.sightings[:0]
	for i := range f.Updates {
		r.apply(f, &f.Updates[i])
	}
	// With a frame of the round missing, any object might have been corrected in it.
	if f.Closing > 0 && r.reader.HasAll(f.Number, f.Closing) {
		r.confirm(f.Tick)
	} else if len(r.moving) > 2*len(r.objects) { // forgotten objects must not pile up while no round closes
		r.moving = slices.DeleteFunc(r.moving, func(o *copyOf) bool { return r.objects[o.key] != o })
	}
	return &r.stamp, r.sightings, nil
}

func (r *Receiver) apply(f *codec.Frame, u *codec.Update) {
	o := r.objects[u.Key]
	// A late frame must not bring back what has been forgotten. Its updates count as lost anyway.
	if o == nil && (u.Form >= codec.Freeze || f.Late) || o != nil && o.number > f.Number {
		if u.Form < codec.Freeze && u.State.Role == world.Owned { // the frame's Simulated records need it
			own := copyOf{key: u.Key, role: world.Owned, verbatim: true, bytes: u.State.Bytes}
			r.depict(&own.picture, &u.State, nil)
			r.show(&own, &own.track.Last.Pose)
		}
		return
	}
	if o == nil {
		o = &copyOf{key: u.Key}
		r.objects[u.Key] = o
	}
	o.number = f.Number
	r.bytes -= cap(o.bytes) + cap(o.shownBytes)
	if o.frozen = u.Form >= codec.Freeze; u.Form == codec.Forget {
		delete(r.objects, u.Key)
		o.bytes, o.shownBytes = nil, nil
	} else if !o.frozen {
		if !o.hasAlready(u) {
			r.update(o, u)
		}
		o.late = f.Late
	}
	r.bytes += cap(o.bytes) + cap(o.shownBytes)
}

// hasAlready reports whether an update only repairs a record with no pose, which came too late to be acknowledged.
func (o *copyOf) hasAlready(u *codec.Update) bool {
	s := &u.State
	return o.late && u.Base != nil && s.Role == world.Watched && s.Has&world.HasPose == 0 && s.Tick == o.tick && bytes.Equal(s.Bytes, o.bytes)
}

func (r *Receiver) update(o *copyOf, u *codec.Update) {
	s := &u.State
	wasResting, wasVerbatim := o.strategy == codec.Rest, o.verbatim
	r.depict(&o.picture, s, u.Base)
	o.shownBytes, o.bytes = o.bytes, append(o.shownBytes[:0], s.Bytes...)
	o.role, o.has, o.scale, o.verbatim = s.Role, s.Has, s.Scale(), s.Verbatim
	pose := &o.track.Last.Pose
	sighting := r.show(o, pose)

	// A client keeps the first state that it gets for a tick, so a resting state that comes second is repeated
	// under the next. Ticks further back than any reconstruction reaches belong to a host that has started again.
	if o.everShown && o.shownTick-s.Tick <= r.horizon {
		o.frozen = !o.moving() && (o.strategy != codec.Rest || s.Verbatim || wasResting && !o.listed && o.shown == *pose)
	} else {
		// An update with no baseline may be of another object under the same key.
		idle := wasResting || int32(s.Tick-o.shownTick) >= int32(r.inactivity)
		if idle && o.everShown && u.Base != nil && o.role == world.Watched && wasVerbatim == s.Verbatim &&
			(o.shown != *pose || s.Verbatim && !bytes.Equal(o.bytes, o.shownBytes)) {
			sighting.Waking, sighting.Former, sighting.FormerTick = true, o.shown, o.shownTick
			if s.Verbatim {
				sighting.FormerRecord = o.shownBytes
			}
		}
		o.shown, o.shownTick, o.everShown, o.frozen = *pose, s.Tick, true, !o.moving()
	}
	if !o.frozen && !o.listed {
		o.listed, r.moving = true, append(r.moving, o)
	}
}

// confirm gives a new tick to every reconstruction that the sender has let stand.
func (r *Receiver) confirm(tick uint32) {
	r.moving = slices.DeleteFunc(r.moving, func(o *copyOf) bool {
		age := int32(tick - o.tick)
		if o.frozen || o.moving() && age > int32(r.horizon) {
			o.listed = false
		} else if age > 0 && int32(tick-o.shownTick) > 0 {
			o.shown, o.shownTick, o.listed = r.poseAt(&o.picture, tick), tick, o.moving()
			r.show(o, &o.shown)
		}
		return !o.listed
	})
}

func (r *Receiver) show(o *copyOf, pose *world.Pose) *world.Sighting {
	r.sightings = append(r.sightings, world.Sighting{})
	sighting := &r.sightings[len(r.sightings)-1]
	state := &sighting.State
	sighting.Key, sighting.Role = o.key, o.role
	state.Stamp, state.Pose, state.Velocity, state.Spin = &r.stamp, *pose, o.track.Last.Velocity, o.track.Last.Spin
	state.Scale, state.Has, state.Asleep = o.scale, o.has, o.strategy == codec.Rest
	if o.verbatim {
		state.Record = o.bytes
	} else {
		state.Opaque = o.bytes
	}
	return sighting
}
