package games

import (
	"time"

	"snaprelay/world"
)

// Description is what a game declares about itself and its stock client.
type Description struct {
	// UnitsPerMetre converts the config's distances into the game's.
	UnitsPerMetre float32
	// Up points against gravity.
	Up world.Vec3
	// Forward is where an object with no rotation faces. Zero means along z.
	Forward world.Vec3
	// Gravity is its strength, in units a second squared. It only helps prediction.
	Gravity float32
	// TickRate is in ticks a second.
	TickRate float32
	// LongestSilence is how long the client lets an object go without an update. Zero: for ever.
	LongestSilence time.Duration

	// RepeatsRest says that the client would let a late reliable state replace a
	// newer one, so a resting state is repeated unreliably instead.
	RepeatsRest bool
	// RestInterval is the longest between two such repeats while the budget allows, for a state that is
	// Pushable. If its object is not dormant, it is repeated in every round. Zero: seldom.
	RestInterval time.Duration

	// The words that rules may use.
	Formats []string // beyond auto and keep
	Classes []string
	Kinds   []string
}
