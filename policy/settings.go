package policy

import (
	"math"
	"time"

	"snaprelay/world"
)

// Settings says what is worth sending to one player. Distances are in metres.
type Settings struct {
	Preset    string
	Radius    float32         // zero: no distance filter
	Tolerance world.Deviation // zero: exact
	// Inactivity is the silence after which a receiver of frames takes an update for the start of a movement. Zero derives it.
	Inactivity time.Duration
	Stages     Stages
	Bands      []Band
	Rules      []Rule // the first match wins
}

// Defaults returns the settings in force when the config gives none.
func Defaults() Settings {
	return Settings{Preset: "smooth", Tolerance: world.Deviation{Position: 0.001, Rotation: 0.5 * math.Pi / 180}}
}

// LongestGap returns the largest MaxGap of any object.
func (s Settings) LongestGap() time.Duration {
	longest := world.DefaultTreatment().MaxGap
	for _, rule := range s.Rules {
		longest = max(longest, rule.Treatment.MaxGap)
	}
	return longest
}

// Band slows the objects that are more than some metres from the player.
type Band struct {
	Beyond  float32
	Divisor uint32
}

// Rule gives a treatment to the objects that it matches.
type Rule struct {
	Match Match
	// Treatment is complete: start from world.DefaultTreatment.
	Treatment world.Treatment
}

// Match selects objects. Every condition that is set must hold.
type Match struct {
	Prefab string   // a pattern: * stands for any text and ? for one character
	IDs    *IDRange // nil: any id
	Class  string   // one of the game's classes
	Kind   string   // one of the game's record kinds, as the host sends it
}

// IDRange is a range of the game's object ids, both ends included.
type IDRange struct{ First, Last uint64 }
