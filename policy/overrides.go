package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"time"

	"snaprelay/world"
)

// The limits of an Override.
const (
	MaxDivisor   = 255
	MaxOverrides = 1 << 14
)

// ErrNoObject means that an override names an object which is not in the player's table.
var ErrNoObject = errors.New("this player has no object")

// Override changes one object's treatment for one player, until the object ends. A zero leaves the rule's value.
type Override struct {
	Priority float32
	Divisor  uint32
}

// Override returns what is set for an object.
func (s *Scheduler) Override(key world.Key) Override { return s.overrides[s.table.Find(key)] }

// SetOverride replaces what is set for an object. The zero Override clears it.
func (s *Scheduler) SetOverride(key world.Key, o Override) error {
	object := s.table.Find(key)
	if o == (Override{}) {
		delete(s.overrides, object)
		return nil
	}
	if len(s.overrides) >= MaxOverrides {
		maps.DeleteFunc(s.overrides, func(old *world.Object, _ Override) bool { return s.table.Find(old.Key) != old })
	}
	_, replacing := s.overrides[object]
	switch {
	case o.Divisor > MaxDivisor || !(o.Priority >= 0):
		return fmt.Errorf("a divisor is at most %d, and a priority is not negative", MaxDivisor)
	case object == nil:
		return fmt.Errorf("%w %d", ErrNoObject, key)
	case len(s.overrides) >= MaxOverrides && !replacing:
		return fmt.Errorf("this player already has %d overrides", MaxOverrides)
	}
	s.overrides[object] = o
	return nil
}

func (s *Scheduler) priority(o *world.Object) float32 {
	return cmp.Or(s.overrides[o].Priority, o.Treatment.Priority)
}

// LongestInterval returns the longest that the rules and bands make a moving
// object wait between updates, for a host with some period, which may be unknown.
func (s Settings) LongestInterval(scale Scale, period time.Duration) time.Duration {
	stages := s.InForce()
	var longest time.Duration
	divisor := uint32(1)
	for _, band := range s.Bands {
		divisor = max(divisor, band.Divisor)
	}
	slowest := stages.Frequency
	for _, rule := range s.Rules {
		t := rule.Treatment
		divisor, longest = max(divisor, t.Divisor), max(longest, seconds(float32(t.Interval)/scale.TickRate))
		if t.Frequency > 0 && (slowest < 0 || t.Frequency < slowest) {
			slowest = t.Frequency
		}
	}
	if slowest > 0 {
		longest = max(longest, seconds(1/slowest))
	}
	return max(longest, time.Duration(divisor)*stages.SendInterval(period))
}
