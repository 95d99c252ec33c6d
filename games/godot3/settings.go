// Package godot3 reads the high-level multiplayer API of Godot 3. The engine does
// not say which calls are state, so the settings do, by writing them as a script would.
package godot3

import "time"

// Settings describes one game. What it does not name passes untouched.
type Settings struct {
	// State lists the calls and properties of which only the newest matters.
	State []Rule `json:"state,omitempty"`
	// Spawn and Despawn list the calls that create and remove objects, or that name the player's own.
	Spawn   []Rule `json:"spawn,omitempty"`
	Despawn []Rule `json:"despawn,omitempty"`

	// UnitsPerMetre converts the config's distances. Zero means 1.
	UnitsPerMetre float32 `json:"units_per_metre,omitempty"`
	// LongestSilence is how long the client lets an object go without an update. Zero: for ever.
	LongestSilence time.Duration `json:"longest_silence,omitempty"`
	// AlwaysOrdered says that the host has always_ordered on, which a fragmented message does not show.
	AlwaysOrdered bool `json:"always_ordered,omitempty"`
}

// Rule names a method or a property, and says what its values mean.
//
// Call and Set are written with these words in place of values:
//
//	id         the object's id: an int or a String
//	peer       the same, where it is a peer id; the player owns the object that has theirs
//	own        in a spawn call, the id of the player's own object
//	stamp      a value that all objects of a round share, such as a tick or a time
//	transform  a Transform or Transform2D
//	position   a Vector3 or Vector2
//	rotation   a Quat, a Basis, a Vector3 of Euler angles, or an angle
//	velocity   a Vector3 or Vector2
//	spin       a Vector3, or a float in 2D
//	_          anything else; at the end of a list it may be left out
//
// [a, b] is an Array and {"key": a} a Dictionary. [row, ...] and {id: row, ...} hold one row for each object.
type Rule struct {
	// Node is a path from the root. In it * stands for any part of one name, and <id> or <peer> for the object's id.
	Node string `json:"node"`
	// Call is a method with its arguments, such as snapshot(stamp, [[id, transform], ...]).
	Call string `json:"call,omitempty"`
	// Set, in place of Call, is a property with its value, such as state = [stamp, transform].
	Set string `json:"set,omitempty"`
	// Split says that the client takes any selection of the rows, in several messages with one stamp.
	Split bool `json:"split,omitempty"`
	// Group keeps apart kinds of object whose ids overlap. Rules of one group speak of the same objects.
	Group string `json:"group,omitempty"`
}
