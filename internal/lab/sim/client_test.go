package sim

import (
	"bytes"
	"math"
	"slices"
	"testing"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/rangecoder"
	"snaprelay/world"
)

const (
	prop = 1
	mine = firstSpawnedID
)

func poseAt(x float32) world.Pose {
	return world.Pose{Position: world.Vec3{x, 0, 0}, Rotation: world.Identity}
}

// record is an object at x that moves at 6 m/s, or 0.1 a tick, if its kind can say so.
func record(id uint32, kind wire.Kind, x float32) wire.Record {
	return wire.Record{ID: id, Encoded: wire.AppendBody(nil, kind, &wire.Body{Pose: poseAt(x), Velocity: world.Vec3{6, 0, 0}}, false)}
}

func state(messageType byte, tick uint32, records ...wire.Record) []byte {
	message := wire.AppendHeader(nil, messageType, wire.Header{Tick: tick, Interval: 3}, len(records))
	for _, r := range records {
		message = wire.AppendRecord(message, r)
	}
	return message
}

func part(tick uint32, records ...wire.Record) []byte { return state(wire.TypePart, tick, records...) }

func snapshot(tick uint32, records ...wire.Record) []byte {
	return state(wire.TypeSnapshot, tick, records...)
}

func welcomed(messages ...[]byte) *Client {
	c := NewClient()
	c.Handle(wire.Welcome{Client: 1, Context: "props=2"}.Append(nil))
	c.Handle(wire.Spawn{ID: mine, Owner: 1}.Append(nil))
	for _, m := range messages {
		c.Handle(m)
	}
	return c
}

func TestWhatTheClientShows(t *testing.T) {
	exact := func(x float32) wire.Record { return record(prop, wire.ExactTransform, x) }
	full := func(x float32) wire.Record { return record(prop, wire.Full, x) }
	predicted := func(x float32) wire.Record { return record(prop, wire.Predicted, x) }
	asleep := full(1)
	asleep.Encoded[0] |= wire.FlagSleeping
	truncated := part(6, exact(1), exact(2))
	const nothing = -1

	for name, c := range map[string]struct {
		messages [][]byte
		view     float64
		want     float32
	}{
		"one key shows at once":               {[][]byte{part(30, full(1))}, 0, 1},
		"one key never extrapolates":          {[][]byte{part(3, full(1))}, 5, 1},
		"before the oldest key":               {[][]byte{part(3, exact(1)), part(6, exact(2))}, 0, 1},
		"between keys":                        {[][]byte{part(3, exact(1)), part(6, exact(2))}, 4.5, 1.5},
		"across the tick counter's wrap":      {[][]byte{part(math.MaxUint32, exact(0)), part(2, exact(3))}, 1, 2},
		"a teleport":                          {[][]byte{part(3, exact(1)), part(6, exact(6))}, 5.9, 1},
		"extrapolation by velocity":           {[][]byte{part(3, full(0)), part(6, full(1))}, 8, 1.2},
		"extrapolation by slope, then a stop": {[][]byte{part(3, exact(0)), part(6, exact(1))}, 60, 2},
		"no extrapolation after a gap":        {[][]byte{part(3, full(0)), part(12, full(1))}, 14, 1},
		"no extrapolation of a sleeper":       {[][]byte{part(3, full(0)), part(6, asleep)}, 8, 1},
		"the first key for a tick wins":       {[][]byte{part(3, exact(1)), part(3, exact(2))}, 3, 1},
		"a late part is judged per object":    {[][]byte{part(9), part(3, exact(1))}, 3, 1},
		"a repeated snapshot is dropped":      {[][]byte{snapshot(3), snapshot(3, exact(1))}, 3, nothing},
		"a consecutive snapshot holds":        {[][]byte{snapshot(3, exact(0)), snapshot(9), snapshot(12, exact(3))}, 9, 0},
		"a snapshot after a loss does not":    {[][]byte{snapshot(3, exact(0)), snapshot(12, exact(3))}, 9, 2},
		"a part never holds":                  {[][]byte{part(3, exact(0)), part(9), part(12, exact(3))}, 9, 2},
		"keys before a truncation stay":       {[][]byte{truncated[:len(truncated)-1]}, 6, 1},
		"Owner clears keys":                   {[][]byte{part(3, exact(1)), wire.Owner{ID: prop, Owner: 2}.Append(nil)}, 3, nothing},
		"Despawn is final":                    {[][]byte{wire.Despawn{ID: prop}.Append(nil), part(3, exact(1))}, 3, nothing},
		"a stale Predicted record is ignored": {[][]byte{part(6, predicted(2)), part(3, predicted(1))}, 0, 2},
		"even a stale key ends prediction":    {[][]byte{part(6, exact(0)), part(9, predicted(2)), part(3, exact(1))}, 9, 1},
	} {
		t.Run(name, func(t *testing.T) {
			pose, ok := welcomed(c.messages...).Shown(prop, c.view)
			if ok != (c.want != nothing) || ok && pose.Position.Distance(poseAt(c.want).Position) > 1e-5 {
				t.Errorf("shown %v, %t; want x = %v", pose.Position, ok, c.want)
			}
		})
	}
}

