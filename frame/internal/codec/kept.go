package codec

import (
	"bytes"
	"sync"

	"snaprelay/world"
)

// Kept holds a state. Most of a large world is nothing but a resting pose, which takes a third of the room here.
type Kept struct {
	whole *State // nil for such a pose

	position        vec
	rotation        [4]int32
	tick            uint32
	classes         [2][3]uint8
	role            world.Role
	has             world.Fields
	linear, angular Detail
}

var states = sync.Pool{New: func() any { return new(State) }}

// NewState returns a state of any content, to be written and then given to Keep or Free.
func NewState() *State { return states.Get().(*State) }

// Free gives up a state that came from NewState.
func (s *State) Free() { states.Put(s) }

// Keep takes over a state.
func Keep(s *State) Kept {
	q := &s.rotation
	k := Kept{
		position: s.position, rotation: [4]int32{int32(q.v.x), int32(q.v.y), int32(q.v.z), int32(q.w)},
		tick: s.Tick, classes: s.classes, role: s.Role, has: s.Has, linear: s.linear, angular: s.angular,
	}
	if s.Strategy == Rest && !s.Verbatim && len(s.Bytes) == 0 && s.kinematics == k.kinematics() && s.scale == [3]int32{} && s.shape == (shape{}) {
		s.Free()
		return k
	}
	const spareBytes = 256
	if cap(s.Bytes) > 2*len(s.Bytes)+spareBytes { // the room is left from some larger record
		s.Bytes = bytes.Clone(s.Bytes)
	}
	return Kept{whole: s}
}

func (k *Kept) kinematics() kinematics {
	q := &k.rotation
	return kinematics{position: k.position, rotation: quat{vec{int64(q[0]), int64(q[1]), int64(q[2])}, int64(q[3])}}
}

// State returns the state, which it may build in scratch.
func (k *Kept) State(scratch *State) *State {
	if k.whole != nil {
		return k.whole
	}
	*scratch = State{Tick: k.tick, Role: k.role, Has: k.has, kinematics: k.kinematics(), linear: k.linear, angular: k.angular, classes: k.classes}
	return scratch
}

// Prefetch reads a little of each part of the state.
func (k *Kept) Prefetch() uint32 {
	if s := k.whole; s != nil {
		return s.Tick + uint32(s.velocity.z+s.rotation.w)
	}
	return 0
}

// Free empties k.
func (k *Kept) Free() {
	if k.whole != nil {
		k.whole.Free()
	}
	*k = Kept{}
}
