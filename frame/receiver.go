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
	}
	return &r.stamp, r.sightings, nil
}

func (r *Receiver) apply(f *codec.Frame, u *codec.Update) {
	o := r.objects[u.Key]
	switch {
	case o == nil && (u.Form >= codec.Freeze || f.Late):
		return // a late frame must not bring back what has been forgotten; its updates count as lost anyway
	case o == nil:
		o = &copyOf{key: u.Key}
		r.objects[u.Key] = o
	case o.number > f.Number:
		return
	}
	o.number = f.Number
	if o.frozen = u.Form >= codec.Freeze; o.frozen {
		if u.Form == codec.Forget {
			delete(r.objects, u.Key)
		}
		return
	}
	s := &u.State
	wasResting := o.strategy == codec.Rest
	o.picture = r.pictureOf(s, u.Base)
	if int(o.strategy) >= len(r.strategies) {
		o.strategy = numberOff
	}
	o.shownBytes, o.bytes = o.bytes, append(o.shownBytes[:0], s.Bytes...)
	formerVerbatim := o.verbatim
	o.role, o.has, o.scale, o.verbatim = s.Role, s.Has, s.Scale(), s.Verbatim

	// A client keeps the first state that it gets for a tick, so a correction that comes second waits for the next.
	if s.Verbatim || !o.everShown || o.shownTick != f.Tick {
		former, formerTick := o.shown, o.shownTick
		waking := o.everShown && o.role == world.Watched && (wasResting || f.Tick-formerTick >= r.inactivity)
		sighting := r.show(o, o.track.Last.Pose, f.Tick)
		if waking && formerVerbatim == s.Verbatim && (former != o.shown || s.Verbatim && !bytes.Equal(o.bytes, o.shownBytes)) {
			sighting.Waking, sighting.Former, sighting.FormerTick = true, former, formerTick
			if s.Verbatim {
				sighting.FormerRecord = o.shownBytes
			}
		}
		if !o.moving() {
			o.frozen = true // there is nothing more to show
			return
		}
	}
	if !o.listed {
		o.listed, r.moving = true, append(r.moving, o)
	}
}

// confirm gives a new tick to every reconstruction that the sender has let stand.
func (r *Receiver) confirm(tick uint32) {
	r.moving = slices.DeleteFunc(r.moving, func(o *copyOf) bool {
		age := int32(tick - o.tick)
		if o.frozen || age > int32(r.horizon) {
			o.listed = false
		} else if age > 0 && int32(tick-o.shownTick) > 0 {
			r.show(o, r.poseAt(&o.picture, tick), tick)
			o.listed = o.moving()
		}
		return !o.listed
	})
}

func (r *Receiver) show(o *copyOf, pose world.Pose, tick uint32) *world.Sighting {
	o.shown, o.shownTick, o.everShown = pose, tick, true
	r.sightings = append(r.sightings, world.Sighting{Key: o.key, Role: o.role, State: world.State{
		Stamp: &r.stamp, Pose: pose, Velocity: o.track.Last.Velocity, Spin: o.track.Last.Spin,
		Scale: o.scale, Has: o.has, Asleep: o.strategy == codec.Rest,
	}})
	sighting := &r.sightings[len(r.sightings)-1]
	if o.verbatim {
		sighting.State.Record = o.bytes
	} else {
		sighting.State.Opaque = o.bytes
	}
	return sighting
}
