// Package world is the vocabulary that the relay's parts share: messages,
// objects, their states, and the table of what one player has been shown by the host.
package world

import "time"

// Key identifies an object within one player's table. Only the game knows what it means.
type Key uint64

// Stamp is the moment that a state describes. The states of one message share
// it, and it does not change once the table has seen it.
type Stamp struct {
	Header  []byte // the source message's header, which travels with its states
	Tick    uint32
	HasTick bool
	// Period is how long after this one the next round is expected, or zero if unknown.
	Period time.Duration

	round uint64 // position among the table's rounds; zero for a straggler
}

// Fields says which optional parts of a State are present.
type Fields uint8

// The optional parts of a State.
const (
	HasPose     Fields = 1 << iota
	HasVelocity        // linear and angular
	HasScale
)

// State is one object at one moment.
type State struct {
	Stamp *Stamp // nil until the host has sent a state
	Pose
	Velocity Vec3 // units a second
	Spin     Vec3 // radians a second, about world axes
	Scale    Vec3
	Has      Fields
	Asleep   bool   // the host says that the object is at rest
	Pushable bool   // the client may move the object by itself, and only a state puts it back
	Opaque   []byte // the fields that are not motion; any change to them is owed
	Record   []byte // the whole record, as the host sent it
}

// Role is what the client does with an object's states.
type Role uint8

// The roles.
const (
	Watched   Role = iota // it displays them
	Owned                 // it corrects its own prediction with them: they go first, together and unchanged
	Simulated             // it feeds them to its own physics: they may be withheld, but not changed
)

// Traits is what rules can match.
type Traits struct {
	ID     uint64
	Prefab string
	Class  string
	Kind   string
}

// Object is one entry of a Table. Its fields are for reading; the table's methods change them.
type Object struct {
	// Version rises whenever the record changes, and OpaqueVersion when its opaque bytes do.
	Version       uint32
	OpaqueVersion uint32
	// Roused rises when the client's picture turns out to be other than it was thought.
	Roused uint32

	slot  int32
	epoch uint32 // renewed when the client's copy is void
	gate  gate

	// Owed is kept by the policy: an update is waiting to be sent.
	Owed bool
	// Steered is kept by the game: the client moves the object by input, so that it cannot be left behind at the radius.
	Steered bool

	Role Role
	presence
	State State

	// Former is the pose before the newest record, and FormerStamp the last
	// moment at which it is known to have held. That is nil for a first record.
	// Earlier and EarlierStamp are what those were before.
	Former, Earlier           Pose
	FormerStamp, EarlierStamp *Stamp

	changed   *Stamp // when the record last changed
	Key       Key
	Treatment *Treatment // its own copy of its rule's
	treatment Treatment
	Traits    Traits
}

// Notes holds one part's private facts about each object of a table. A note
// starts as the zero value, and starts again when the client's copy of the object is void.
type Notes[T any] struct {
	pages []*[notesInPage]note[T] // so that growing copies nothing, and a few notes take little
}

const notesInPage = 32

type note[T any] struct {
	epoch uint32
	value T
}

// For returns the note on an object. The pointer is good until the next call.
func (n *Notes[T]) For(o *Object) *T {
	page := int(uint32(o.slot) / notesInPage)
	if missing := page + 1 - len(n.pages); missing > 0 {
		n.pages = append(n.pages, make([]*[notesInPage]note[T], missing)...)
	}
	if n.pages[page] == nil {
		n.pages[page] = new([notesInPage]note[T])
	}
	slot := &n.pages[page][uint32(o.slot)%notesInPage]
	if slot.epoch != o.epoch {
		*slot = note[T]{epoch: o.epoch}
	}
	return &slot.value
}
