package integration

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/rangecoder"
	"snaprelay/world"
)

func TestHostsWhoseStateCannotBeRewrittenArePassedThrough(t *testing.T) {
	t.Parallel()
	shortFull := resting(avatar, 1)
	shortFull.Encoded = shortFull.Encoded[:53] // the oldest version has no prediction vectors
	for name, c := range map[string]struct {
		welcome wire.Welcome
		own     wire.Record
	}{
		"oldest version": {wire.Welcome{Client: 1, Oldest: true}, shortFull},
		"lockstep":       {wire.Welcome{Client: 1, Deltas: true, Lockstep: true}, resting(avatar, 1)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, tessera)
			p := r.join(clean)
			messages := []world.Message{
				reliable(c.welcome.Append(nil)),
				unreliable(snapshot(headerAt(3), circling(1, wire.Packed, 3), c.own)),
				unreliable(snapshot(headerAt(6), circling(1, wire.Packed, 6))),
			}
			for i, m := range messages {
				p.host.send(m)
				p.client.expect(messages[:i+1]...)
			}
			if n := r.count(world.Undecodable); n > 0 {
				t.Errorf("%d messages were counted as undecodable", n)
			}
		})
	}
}

func TestALaterHostsOfferOfDeltasIsWithdrawn(t *testing.T) {
	t.Parallel()
	m := start(t, tessera).seat(clean)
	m.host.send(reliable(append(welcome.Append(nil), 1, 0, 99)))
	m.client.expect(reliable(append(welcome.Append(nil), 0, 0, 99)))
	m.play(always(resting(1, 3)))
	m.awaitShown(resting(1, 3))
	m.expectSmallParts()
}

func TestALaterVersionsOtherMessagesAreForwarded(t *testing.T) {
	t.Parallel()
	m := start(t, tessera).enter(clean)
	for _, fromHost := range []world.Message{
		reliable([]byte{16, 0, 0, 0, 64, 0, 0}), // roster
		reliable([]byte{25, 1, 2, 3}),           // lockstep state
		reliable([]byte{26, 4, 5}),              // desync query
	} {
		m.host.send(fromHost)
		m.client.expectAmong(fromHost)
	}
	for _, fromClient := range []world.Message{
		unreliable(wire.Input{Tick: 5, Entries: []wire.Controls{{Forward: 127}}, Tail: []byte{1, 0, 0}}.Append(nil)),
		reliable([]byte{24, 9}), // resync request
	} {
		m.client.send(fromClient)
		m.host.expectAmong(fromClient)
	}
	m.client.send(unreliable([]byte{wire.TypeLink, 7}))
	m.host.expectAmong(unreliable([]byte{wire.TypeLink, 0}))
}

func TestFullRecordsStayFullWhereTheClientSimulatesFromThem(t *testing.T) {
	t.Parallel()
	onEachOutput(t, func(t *testing.T, via route) {
		const fromInput, byRule, watched = spawned, 1, 2
		m := start(t, setup{game: "tessera", route: via, config: "policy: {rules: [{match: {ids: 1-1}, owned: true}]}"}).enter(clean)
		m.announce(wire.Spawn{ID: fromInput, Owner: welcome.Client + 1, Prefab: "Player", Pose: poseAt(0)})
		// A tick and an ack, then one player with one entry that repeats the last.
		forward := unreliable(slices.Concat([]byte{wire.TypeForward, 3, 0, 0, 0, 1, 0, 0, 0, 1}, wire.AppendID(nil, fromInput), []byte{1, 1}))
		m.host.send(forward)
		m.client.expectAmong(forward)
		m.play(func(tick uint32) []wire.Record { return append(crowd(2)(tick), circling(fromInput, wire.Full, tick)) })
		await(t, "all three have updates", func() bool {
			return min(len(m.updates(fromInput)), len(m.updates(byRule)), len(m.updates(watched))) >= 5
		})

		for _, id := range []uint32{fromInput, byRule} {
			for _, a := range m.updates(id) {
				if !bytes.Equal(a.record(id), circling(id, wire.Full, a.header.Tick).Encoded) {
					t.Fatalf("object %#x arrived as %x at tick %d", id, a.record(id), a.header.Tick)
				}
			}
		}
		if kind := m.updates(watched)[0].record(watched).Kind(); kind == wire.Full {
			t.Errorf("an object that is only watched arrived as %v", kind)
		}
	})
}

func TestAHiddenObjectIsNotSentUntilTheHostListsItAgain(t *testing.T) {
	t.Parallel()
	onEachOutput(t, func(t *testing.T, via route) {
		// Without dormancy the relay repeats a resting object often, and any repeat would reveal it.
		m := start(t, setup{game: "tessera", route: via, config: "policy: {rules: [{match: {}, dormant: false}]}"}).enter(clean)
		m.view.Place(1)
		m.mention(resting(1, 3))
		m.awaitShown(resting(1, 3))

		hide := reliable(binary.LittleEndian.AppendUint32(wire.AppendID([]byte{wire.TypeHide}, 1), m.tick.Load()))
		m.host.send(hide)
		m.client.expectAmong(hide)
		before := len(m.updates(1))
		m.awaitRounds(45)
		if n := len(m.updates(1)) - before; n > 0 {
			t.Fatalf("the hidden object had %d updates", n)
		}

		m.mention(resting(1, 3))
		await(t, "the object is revealed", func() bool { return len(m.updates(1)) > before })
	})
}

func TestAHostsCompressedFramesAreUnderstood(t *testing.T) {
	t.Parallel()
	coder := new(rangecoder.Coder)
	t.Cleanup(coder.Close)
	compress := func(msg []byte) []byte {
		if frame, smaller := wire.Compress(nil, coder, msg); smaller {
			return frame
		}
		return msg
	}
	r := start(t, tessera)
	m := r.enter(clean)
	spawn := reliable(compress(wire.Spawn{ID: spawned, Prefab: "Crate", Pose: poseAt(0)}.Append(nil)))
	if spawn.Data[0] != wire.TypeCompressed {
		t.Fatal("the spawn did not compress")
	}
	m.host.send(spawn)
	m.client.expectAmong(spawn)

	records := []wire.Record{resting(spawned, 3)}
	for id := range uint32(300) {
		records = append(records, resting(id+1, float32(id)))
	}
	m.encode = func(h wire.Header, records ...wire.Record) []byte { return compress(snapshot(h, records...)) }
	m.play(always(records...))
	m.awaitShown(records...)
	m.expectSmallParts()
	if n := r.count(world.Undecodable); n > 0 {
		t.Errorf("%d messages were counted as undecodable", n)
	}
	if !slices.ContainsFunc(m.states(), func(a arrival) bool { return len(a.Data) < len(a.plain) }) {
		t.Error("no part was compressed, though the records are mostly zeros")
	}
}
