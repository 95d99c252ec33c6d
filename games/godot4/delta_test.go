package godot4

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"snaprelay/games"
	"snaprelay/world"
)

var watching = Settings{OwnNode: "{id}", Poses: []Pose{{Path: "*/*", OnChange: &Motion{Position: []int{0}, Rotation: []int{2}}}}}

// leaves decodes a reliable message, and returns what is forwarded of it.
func (r *rig) leaves(data []byte) []byte {
	r.t.Helper()
	r.table.Decoding(r.reliable + 1)
	m := world.Message{Data: data}
	verdict, err := r.Decode(r.now, &m)
	if err != nil {
		r.t.Fatal(err)
	}
	if verdict != games.Forward {
		r.table.Absorb()
		return nil
	}
	r.reliable++
	return m.Data
}

func TestMotionIsTakenOutOfADeltaAndTheRestPasses(t *testing.T) {
	r, event, angle := newRig(t, watching, 0), []byte{0x81}, doubles(typeFloat, 0.1)
	r.delivers(spawnOf(0, 1, "a", 2), spawnOf(0, 3, "77", 4))
	own, unknown := deltaOf(4, 1, placedAt(9)), deltaOf(8, 1, placedAt(9))
	if left := r.leaves(slices.Concat(deltaOf(2, 7, placedAt(1), event, angle), own[1:], unknown[1:])); !bytes.Equal(left, slices.Concat(deltaOf(2, 2, event), own[1:], unknown[1:])) {
		t.Fatalf("forwarded %x", left)
	}
	if left := r.leaves(deltaOf(2, 1, placedAt(2))); left != nil || r.table.Anchor.State.Position != (world.Vec3{9}) {
		t.Fatalf("forwarded %x, with the player at %v", left, r.table.Anchor.State.Position)
	}
	r.sends()
	r.delivers()
	r.sends(deltaOf(2, 5, placedAt(2), angle))
	r.leaves(deltaOf(2, 1, placedAt(3)))
	r.sends(deltaOf(2, 1, placedAt(3)))
	r.leaves(deltaOf(2, 1, placedAt(4)))
	if r.delivers(despawnOf(1)); r.over(200, nil) != 0 || len(r.output.watches) != 0 {
		t.Error("a delta followed the despawn")
	}
}

func TestTheLastValueArrivesOnceHoweverSmallOrFar(t *testing.T) {
	for _, last := range []float32{1.0001, 500} {
		r := newRig(t, watching, 10)
		r.delivers(spawnOf(0, 1, "a", 2), spawnOf(0, 3, "77", 4), deltaOf(4, 1, placedAt(0)))
		r.leaves(deltaOf(2, 1, placedAt(1)))
		r.sends(deltaOf(2, 1, placedAt(1)))
		r.leaves(deltaOf(2, 1, placedAt(last)))
		r.sends()
		var sent [][]byte
		for range 4000 {
			sent = append(sent, r.step()...)
		}
		if len(sent) != 1 || !bytes.Equal(sent[0], deltaOf(2, 1, placedAt(last))) {
			t.Errorf("for %v, sent %x", last, sent)
		}
	}
}

func TestWhatIsOwedGoesAheadOfWhatMayFreeItsNode(t *testing.T) {
	for _, fence := range [][]byte{someCall, despawnOf(1)} {
		r := newRig(t, watching, 0)
		r.delivers(spawnOf(0, 1, "Level"), sysOf(sysAddPeer, 5), sysOf(sysRelay, 5, pathOf(1, "Level/5/Sync")...))
		delta := sysOf(sysRelay, 5, deltaOf(pathFlag|1, 1, placedAt(3))...)
		r.leaves(delta)
		m := &world.Message{Data: fence}
		if ahead := r.Settle(r.now, m); !r.Fences(m) || len(ahead) != 1 || !bytes.Equal(ahead[0].Data, delta) {
			t.Fatalf("ahead of %x: %v", fence, ahead)
		}
		if r.delivers(fence); r.over(400, nil) != 0 || r.table.Len() != 0 {
			t.Errorf("after %x a delta followed, or %d objects remain", fence, r.table.Len())
		}
	}
}

