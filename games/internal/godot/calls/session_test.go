package calls

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"snaprelay/games"
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/world"
)

var shapes = []rpc.Message{
	call("World", "rows", 5, array{array{1, at(1)}, array{2, at(2), "more"}}, "after"),
	call("World", "table", 1<<40, dictionary{"1", at(1), 2.0, at(2)}),
	call("World", "whole", 0.1, array{array{1, at(1)}, array{2, at(2)}}),
	call("World/1", "one", 5, at(1)),
	set("World/2", "state", array{5, at(2)}),
	from(9, move(9, 1)),
}

func TestEveryShapeOfStateComesOutAsItWentIn(t *testing.T) {
	for _, m := range shapes {
		p := joined(t, 1, 2)
		p.state(m)
		if p.expect(m); p.Size() != 0 {
			t.Error("a packet is left open")
		}
		sent := p.send(1000)[0]
		if sent.Channel != 2 || sent.Delivery != world.Unsequenced {
			t.Errorf("%s goes on channel %d as %v", m.Name, sent.Channel, sent.Delivery)
		}
		if rebuilt := p.rebuild(); len(rebuilt) != 1 || len(rebuilt[0].Data) != len(sent.Data) {
			t.Errorf("% x was rebuilt as %v", sent.Data, rebuilt)
		}
	}
}

func TestWhatNoRuleNamesIsForwarded(t *testing.T) {
	p := joined(t, 1)
	for _, m := range []rpc.Message{
		call("World", "explode", 1), call("Other/1", "one", 5, at(1)), call("World/1/Arm", "one", 5, at(1)), set("World/1", "one", 5),
		call("World", "rows", 5, array{}), {Source: rpc.Server, Command: rpc.Raw, Rest: []byte{1}},
	} {
		if verdict, err := p.decode(unreliable(m)); verdict != games.Forward || err != nil {
			t.Errorf("%s on %s has the verdict %v: %v", m.Name, m.Path, verdict, err)
		}
	}
	p.expect()
}

func TestAMismatchIsExplainedAndChangesNothing(t *testing.T) {
	for words, m := range map[string]rpc.Message{
		`call "rows" on "World": transform at byte 119 has type int`: call("World", "rows", 5, array{array{1, at(1)}, array{2, 3}}),
		"has type Dictionary, and the config has Array":              call("World", "rows", 5, dictionary{}),
		"must be a whole number or a String":                         call("World", "table", 5, dictionary{0.5, at(1)}),
		"has 1 values, and the config has 2":                         call("World/1", "one", 5),
		"lacks key 2 of the 2":                                       call("Players/P9", "move", dictionary{"at", world.Vec3{}}),
		"the path has 606 bytes":                                     call("World/"+strings.Repeat("1", 600), "one", 5, at(1)),
		"the limit for a player is 4096":                             from(9, call("World/1", "one", 5, at(1), strings.Repeat("x", 5000))),
		"peer 1 has not announced path 3":                            {Source: rpc.Server, PathID: 3, Name: []byte("one")},
	} {
		p := joined(t, 1, 2)
		_, err := p.decode(unreliable(m))
		expectError(t, err, words)
		p.expect()
	}
}

func TestAStateWaitsForThePathThatItNames(t *testing.T) {
	p, long := joined(t, 1), call("World/1", "one", 5, at(1))
	short := long
	short.Path, short.PathID = nil, 4
	p.state(long)
	p.expect(long)

	p.event(rpc.Message{Source: rpc.Server, Command: rpc.SimplifyPath, PathID: 4, Path: long.Path})
	p.state(long)
	p.expect()
	p.deliver()
	p.expect(short)
	p.state(short)
	p.expect(short)
}

