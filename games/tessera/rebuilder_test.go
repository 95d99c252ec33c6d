package tessera_test

import (
	"bytes"
	"slices"
	"testing"

	"snaprelay/games"
	"snaprelay/games/tessera"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/sim"
	"snaprelay/world"
)

// rebuilt joins a rebuilder to the stand-in client.
type rebuilt struct {
	games.Rebuilder
	client *sim.Client
}

func newRebuilt(scene ...uint32) rebuilt {
	r := rebuilt{tessera.Game{}.Rebuilder(), sim.NewClient()}
	r.client.Handle(wire.Welcome{Client: 1, Context: "yard"}.Append(nil))
	r.client.Handle(wire.Spawn{ID: me, Owner: 1, Prefab: "Player", Pose: at(0).Pose}.Append(nil))
	r.client.Place(scene...)
	return r
}

func (r rebuilt) frame(tick uint32, objects ...world.Sighting) []world.Message {
	const ack, interval, depth = 7, 3, 0xFF
	messages := r.Rebuild(nil, &world.Stamp{Tick: tick, HasTick: true, Header: []byte{ack, 0, 0, 0, interval, depth}}, objects)
	for _, m := range messages {
		r.client.Handle(m.Data)
	}
	return messages
}

func watched(id uint32, x float32) world.Sighting {
	return world.Sighting{Key: world.Key(id), State: world.State{Pose: at(x).Pose}}
}

func verbatim(id uint32, role world.Role, kind wire.Kind, x float32) world.Sighting {
	return world.Sighting{Key: world.Key(id), Role: role, State: world.State{Record: record(id, kind, x).Encoded}}
}

func TestARebuiltRoundStartsWithTheHostsHeaderAndTheOwnRecord(t *testing.T) {
	r, own := newRebuilt(1), verbatim(me, world.Owned, wire.Full, 3)
	header, records := parse(t, r.frame(30, watched(1, 1), own)[0])
	if header != (wire.Header{Tick: 30, Ack: 7, Interval: 3, Depth: -1}) || len(records) != 1 || !bytes.Equal(records[0].Encoded, own.State.Record) {
		t.Errorf("lead %+v with %v", header, records)
	}
	if first, second := r.frame(33), r.frame(33); len(first) != 1 || len(second) != 0 {
		t.Errorf("two empty frames of a tick became %d and %d messages", len(first), len(second))
	}
}

func TestAWakingObjectIsHeldUntilTheRoundBefore(t *testing.T) {
	exact := verbatim(1, world.Watched, wire.Full, 1)
	exact.FormerRecord = record(1, wire.Full, 0).Encoded
	for name, moved := range map[string]world.Sighting{"quantized": watched(1, 1), "verbatim": exact} {
		for waking, want := range map[bool]float32{true: 0, false: 0.9} {
			r := newRebuilt(1)
			r.frame(30, watched(1, 0))
			moved.Waking, moved.Former, moved.FormerTick = waking, at(0).Pose, 30
			r.frame(60, moved)
			if pose, _ := r.client.Shown(1, 57); pose.Position.Distance(at(want).Position) > 1e-5 {
				t.Errorf("%s, waking %v: shown at %v a round before, want x = %g", name, waking, pose.Position, want)
			}
		}
	}
}

func TestARestingObjectGetsAReliableKeyThatStopsIt(t *testing.T) {
	r, final := newRebuilt(1), watched(1, 2)
	final.State.Asleep = true
	r.frame(30, watched(1, 1))
	messages := r.frame(33, final)
	if pose, _ := r.client.Shown(1, 600); pose != at(2).Pose || messages[len(messages)-1].Delivery != world.Reliable {
		t.Errorf("it ends at %v, after %+v", pose, messages)
	}
}

func TestPredictedRecordsTravelInOnePartWithTheOwnRecord(t *testing.T) {
	r, own := newRebuilt(1, 2, 3), verbatim(me, world.Owned, wire.Full, 3)
	r.frame(30, own)
	r.frame(30, verbatim(1, world.Simulated, wire.Predicted, 1), watched(2, 2), verbatim(3, world.Simulated, wire.Predicted, 3), own)
	corrections := r.client.Log().Corrections
	if len(corrections) != 2 || !corrections[1].Predicted || len(corrections[0].Own) == 0 || !bytes.Equal(corrections[1].Own, corrections[0].Own) {
		t.Errorf("corrections: %+v", corrections)
	}
	if !r.client.Simulates(1) || r.client.Simulates(2) || !r.client.Simulates(3) {
		t.Error("the client does not simulate just the Predicted bodies")
	}
}

func TestALargeFrameBecomesPartsThatEachFitADatagram(t *testing.T) {
	r := newRebuilt()
	var objects []world.Sighting
	for id := uint32(1); id <= 500; id++ {
		r.client.Place(id)
		objects = append(objects, watched(id, float32(id)))
	}
	r.frame(30, objects...)
	missing := slices.ContainsFunc(objects, func(o world.Sighting) bool {
		pose, _ := r.client.Shown(uint32(o.Key), 30)
		return pose != o.State.Pose
	})
	if log := r.client.Log(); missing || log.LargestState > 1200 || log.Malformed != 0 {
		t.Errorf("missing %v, largest %d, malformed %d", missing, log.LargestState, log.Malformed)
	}
}

func TestAHeaderOfAnotherGameRebuildsNothing(t *testing.T) {
	if messages := newRebuilt().Rebuild(nil, &world.Stamp{Header: []byte{1}}, []world.Sighting{watched(1, 1)}); len(messages) != 0 {
		t.Errorf("%d messages", len(messages))
	}
}
