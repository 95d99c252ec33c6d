package policy

import (
	"cmp"
	"time"
)

// Stages says how each stage of the scheduler works. A preset is a value of it,
// and whatever is left at zero is the preset's.
type Stages struct {
	// Margin is how far past the radius an object stays relevant, as a multiple of it.
	Margin float32
	// Linger is how long an object stays relevant after that. Negative is none.
	Linger time.Duration

	Owed Owed
	// Repeats and RefreshRounds are for OwedRepeated.
	Repeats, RefreshRounds int

	// SendRate is the most send ticks in a second. Negative makes every round one.
	SendRate float32
	// PacedElsewhere says that the shaper keeps that rate, so that every round may be planned.
	PacedElsewhere bool
	// Frequency is the most updates a second for an object whose rule gives none. Negative is no limit.
	Frequency float32

	Rank   Rank
	Facing Facing
}

// Owed says when an object needs an update.
type Owed string

// The ways to be owed. With each, a movement ends within tolerance whatever is lost.
const (
	OwedVisible  Owed = "visible"  // the client's picture is out of tolerance
	OwedChanged  Owed = "changed"  // its record has changed
	OwedRepeated Owed = "repeated" // the same, and each change is sent several times
)

// Rank orders the objects that are owed.
type Rank string

// The orders.
const (
	RankError      Rank = "error"      // visible error × priority × wait
	RankTiers      Rank = "tiers"      // priority strictly, then the least recently sent
	RankStarvation Rank = "starvation" // priority × time since the last send
	RankStaleness  Rank = "staleness"  // priority + send ticks missed
)

// Facing weights a rank by where an object lies from the player.
type Facing string

// The weights.
const (
	FacingOff    Facing = "off"
	FacingSmooth Facing = "smooth" // down to a half for what is behind
	FacingTable  Facing = "table"  // Unreal's steps of distance and angle
)

const none = -1

var presets = map[string]Stages{
	"smooth":  {Margin: 1.1, Owed: OwedVisible, Rank: RankError, Facing: FacingSmooth},
	"tessera": {Owed: OwedRepeated, Rank: RankTiers},
	"unreal":  {Linger: 5 * time.Second, Owed: OwedChanged, Frequency: 100, Rank: RankStarvation, Facing: FacingTable},
	"bolt":    {Owed: OwedChanged, SendRate: 20, Rank: RankStaleness},
	"fusion":  {Owed: OwedChanged, Rank: RankTiers},
}

// Presets lists the names that Settings.Preset may take.
func Presets() []string { return []string{"smooth", "tessera", "unreal", "bolt", "fusion"} }

// InForce returns the stages with every gap filled from the preset.
func (s Settings) InForce() Stages {
	own, preset := s.Stages, presets[cmp.Or(s.Preset, "smooth")]
	return Stages{
		Margin:         cmp.Or(own.Margin, preset.Margin, 1),
		Linger:         cmp.Or(own.Linger, preset.Linger, none),
		Owed:           cmp.Or(own.Owed, preset.Owed),
		Repeats:        cmp.Or(own.Repeats, 3),
		RefreshRounds:  cmp.Or(own.RefreshRounds, 40),
		SendRate:       cmp.Or(own.SendRate, preset.SendRate, none),
		PacedElsewhere: own.PacedElsewhere,
		Frequency:      cmp.Or(own.Frequency, preset.Frequency, none),
		Rank:           cmp.Or(own.Rank, preset.Rank),
		Facing:         cmp.Or(own.Facing, preset.Facing, FacingOff),
	}
}

// usualPeriod stands in for the time between rounds until a host has shown its own.
const usualPeriod = 50 * time.Millisecond

// SendInterval returns the time between send ticks for a host with some period, which may be unknown.
func (s Stages) SendInterval(period time.Duration) time.Duration {
	if s.SendRate > 0 {
		return max(seconds(1/s.SendRate), period)
	}
	return cmp.Or(period, usualPeriod)
}

func seconds(s float32) time.Duration {
	return time.Duration(float64(s) * float64(time.Second)).Round(time.Microsecond)
}
