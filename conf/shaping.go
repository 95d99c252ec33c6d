package conf

import (
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"snaprelay/shaping"
)

const maxLanes = 64

// shapingSection prints the values that are in force under a preset.
func shapingSection(s *shaping.Settings, preset string) key {
	force := s.InForce(preset)
	return section("shaping",
		value("rate", &s.Rate, rate),
		value("packet_bytes", &s.PacketBytes, size(shaping.MinPacketBytes, shaping.MaxPacketBytes)),
		showing("pacing", &s.Pacing, force.Pacing, word(shaping.PacingEven, shaping.PacingTick, shaping.PacingPacket)),
		showing("on_full", &s.OnFull, force.OnFull, word(shaping.OnFullStop, shaping.OnFullSkip)),
		value("snapshot_rate", &s.SnapshotRate, rate),
		showing("event_tries", &s.EventTries, force.EventTries, whole[int]("tries", 1, 100)).shownIf(force.Pacing == shaping.PacingPacket),
		list("lanes", &s.Lanes, maxLanes, func() shaping.LaneRule { return shaping.LaneRule{} }, laneSection),
	)
}

func laneSection(r *shaping.LaneRule) key {
	return section("",
		section("match",
			value("channel", &r.Channel, laneChannel).shownIf(r.Channel != nil),
			value("prefix", &r.Prefix, lanePrefix).shownIf(r.Prefix != nil),
		).required("write match: {} for a rule that applies to every message"),
		value("lane", &r.Lane, lane).required("expected "+lane.expected),
	)
}

var laneNames = []string{shaping.LaneScene: "scene", shaping.LaneCommands: "commands", shaping.LaneEvents: "events"}

var lane = syntax[shaping.Lane]{alternatives(laneNames), func(text string) (shaping.Lane, error) {
	name, err := oneOf(laneNames...).parse(text)
	return shaping.Lane(slices.Index(laneNames, name)), err
}, func(l shaping.Lane) any { return laneNames[l] }}

var laneChannel = syntax[*uint8]{"a channel from 0 to 254", func(text string) (*uint8, error) {
	n, err := whole[int]("channels", 0, 254).parse(text)
	return new(uint8(n)), err
}, func(channel *uint8) any { return *channel }}

const expectedPrefix = `bytes in hexadecimal, two digits each, such as "05 ff"`

var hexMarks = strings.NewReplacer("0x", "", " ", "", ":", "")

var lanePrefix = syntax[[]byte]{expectedPrefix, func(text string) ([]byte, error) {
	prefix, err := hex.DecodeString(hexMarks.Replace(strings.ToLower(text)))
	if err != nil || len(prefix) == 0 {
		return nil, errors.New("is not " + expectedPrefix)
	}
	return prefix, nil
}, func(prefix []byte) any { return quoted(hex.EncodeToString(prefix)) }}