func TestAFragmentedSnapshotIsNotSentReliably(t *testing.T) {
	for ordered, want := range map[bool]world.Delivery{false: world.Unsequenced, true: world.Sequenced} {
		s := boxes()
		s.AlwaysOrdered, s.Spawn = ordered, nil
		p := join(t, s)
		verdict, err := p.decode(world.Message{Data: shapes[0].Append(nil), Channel: 2, Delivery: world.Reliable})
		if sent := p.send(1000); verdict != games.WholeRound || len(sent) != 1 || sent[0].Delivery != want {
			t.Errorf("verdict %v, error %v, sent %v", verdict, err, sent)
		}
	}
}

func TestOnlyARuleThatAsksForItIsSplit(t *testing.T) {
	var ids, rows array
	for id := range 100 {
		ids, rows = append(ids, id), append(rows, array{id, at(id)})
	}
	for name, want := range map[string]int{"whole": 1, "rows": 8} {
		p := joined(t, ids...)
		p.state(call("World", name, 5, rows))
		sent, found := p.send(1000), 0
		for _, m := range sent {
			if found += arguments(t, m)[1].Len(); want > 1 && len(m.Data) > 1000 {
				t.Errorf("a part has %d bytes", len(m.Data))
			}
		}
		if len(sent) != want || found != len(rows) {
			t.Errorf("%s: %d rows in %d messages", name, found, len(sent))
		}
	}
}

// The host mentions a random few objects in each round, at an x that is the round's stamp.
func TestARowKeepsTheStampThatItWasTrueAt(t *testing.T) {
	r, p, checked := rand.New(rand.NewPCG(1, 2)), joined(t, 0, 1, 2, 3, 4, 5, 6, 7), 0
	for stamp := range 200 {
		var rows array
		for _, id := range r.Perm(8)[:1+r.IntN(8)] {
			rows = append(rows, array{id, at(stamp)})
		}
		p.state(call("World", "rows", stamp, rows))
		for _, m := range slices.Concat(p.send(100+r.IntN(500)), p.rebuild()) {
			args := arguments(t, m)
			for _, row := range values(args[1].Items()) {
				if x := values(row.Items())[1].Float(9); x != float32(args[0].Int()) {
					t.Fatalf("a row of round %v went under stamp %d", x, args[0].Int())
				}
				checked++
			}
		}
		p.pass(time.Duration(r.IntN(60)) * time.Millisecond)
	}
	if checked < 200*8 {
		t.Errorf("only %d rows were sent", checked)
	}
}

func FuzzSession(f *testing.F) {
	for _, m := range append(slices.Clone(shapes), call("World", "despawn", 1), call("World", "welcome", 1, array{2})) {
		f.Add(shapes[0].Append(nil), m.Append(nil), uint8(2))
	}
	f.Fuzz(func(t *testing.T, first, second []byte, how uint8) {
		p := joined(t, 1, 2)
		for _, data := range [][]byte{first, second, first} {
			_, _ = p.decode(world.Message{Data: data, Channel: how % 4, Delivery: world.Delivery(how / 4 % 3)})
			p.deliver()
			p.pass(time.Duration(how/12) * 100 * time.Millisecond)
			for _, m := range slices.Concat(p.send(200), p.rebuild()) {
				if verdict, err := joined(t).decode(m); verdict == games.Forward && !strings.Contains(err.Error(), "has not announced") {
					t.Fatalf("sent % x, which is not state: %v", m.Data, err)
				}
			}
		}
	})
}

// All that the player's end of frames is given comes from the network.
func FuzzRebuilder(f *testing.F) {
	for _, m := range shapes {
		p := joined(f, 1, 2)
		p.state(m)
		for o := range p.table.All() {
			f.Add(o.State.Stamp.Header, o.State.Record, o.State.Opaque)
		}
	}
	f.Fuzz(func(t *testing.T, header, record, opaque []byte) {
		stamp := &world.Stamp{Header: header}
		objects := []world.Sighting{{State: world.State{Stamp: stamp, Record: record}}, {State: world.State{Stamp: stamp, Opaque: opaque}}}
		for _, m := range join(t, boxes()).book.Rebuilder().Rebuild(nil, stamp, objects) {
			arguments(t, m)
		}
	})
}
