package conf

import (
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"snaprelay/conf/keys"

	"snaprelay/shaping"
)

const maxLanes = 64

// shapingSection prints the values that are in force under a preset.
func shapingSection(s *shaping.Settings, preset string) keys.Key {
	force := s.InForce(preset)
	return keys.Section("shaping",
		keys.Value("rate", &s.Rate, rate),
		keys.Value("packet_bytes", &s.PacketBytes, keys.Size(shaping.MinPacketBytes, shaping.MaxPacketBytes)),
		showing("pacing", &s.Pacing, force.Pacing, word(shaping.PacingEven, shaping.PacingTick, shaping.PacingPacket)),
		showing("on_full", &s.OnFull, force.OnFull, word(shaping.OnFullStop, shaping.OnFullSkip)),
		keys.Value("snapshot_rate", &s.SnapshotRate, rate),
		showing("event_tries", &s.EventTries, force.EventTries, keys.Whole[int]("tries", 1, 100)).ShownIf(force.Pacing == shaping.PacingPacket),
		keys.List("lanes", &s.Lanes, maxLanes, func() shaping.LaneRule { return shaping.LaneRule{} }, laneSection),
	)
}

func laneSection(r *shaping.LaneRule) keys.Key {
	return keys.Section("",
		keys.Section("match",
			keys.Value("channel", &r.Channel, laneChannel).ShownIf(r.Channel != nil),
			keys.Value("prefix", &r.Prefix, lanePrefix).ShownIf(r.Prefix != nil),
		).Required("write match: {} for a rule that applies to every message"),
		keys.Value("lane", &r.Lane, lane).Required("expected "+lane.Expected),
	)
}

var laneNames = []string{shaping.LaneScene: "scene", shaping.LaneCommands: "commands", shaping.LaneEvents: "events"}

var lane = keys.Syntax[shaping.Lane]{Expected: keys.Alternatives(laneNames), Parse: func(text string) (shaping.Lane, error) {
	name, err := keys.OneOf(laneNames...).Parse(text)
	return shaping.Lane(slices.Index(laneNames, name)), err
}, Format: func(l shaping.Lane) any { return laneNames[l] }}

var laneChannel = keys.Syntax[*uint8]{Expected: "a channel from 0 to 254", Parse: func(text string) (*uint8, error) {
	n, err := keys.Whole[int]("channels", 0, 254).Parse(text)
	return new(uint8(n)), err
}, Format: func(channel *uint8) any { return *channel }}

const expectedPrefix = `bytes in hexadecimal, two digits each, such as "05 ff"`

var hexMarks = strings.NewReplacer("0x", "", " ", "", ":", "")

var lanePrefix = keys.Syntax[[]byte]{Expected: expectedPrefix, Parse: func(text string) ([]byte, error) {
	prefix, err := hex.DecodeString(hexMarks.Replace(strings.ToLower(text)))
	if err != nil || len(prefix) == 0 {
		return nil, errors.New("is not " + expectedPrefix)
	}
	return prefix, nil
}, Format: func(prefix []byte) any { return keys.Quoted(hex.EncodeToString(prefix)) }}
