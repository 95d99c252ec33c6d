// Package frame is the relay's own wire format: small packets of predicted,
// entropy-coded updates, each of which decodes whatever else was lost.
//
// A Sender turns a player's table into frames, and a Receiver turns them back
// into states. Neither knows a game or a transport, or reads a clock.
package frame

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"snaprelay/frame/internal/codec"
	"snaprelay/world"
)

// Version is the version of the format, its priors included.
const Version = codec.Version

// Channel is the channel of frames and their acknowledgements. No game can use it, since ENet's last is 254.
const Channel = 255

// shortestInactivity is just over a quarter of a second, so that an object sent at 4 Hz is never taken for a waking one.
const shortestInactivity = 251 * time.Millisecond

// Settings is what the two ends must agree on.
type Settings struct {
	// Tolerance is in the game's units. With a zero in it, every record keeps every bit.
	Tolerance world.Deviation `json:"tolerance"`
	// TickRate is in ticks a second, and Gravity in units a second squared.
	TickRate int        `json:"tick_rate"`
	Gravity  world.Vec3 `json:"gravity"`
	// LongestGap is the longest max_gap of any object.
	LongestGap time.Duration `json:"longest_gap"`
	// Inactivity is the silence after which an object's next update is taken as the start of a movement.
	Inactivity time.Duration `json:"inactivity"`
	// Custom lists the strategies beyond the built-in ones. Only their names travel.
	Custom []Custom `json:"custom,omitempty"`
}

// Custom is a strategy of a Go program's own.
type Custom struct {
	Name     string   `json:"name"`
	Strategy Strategy `json:"-"`
}

// InactivityFor returns the threshold that suits the longest interval between two updates of a moving object.
func InactivityFor(longestInterval time.Duration) time.Duration {
	return max(2*longestInterval, shortestInactivity)
}

// shared is what both ends derive from the settings.
type shared struct {
	Settings
	params     *codec.Params
	strategies []Strategy // by number
	names      []string
	horizon    uint32 // ticks after an update for which it may be extrapolated
}

func (s Settings) derive() (shared, error) {
	d := shared{
		Settings:   s,
		strategies: []Strategy{hold{}, hold{}, linear{}, ballistic{}, arc{}, spin{}},
		names:      []string{"", Off, Linear, Ballistic, Arc, Spin},
	}
	for _, c := range s.Custom {
		if c.Strategy == nil {
			return d, fmt.Errorf("the strategy %q is not built into this program", c.Name)
		}
		if c.Name == Auto || strings.Contains(c.Name, ",") || slices.Contains(d.names, c.Name) {
			return d, fmt.Errorf("the strategy name %q is empty, is taken or has a comma", c.Name)
		}
		d.strategies, d.names = append(d.strategies, c.Strategy), append(d.names, c.Name)
	}
	const large = 1e6
	switch {
	case len(d.strategies) > codec.MostStrategies:
		return d, fmt.Errorf("there are more than %d strategies", codec.MostStrategies)
	case s.TickRate < 1 || s.TickRate > large:
		return d, fmt.Errorf("the tick rate %d is out of range", s.TickRate)
	case min(s.LongestGap, s.Inactivity) < 0 || max(s.LongestGap, s.Inactivity).Seconds()*float64(s.TickRate) > 1<<30:
		return d, fmt.Errorf("the longest gap %v or the inactivity %v is out of range", s.LongestGap, s.Inactivity)
	case !(s.Gravity.Length() < large && s.Tolerance.Position >= 0 && s.Tolerance.Position < large && s.Tolerance.Rotation >= 0):
		return d, fmt.Errorf("the tolerance %v or the gravity %v is out of range", s.Tolerance, s.Gravity)
	}
	// A lost update takes a round trip to repair, and its object goes on meanwhile.
	d.horizon = d.ticks(s.LongestGap + shortestInactivity)
	d.params = codec.NewParams(s.Tolerance, s.TickRate, s.Gravity, d.names[numberSpin+1:])
	return d, nil
}

// composite returns the numbers of the strategies that a rule names: one, or several with commas between.
func (s *shared) composite(rule string) (numbers []uint8) {
	for name := range strings.SplitSeq(rule, ",") {
		if number := slices.Index(s.names, name); number > 0 {
			numbers = append(numbers, uint8(number))
		} else {
			numbers = append(numbers, numberSpin, numberLinear, numberBallistic, numberArc)
		}
	}
	return numbers
}

func (s *shared) ticks(d time.Duration) uint32 {
	return uint32(math.Round(d.Seconds() * float64(s.TickRate)))
}

func (s *shared) seconds(from, to uint32) float32 {
	return float32(int32(to-from)) / float32(s.TickRate)
}

// picture is how the receiver shows an object after an update.
type picture struct {
	track    Track
	tick     uint32
	strategy uint8
}

// depict makes p the picture after an update. Its baseline may be nil.
func (s *shared) depict(p *picture, state, base *codec.State) {
	p.track.Last, p.track.Gravity, p.tick, p.strategy = Sample(s.params.Motion(state)), s.Gravity, state.Tick, state.Strategy
	if int(p.strategy) >= len(s.strategies) {
		p.strategy = numberOff
	}
	if base != nil && (p.strategy == numberArc || p.strategy > numberSpin) {
		p.track.Before, p.track.Gap = Sample(s.params.Motion(base)), s.seconds(base.Tick, state.Tick)
	} else {
		p.track.Before, p.track.Gap = Sample{}, 0
	}
}

func (p *picture) moving() bool { return p.strategy > numberOff }

func (s *shared) poseAt(p *picture, tick uint32) world.Pose {
	return s.strategies[p.strategy].Pose(&p.track, s.seconds(p.tick, tick))
}
