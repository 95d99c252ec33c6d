// Package fields is the language in which a binary message is described as lists of
// fields, and the one parser for it. docs/games/layout.md explains the language.
package fields

import "fmt"

// Field is one value, a row of values of one type, or a group of other fields.
type Field struct {
	Name string `json:"name"`
	Type string `json:"type"`           // one of Types; empty for a group
	Role string `json:"role,omitempty"` // one of Roles; without one the field is copied
	// Count is the number of values, the name of an earlier field that holds it, or "rest". Empty means one.
	Count string `json:"count,omitempty"`
	// Equals is the only value that the field has. Messages are recognised by such fields.
	Equals *int64 `json:"equals,omitempty"`
	// If lists what must all hold for the field to be present: "flags.3", "not flags.3", "kind == 1|2" or "kind != 0".
	If   []string `json:"if,omitempty"`
	Wide *Wide    `json:"wide,omitempty"`

	// A number means value × Scale + Offset. A Scale of zero means 1.
	Scale  float64 `json:"scale,omitempty"`
	Offset float64 `json:"offset,omitempty"`
	// Turn is the value of an angle that makes a full turn.
	Turn float64 `json:"turn,omitempty"`
	// Modulo says that only the remainder has the field's role. The rest is copied.
	Modulo uint32 `json:"modulo,omitempty"`
	// Mask is the bits of an event that count. Zero means all.
	Mask uint64 `json:"mask,omitempty"`

	// Fields makes this a group, and with Count a list.
	Fields []Field `json:"fields,omitempty"`
	// Variants makes this the first of them whose If holds.
	Variants []Field `json:"variants,omitempty"`
}

// Wide is the type that a field has instead while some conditions hold.
type Wide struct {
	If   []string `json:"if"`
	Type string   `json:"type"`
}

// The limits of a description, and of a message.
const (
	MaxFields     = 64      // in one list
	MaxConditions = 8       // on one field
	MaxCount      = 1 << 16 // values in a field, records in a message, and items in all its lists
	maxNameBytes  = 64
	maxDepth      = 8
	maxSteps      = 1024    // fields in one message's description
	maxTraced     = 1 << 16 // fields that are present in one record, header or trailer
)

// Mistake is one thing wrong with a description.
type Mistake struct {
	Key     string // such as snapshot.record[2].type
	Message string
}

func (m Mistake) Error() string { return m.Key + ": " + m.Message }

// Mismatch says where a message departs from its description.
type Mismatch struct {
	Field  string // such as "snapshot.record[3].position", where 3 counts the message's records from zero
	Offset int    // of the field, in bytes from the start of the message
	Reason string
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("%s at byte %d: %s", m.Field, m.Offset, m.Reason)
}