// The client here applies deltas as the engine does. Forwarded ones reach it late, and state at once.
func TestTheClientEndsWithTheHostsValuesAndMissesNoEvent(t *testing.T) {
	type cell struct {
		id    uint32
		index int
	}
	apply := func(values map[cell]string, events *[]byte, data []byte) {
		r := reader{rest: data}
		if r.u8() != commandSync|deltaFlag {
			return
		}
		for id, mask, body, ok := r.delta(); ok; id, mask, body, ok = r.delta() {
			for _, p := range new(scanner).delta(&place{}, serverID, mask, body) {
				if values[cell{id, p.index}] = string(body[p.start:p.end]); p.index == 1 {
					*events = append(le.AppendUint32(*events, id), body[p.start:p.end]...)
				}
			}
		}
	}
	for seed := range uint64(40) {
		random, settings := rand.New(rand.NewPCG(seed, 1)), watching
		if seed%2 == 0 { // it passes a position until that has been large, and a rotation once that has
			settings.Poses = []Pose{{OnChange: watching.Poses[0].OnChange}}
		}
		settings.UnreliableDeltas = seed%4 < 2
		r, host, client := newRig(t, settings, 0), map[cell]string{}, map[cell]string{}
		var made, seen []byte
		var queue [][]byte
		r.delivers(spawnOf(0, 1, "a", 2), pathOf(1, "Level/Sync"))
		for step := range 500 {
			if mask := random.Uint64N(8); step < 100 && mask != 0 {
				values := [][]byte{placedAt(random.Float32() * 1.2), {2, byte(step)}, doubles(typeFloat, random.Float64()*3.2)}
				if random.IntN(2) == 0 {
					values[2] = ofFloats(typeFloat, random.Float32())
				}
				for i := range values {
					values[i] = values[i][:len(values[i])*int(mask>>i&1)]
				}
				delta := deltaOf([]uint32{2, pathFlag | 1}[random.IntN(2)], mask, values...)
				apply(host, &made, delta)
				queue = append(queue, r.leaves(delta))
			} else if step < 100 {
				for _, m := range r.Settle(r.now, &world.Message{Data: someCall}) {
					queue, r.reliable = append(queue, m.Data), r.reliable+1
				}
				queue = append(queue, r.leaves(someCall))
			}
			if random.IntN(6) == 0 {
				for _, data := range queue {
					apply(client, &seen, data)
				}
				queue = nil
				r.delivers()
			}
			if random.IntN(3) == 0 {
				r.now = r.now.Add(20 * time.Millisecond) // no room
				continue
			}
			r.losing = step > 95 || random.IntN(3) == 0
			for _, data := range r.step() {
				apply(client, &seen, data)
			}
		}
		for c, want := range host {
			if client[c] != want || !bytes.Equal(made, seen) {
				t.Fatalf("seed %d: %+v is %x, want %x; %d of %d bytes of events", seed, c, client[c], want, len(seen), len(made))
			}
		}
	}
}

func TestAVelocityHasAToleranceAndEndsAsTheHosts(t *testing.T) {
	for _, motion := range []Motion{{Position: []int{0}, Velocity: []int{1}}, {Velocity: []int{1}}} {
		r := newRig(t, Settings{Poses: []Pose{{Scene: new(0), Always: &motion}}}, 0)
		r.delivers(spawnOf(0, 1, "a", 2))
		at := func(speed float32) []byte { return slices.Concat(placedAt(5), placedAt(speed)) }
		if n := r.over(25, func(i uint16) []byte { return syncOf(i, 2, at(1+float32(i%2)/1000)...) }); n > 2 {
			t.Errorf("%+v: %d of 25 trembling velocities were sent", motion, n)
		}
		r.takes(syncOf(200, 2, at(0.001)...))
		if sent := r.step(); len(sent) != 1 {
			t.Errorf("%+v: a stop was not sent", motion)
		}
		var last []byte
		for i := range uint16(20) {
			r.takes(syncOf(201+i, 2, at(0)...))
			last = append(last, bytes.Join(r.step(), nil)...)
		}
		if !bytes.HasSuffix(last, at(0)) {
			t.Errorf("%+v: the client was last sent %x", motion, last)
		}
	}
}

func FuzzDeltas(f *testing.F) {
	separator, at := []byte("||"), doubles(typeVector2, 3, 2)
	f.Add(bytes.Join([][]byte{
		pathOf(1, "a/b/s"), spawnOf(0, 1, "b", 2), deltaOf(2, 1, at), syncOf(1, 2, at...), deltaOf(pathFlag|1, 0x13, at, ofFloats(typeFloat, 1), []byte{0x81}), someCall,
		sysOf(sysAddPeer, 5), sysOf(sysRelay, 5, deltaOf(pathFlag|1, 1, at)...), despawnOf(1), sysOf(sysRemovePeer, 5),
	}, separator))
	f.Fuzz(func(t *testing.T, script []byte) {
		r := newRig(t, Settings{OwnNode: "{id}", Poses: []Pose{{Always: &everyMotion, OnChange: &everyMotion}}}, 10)
		for data := range bytes.SplitSeq(script, separator) {
			m := &world.Message{Data: data}
			if r.ReadInput(*m); r.Fences(m) {
				r.Settle(r.now, m)
			}
			if _, _ = r.Decode(r.now, m); len(m.Data) > len(data) {
				t.Fatalf("%x was forwarded as %x", data, m.Data)
			}
			r.now = r.now.Add(time.Duration(len(data)%3) * lifetime.Withdraw)
			r.step()
		}
	})
}
