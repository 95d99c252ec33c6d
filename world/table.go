package world

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"
)

// ErrTableFull is returned for an object beyond a table's limit.
var ErrTableFull = errors.New("too many objects")

// Table holds the newest state of every object that the host has shown one
// player. It is the relay's backlog: a newer state replaces an older one here,
// and never queues behind it.
type Table struct {
	// Anchor is the object that stands for the player, or nil.
	Anchor *Object
	// Facing is the unit direction in which the player looks, or zero if the game does not tell.
	Facing Vec3
	// Habits is kept by the game.
	Habits Habits
	// Counters is shared by everything that works for this player.
	Counters Counters
	// Mentioned, if set, is told of each object that Update or Repeat is called for.
	Mentioned func(*Object)

	limit int
	treat func(Traits) Treatment

	byKey     index
	slots     []*Object // nil where an object was removed
	stirs     []uint32  // by slot: rises when an object changes, is roused or is voided
	freeSlots []int32
	own       []*Object

	newest     *Stamp
	previous   *Stamp
	unbroken   uint64 // since this round, an object that the host leaves out is unchanged
	epochs     uint32
	revision   uint64
	deliveries deliveries
	doubts     doubts
	now        time.Duration // as the roster last heard
	withdraw   time.Duration // the roster's Lifetime.Withdraw
}

// NewTable returns a table for at most limit objects, which treat gives their treatment.
func NewTable(limit int, treat func(Traits) Treatment) *Table {
	return &Table{limit: limit, treat: treat}
}

// Revision rises whenever something changes that could change what should be sent.
func (t *Table) Revision() uint64 { return t.revision }

// Len returns the number of objects.
func (t *Table) Len() int { return len(t.slots) - len(t.freeSlots) }

// All iterates over the objects, in an order that depends only on the table's history.
func (t *Table) All() iter.Seq[*Object] {
	return func(yield func(*Object) bool) {
		for _, o := range t.slots {
			if o != nil && !yield(o) {
				return
			}
		}
	}
}

// CurrentOwn iterates over the owned objects that can be sent, and have a state
// of the newest round. An older one is of no use: its other fields can change unannounced.
func (t *Table) CurrentOwn() iter.Seq[*Object] {
	return func(yield func(*Object) bool) {
		for _, o := range t.own {
			if o.State.Stamp == t.newest && t.Sendable(o) && !yield(o) {
				return
			}
		}
	}
}

// Find returns an object, or nil.
func (t *Table) Find(key Key) *Object { return t.byKey.find(key) }

// Add enters an object that the table does not have yet.
func (t *Table) Add(key Key, traits Traits) (*Object, error) {
	if t.Len() >= t.limit {
		return nil, fmt.Errorf("%w: the limit is %d", ErrTableFull, t.limit)
	}
	o := &Object{Key: key, slot: int32(len(t.slots))}
	if last := len(t.freeSlots) - 1; last >= 0 {
		o.slot, t.freeSlots = t.freeSlots[last], t.freeSlots[:last]
		t.slots[o.slot] = o
	} else {
		t.slots, t.stirs = append(t.slots, o), append(t.stirs, 0)
	}
	t.byKey.add(o)
	t.Describe(o, traits)
	t.Void(o)
	return o, nil
}

// Remove forgets an object, and whatever was still owed for it.
func (t *Table) Remove(o *Object) {
	t.SetRole(o, Watched)
	t.byKey.remove(o.Key)
	t.slots[o.slot] = nil
	t.freeSlots = append(t.freeSlots, o.slot)
	if t.Anchor == o {
		t.Anchor = nil
	}
	t.revision++
}

// Describe replaces an object's traits, and with them its treatment.
func (t *Table) Describe(o *Object, traits Traits) {
	o.treatment = t.treat(traits)
	o.Traits, o.Treatment = traits, &o.treatment
	t.revision++
}

// SetRules gives every object its treatment anew, by other rules.
func (t *Table) SetRules(treat func(Traits) Treatment) {
	t.treat = treat
	for o := range t.All() {
		t.Describe(o, o.Traits)
	}
}

