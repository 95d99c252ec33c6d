package shaping

import (
	"bytes"
	"cmp"
	"time"

	"snaprelay/world"
)

// Settings says how much may leave toward one player.
type Settings struct {
	// Rate is in bytes a second, with everything counted down to the IP header. Zero sets no cap.
	Rate int
	// PacketBytes is the largest packet of state, before the transport's headers.
	PacketBytes int

	// Pacing and OnFull are the preset's when empty.
	Pacing Pacing
	OnFull OnFull
	// SnapshotRate is a budget for state alone, in bytes of payload a second. Each
	// round gets its share, at least 128 bytes, and nothing carries over. Zero sets none.
	SnapshotRate int
	// SendInterval is the time between the packets of PacingPacket.
	SendInterval time.Duration
	// EventTries is how many of those packets an unreliable message may miss before it is dropped. Zero is 2.
	EventTries int
	// Lanes sorts the messages that pass through. The first match wins, and the rest are events.
	Lanes []LaneRule
}

// The range and default of Settings.PacketBytes.
const (
	MinPacketBytes     = 256
	MaxPacketBytes     = 1200
	DefaultPacketBytes = 1100
)

// Pacing says when the rate may be spent.
type Pacing string

// The ways to pace.
const (
	PacingEven   Pacing = "even"   // packet by packet, as tokens are earned
	PacingTick   Pacing = "tick"   // a round's credit at once; two rounds' may be saved, and the last update may overdraw
	PacingPacket Pacing = "packet" // one packet in each send interval
)

// OnFull says what follows an update for which a round has no room left.
type OnFull string

// What may follow.
const (
	OnFullStop OnFull = "stop" // nothing, so that it is first in the next round
	OnFullSkip OnFull = "skip" // smaller ones of lower rank
)

var presets = map[string]Settings{
	"tessera": {OnFull: OnFullSkip},
	"unreal":  {Pacing: PacingTick},
	"bolt":    {Pacing: PacingPacket},
}

// InForce returns the settings with every gap filled from a preset of the policy.
func (s Settings) InForce(preset string) Settings {
	s.Pacing = cmp.Or(s.Pacing, presets[preset].Pacing, PacingEven)
	s.OnFull = cmp.Or(s.OnFull, presets[preset].OnFull, OnFullStop)
	s.EventTries = cmp.Or(s.EventTries, 2)
	return s
}

// Lane is a class of messages. A lower one goes first, except that none overtakes
// an earlier message that the game keeps in order with it.
type Lane uint8

// The lanes. State follows them all.
const (
	LaneScene Lane = iota
	LaneCommands
	LaneEvents
)

// LaneRule puts the messages that it matches in a lane.
type LaneRule struct {
	Channel *uint8 // nil: any
	Prefix  []byte // the message's first bytes
	Lane    Lane
}

func laneOf(rules []LaneRule, m *world.Message) Lane {
	for _, rule := range rules {
		if (rule.Channel == nil || *rule.Channel == m.Channel) && bytes.HasPrefix(m.Data, rule.Prefix) {
			return rule.Lane
		}
	}
	return LaneEvents
}
