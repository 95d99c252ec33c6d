package world

import "time"

// Treatment is what the config asks for one object.
type Treatment struct {
	// Format names one of the game's record formats, or is FormatAuto or FormatKeep.
	Format string
	// Priority multiplies the object's rank.
	Priority float32
	// Interval is the least number of ticks between two updates.
	Interval uint32
	// Dormant ends a movement with one reliable update. Otherwise the resting
	// state is repeated unreliably, and refreshed more often.
	Dormant bool
	// DistanceFiltered lets the relevance radius withhold the object.
	DistanceFiltered bool
	// Owned treats the object as the player's own, where the wire does not tell.
	Owned bool
	// Strategy says how a receiver of frames reconstructs the object between
	// updates: a name, or several with commas between, of which the first to match is used.
	Strategy string
	// MaxGap is the longest that a moving object goes without an update in frames.
	MaxGap time.Duration
	// Frequency is the most updates a second, or zero for the preset's. With a
	// MinFrequency, an object that seldom changes is looked at less often, down to that.
	Frequency, MinFrequency float32
	// Divisor sends the object on one send tick in so many. Zero is one.
	Divisor uint32
	// MaxWait is the longest that a change waits to be sent, where the budget allows. Zero is no limit.
	MaxWait time.Duration
	// MaxProperties caps the changed properties in one update of frames, which go by PropertyPriority. Zero is no cap.
	MaxProperties    int
	PropertyPriority [Properties]float32
}

// Property is a part of a state that an update of frames can leave out.
type Property int

// The properties, and their number.
const (
	PropertyPosition Property = iota
	PropertyRotation
	PropertyData // scale and opaque bytes
	Properties
)

// The formats that every game has.
const (
	FormatAuto = "auto" // the smallest that meets the tolerance and that the client reads
	FormatKeep = "keep" // as the host sent it
)

// DefaultTreatment applies to an object that no rule matches.
func DefaultTreatment() Treatment {
	return Treatment{Format: FormatAuto, Priority: 1, Dormant: true, DistanceFiltered: true, Strategy: "auto", MaxGap: 300 * time.Millisecond}
}