// SetRole changes an object's role. What was sent in one role says nothing about the next.
func (t *Table) SetRole(o *Object, role Role) {
	if o.Role == role {
		return
	}
	if o.Role == Owned {
		t.own = slices.DeleteFunc(t.own, func(other *Object) bool { return other == o })
	}
	if o.Role = role; role == Owned {
		t.own = append(t.own, o)
	}
	t.Void(o)
}

// Void declares that the client has no state for an object, which makes it owed again.
func (t *Table) Void(o *Object) {
	t.epochs++
	o.epoch = t.epochs
	t.stirs[o.slot]++
	t.revision++
}

// Rouse has an object considered again although it has not changed.
func (t *Table) Rouse(o *Object) {
	o.Roused++
	t.stirs[o.slot]++
	t.revision++
}

// Withdraw drops an object's state, so that nothing is sent until the host sends another.
func (t *Table) Withdraw(o *Object) {
	o.State.Stamp = nil
	t.Void(o)
}

// Place says where an object is before it has a state, as a spawn message does.
func (t *Table) Place(o *Object, pose Pose) {
	if o.State.Stamp == nil {
		o.State.Pose, o.State.Has = pose, HasPose
	}
}

// Advance starts a round. With complete set, the game vouches that the objects
// it goes on to leave out of the round have not changed since the round before.
func (t *Table) Advance(stamp *Stamp, complete bool) {
	stamp.round = 1
	if t.newest != nil {
		stamp.round += t.newest.round
	}
	if !complete {
		t.unbroken = stamp.round
	}
	t.previous, t.newest = t.newest, stamp
	t.revision++
}

// Newest returns the stamp of the newest round, or nil.
func (t *Table) Newest() *Stamp { return t.newest }

// Update gives an object a new state, copying its bytes.
func (t *Table) Update(o *Object, state *State) {
	if o.State.Stamp != nil && bytes.Equal(o.State.Record, state.Record) {
		t.Repeat(o, state.Stamp)
		return
	}
	t.shiftFormer(o, state.Stamp)
	if !bytes.Equal(o.State.Opaque, state.Opaque) {
		o.OpaqueVersion++
	}
	opaque := append(o.State.Opaque[:0], state.Opaque...)
	record := append(o.State.Record[:0], state.Record...)
	o.State = *state
	o.State.Opaque, o.State.Record = opaque, record
	o.changed = state.Stamp
	o.Version++
	t.stirs[o.slot]++
}

// Repeat notes that the host has sent an object's record again, unchanged.
func (t *Table) Repeat(o *Object, stamp *Stamp) {
	t.shiftFormer(o, stamp)
	o.State.Stamp = stamp
}

func (t *Table) shiftFormer(o *Object, next *Stamp) {
	if t.Mentioned != nil {
		t.Mentioned(o)
	}
	o.Earlier, o.EarlierStamp = o.Former, o.FormerStamp
	o.Former, o.FormerStamp = o.State.Pose, o.State.Stamp
	if next == t.newest && o.FormerStamp != next && t.vouched(o) {
		o.FormerStamp = t.previous
	}
	t.revision++
}

func (t *Table) vouched(o *Object) bool {
	return o.State.Stamp != nil && o.State.Stamp.round >= max(t.unbroken, 1)
}

// HoldsAt returns the newest stamp at which an object's state is known to be true.
func (t *Table) HoldsAt(o *Object) *Stamp {
	if t.vouched(o) {
		return t.newest
	}
	return o.State.Stamp
}

// StampFor returns the stamp under which an object can be sent now, or nil. A
// client judges a body that it simulates against the newest round alone.
func (t *Table) StampFor(o *Object) *Stamp {
	stamp := t.HoldsAt(o)
	if o.Role != Simulated {
		return stamp
	}
	if stamp == t.newest || o.State.Asleep {
		return t.newest
	}
	return nil
}

// Still reports whether there is no sign that an object is moving.
func (t *Table) Still(o *Object) bool {
	if o.State.Asleep || t.HoldsAt(o) != o.changed {
		return true
	}
	return o.FormerStamp == nil && o.State.Velocity == Vec3{} && o.State.Spin == Vec3{}
}