func TestEarlyRecordsAreDiscarded(t *testing.T) {
	c := NewClient()
	c.Place(prop)
	c.Handle(part(3, record(prop, wire.Full, 1)))
	c.Handle(wire.Welcome{Client: 1}.Append(nil))
	c.Handle(part(6, record(mine, wire.Full, 1)))
	c.Handle(wire.Spawn{ID: mine}.Append(nil))
	if len(c.Keys(prop))+len(c.Keys(mine)) != 0 || !c.Has(mine) || c.Log().Unknown != 1 {
		t.Errorf("keys %v and %v, log %+v", c.Keys(prop), c.Keys(mine), c.Log())
	}
}

func TestCharactersKeepNoVelocityAndOnlyTheNewestKeys(t *testing.T) {
	c := welcomed()
	c.RemoveRigidBody(prop)
	for tick := range uint32(40) {
		c.Handle(part(tick, record(prop, wire.Predicted, 0)))
	}
	if keys := c.Keys(prop); len(keys) != 32 || keys[0] != (Key{Tick: 8, Pose: poseAt(0)}) {
		t.Errorf("keys %+v", keys)
	}
}

func TestOnlyTimelyFullRecordsCorrectThePlayer(t *testing.T) {
	c := welcomed(part(6), part(6, record(mine, wire.Full, 1)), part(3, record(mine, wire.Full, 2)), part(9, record(mine, wire.Packed, 3)))
	var accepted []bool
	for _, correction := range c.Log().Corrections {
		accepted = append(accepted, correction.Accepted)
	}
	if pose, _ := c.Shown(mine, 9); pose != poseAt(1) || !slices.Equal(accepted, []bool{true, false, false}) {
		t.Errorf("pose %v, accepted %v", pose, accepted)
	}
}

func TestCompressedFramesAreRead(t *testing.T) {
	coder := new(rangecoder.Coder)
	defer coder.Close()
	frame, ok := wire.Compress(nil, coder, part(3, record(prop, wire.Full, 1)))
	c := welcomed(frame)
	if pose, _ := c.Shown(prop, 3); !ok || pose != poseAt(1) || c.Log().LargestState != len(frame) {
		t.Errorf("pose %v, log %+v", pose, c.Log())
	}
}

func TestJudgeFindsEveryFault(t *testing.T) {
	event := func(n byte) []byte { return wire.Custom{Sub: customEvent, Payload: []byte{n, 0, 0, 0}}.Append(nil) }
	own := record(mine, wire.Full, 1)
	sent := wire.AppendRecord(nil, own)
	first := part(3, own, record(prop, wire.Predicted, 0))
	c := welcomed(event(1), event(3), event(2), event(3), []byte{wire.TypeSpawn},
		first, part(3, record(prop, wire.Predicted, 0)), part(6, record(mine, wire.Full, 1.001)))
	got := c.Judge(Truth{
		Tick: 9, Events: 4, Own: map[uint32][]byte{3: sent, 6: bytes.Clone(sent)},
		Resting: map[uint32]world.Pose{mine: poseAt(1), prop: poseAt(0.003), prop + 1: poseAt(0)},
	})
	want := Verdict{
		Events: 4, EventsLost: 1, EventsOutOfOrder: 2, OwnRecords: 2, OwnAltered: 1, Astray: 2,
		PredictedParts: 2, PredictedAlone: 1, LargestState: len(first), Malformed: 1,
	}
	if got != want || got.Err() == nil {
		t.Errorf("verdict %+v\nwant    %+v", got, want)
	}
}

func FuzzClient(f *testing.F) {
	f.Add(snapshot(3, record(prop, wire.Predicted, 1)), part(6, record(prop, wire.Packed, 1), record(mine, wire.Full, 1)))
	f.Add(wire.Owner{ID: prop, Owner: 1}.Append(nil), Truth{Events: 1}.message())
	f.Fuzz(func(t *testing.T, first, second []byte) {
		c := welcomed(first, second)
		c.Shown(prop, c.View())
		keys := c.Keys(prop)
		for i := 1; i < len(keys); i++ {
			if since(keys[i].Tick, keys[i-1].Tick) <= 0 {
				t.Fatalf("keys out of order: %+v", keys)
			}
		}
	})
}
