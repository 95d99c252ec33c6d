// Package outline is how a game says where its messages hold motion.
//
// With frames, an outlined message reaches the client as the host sent it: the same rows in the same
// order, and every byte the same, except that the numbers of its Values are only within the tolerance.
// The player's end does that without knowing the game.
package outline

import (
	"time"

	"snaprelay/world"
)

// RateFactor turns a tolerance of position or rotation into that of velocity or spin: the
// error that would add up to it in one round at 20 Hz.
const RateFactor = 20

// Game is a games.Game whose messages can be outlined.
type Game interface {
	// NewOutliner starts on the messages of one player.
	NewOutliner() Outliner
	// FitsFrames reports whether a player's end that has only version 1 of frames can rebuild
	// the game from its settings. If not, such an end gets the native output.
	FitsFrames() bool
}

// Outliner is shown every message from the host in turn. It may also be a games.Greeter and a Locator.
type Outliner interface {
	// Outline fills in an outline that has been Reset, and changes nothing in the message. A message
	// without rows is not state, and passes untouched. So does one for which there is an error.
	Outline(now time.Time, m world.Message, into *Outline) error
}

// Locator is an Outliner for a client that may move its player itself, and is then never sent that state.
type Locator interface {
	// Locate returns the player's position, if a message from the player has it.
	Locate(m world.Message) (world.Vec3, bool)
}

// Outline describes one message. It is read before the Outliner's next call, so that may reuse all storage.
type Outline struct {
	// Kind is shared by the messages that follow on from each other, such as the calls of one method on one node.
	// The bytes before, between and after the rows are coded against those of the last of its kind.
	Kind uint64
	// Replaceable says that the next message of its Kind makes this one needless, so that a link
	// which is too slow may skip it, and that the client can take it late if it is the last.
	Replaceable bool
	// Delivery is how the message travels and is delivered. It is the host's, unless the game knows
	// that the message was made reliable only by its size.
	Delivery world.Delivery
	// Removes says that the message may remove objects from the client, so that no earlier state may be repeated after it.
	Removes bool
	// Rows are in the order of their bytes, and do not overlap.
	Rows []Row
}

// Reset empties the outline for a message.
func (o *Outline) Reset(m world.Message) { *o = Outline{Delivery: m.Delivery, Rows: o.Rows[:0]} }

// Row is the part of a message that describes one object, or one property of it.
type Row struct {
	// Key is the same in each message that has this object, whatever its Kind. A key that is
	// reused for another object costs a few bytes, and does no other harm. See KeyOf.
	Key world.Key
	// Start and End are offsets in the message.
	Start, End int
	// Values do not overlap. Each Meaning has its axes once, and rotation and spin one form. A row has at most MostNumbers.
	Values []Value
	// Own says that the object is the player's, and so keeps every bit.
	Own bool
	// Traits are what the policy's rules match.
	Traits world.Traits
}

// KeyOf mixes the numbers that identify an object, or a kind of message, into one.
func KeyOf(parts ...uint64) world.Key {
	const golden, spread = 0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9
	var key uint64
	for _, part := range parts {
		key = (key + golden) ^ part
		key = (key ^ key>>32) * spread
		key = (key ^ key>>29) * spread
	}
	return world.Key(key ^ key>>32)
}
