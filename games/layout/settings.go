// Package layout reads and writes the snapshots of any game whose messages can
// be described as lists of fields. docs/games/layout.md explains the language.
package layout

import "time"

// Settings describes a game. Its JSON names are the keys of the config.
type Settings struct {
	ByteOrder     string  `json:"byte_order,omitempty"`      // little, unless big
	UnitsPerMetre float64 `json:"units_per_metre,omitempty"` // zero means 1
	Up            string  `json:"up,omitempty"`              // x, y or z, perhaps after a minus; empty means y
	Gravity       float64 `json:"gravity,omitempty"`         // in units a second squared
	TickRate      int     `json:"tick_rate,omitempty"`       // of the header's tick, in a second

	Client   Client   `json:"client"`
	Snapshot Snapshot `json:"snapshot"`
	Welcome  *Notice  `json:"welcome,omitempty"`
	Spawn    *Notice  `json:"spawn,omitempty"`
	Despawn  *Notice  `json:"despawn,omitempty"`
}

// Client is what the stock client tolerates.
type Client struct {
	Omission       bool          `json:"omission,omitempty"`        // it keeps an object that a snapshot leaves out
	Splitting      bool          `json:"splitting,omitempty"`       // it takes several messages for one tick
	Unsequenced    bool          `json:"unsequenced,omitempty"`     // it takes them in any order
	LongestSilence time.Duration `json:"longest_silence,omitempty"` // for one object; zero means for ever
}

// Snapshot is the message of replaceable state: a header, and then records to its end.
type Snapshot struct {
	Channel uint8   `json:"channel"`
	Header  []Field `json:"header,omitempty"`
	Record  []Field `json:"record"`
	// ForgetAfter is how long an object outlives the host's last mention of it. Zero means for ever.
	ForgetAfter time.Duration `json:"forget_after,omitempty"`
}

// Notice is a message that is learnt from and passed on. Bytes after its last field are ignored.
type Notice struct {
	Channel uint8   `json:"channel"`
	Fields  []Field `json:"fields"`
}

// Field is one value, or a row of values of one type.
type Field struct {
	Name string `json:"name"`
	Type string `json:"type"`           // one of Types
	Role string `json:"role,omitempty"` // one of Roles; without one the field is copied
	// Count is the number of values, or the name of an earlier field that holds it. Empty means one.
	Count string `json:"count,omitempty"`
	// Equals is the only value that the field has. Messages are recognised by such fields.
	Equals *int64 `json:"equals,omitempty"`
	// If lists what must all hold for the field to be present: "flags.3" or "not flags.3".
	If   []string `json:"if,omitempty"`
	Wide *Wide    `json:"wide,omitempty"`

	// A position or a quaternion is value × Scale + Offset. A Scale of zero means 1.
	Scale  float64 `json:"scale,omitempty"`
	Offset float64 `json:"offset,omitempty"`
	// Turn is the value of a yaw that makes a full turn.
	Turn float64 `json:"turn,omitempty"`
	// Modulo says that only the remainder has the field's role. The rest is copied.
	Modulo uint32 `json:"modulo,omitempty"`
}

// Wide is the type that a field has instead while some conditions hold.
type Wide struct {
	If   []string `json:"if"`
	Type string   `json:"type"`
}

// The limits of a layout.
const (
	MaxFields     = 64 // in one list
	MaxConditions = 8  // on one field
	maxNameBytes  = 64
	maxCount      = 1 << 16 // values in a field, and records in a snapshot
)

// Mistake is one thing wrong with Settings.
type Mistake struct {
	Key     string // such as snapshot.record[2].type
	Message string
}

func (m Mistake) Error() string { return m.Key + ": " + m.Message }
