// Package layout reads and writes the snapshots of any game whose messages can
// be described as lists of fields. docs/games/layout.md explains the language.
package layout

import (
	"time"

	"snaprelay/games/internal/fields"
)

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

	MoreSnapshots []Snapshot `json:"more_snapshots,omitempty"` // the config lists them after the first, under snapshot
	Batches       []Batch    `json:"batch,omitempty"`
}

// Client is what the stock client tolerates.
type Client struct {
	Omission       bool          `json:"omission,omitempty"`        // it keeps an object that a snapshot leaves out
	Splitting      bool          `json:"splitting,omitempty"`       // it takes several messages for one tick
	Unsequenced    bool          `json:"unsequenced,omitempty"`     // it takes them in any order
	LongestSilence time.Duration `json:"longest_silence,omitempty"` // for one object; zero means for ever
}

// Snapshot is the message of replaceable state: a header, records, and a trailer.
type Snapshot struct {
	Channel uint8   `json:"channel"`
	Header  []Field `json:"header,omitempty"`
	Record  []Field `json:"record"`
	Trailer []Field `json:"trailer,omitempty"`
	// Reliable says that the host means it when it sends one reliably, however large.
	Reliable bool `json:"reliable,omitempty"`
	// ForgetAfter is how long an object outlives the host's last mention of it. Zero means for ever.
	ForgetAfter time.Duration `json:"forget_after,omitempty"`
}

// Notice is a message that is learnt from and passed on. Bytes after its last field are ignored.
type Notice struct {
	Channel uint8   `json:"channel"`
	Fields  []Field `json:"fields"`
}

// Batch says that each packet of a channel holds several messages, one after the other.
type Batch struct {
	Channel uint8   `json:"channel"`
	Header  []Field `json:"header,omitempty"` // before the first message
	// Others are the messages that are neither snapshots nor notices, and only have to be stepped over.
	Others [][]Field `json:"others,omitempty"`
}

type (
	// Field is one value, a row of values of one type, or a group of other fields.
	Field = fields.Field
	// Wide is the type that a field has instead while some conditions hold.
	Wide = fields.Wide
	// Mistake is one thing wrong with Settings.
	Mistake = fields.Mistake
	// Mismatch says where a message departs from the layout.
	Mismatch = fields.Mismatch
)

// The limits of a layout.
const (
	MaxFields     = fields.MaxFields     // in one list
	MaxConditions = fields.MaxConditions // on one field
	maxKinds      = 64                   // of snapshot, of batch, and of other message in a batch
)

// Types returns the words for a field's type. An integer may also have any other width, as in u3 or i11.
func Types() []string { return fields.Types() }

// Roles returns the words for a field's role.
func Roles() []string { return fields.Roles() }
