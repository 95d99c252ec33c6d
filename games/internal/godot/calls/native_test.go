package calls

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"testing"

	"snaprelay/games"
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/games/outline"
	"snaprelay/world"
)

// rowsOf returns the bytes of each row of some messages, by its key.
func rowsOf(t testing.TB, o *Outliner, messages ...world.Message) map[world.Key]string {
	t.Helper()
	rows := map[world.Key]string{}
	for _, m := range messages {
		clear(o.series) // so that no message counts as a later part
		got, err := outlineOf(t, o, m)
		if err != nil {
			t.Fatalf("% x: %v", m.Data, err)
		}
		for _, outlined := range got.Rows {
			if len(o.rule.tables) == 0 {
				rows[outlined.Key] = string(o.message.Args.Bytes())
			} else if slices.ContainsFunc(o.rows, func(r row) bool { return int(r.start) == outlined.Start }) {
				rows[outlined.Key] = string(m.Data[outlined.Start:outlined.End])
			}
		}
	}
	return rows
}

func TestTablesAreSplitWithoutLosingARowOrAKey(t *testing.T) {
	enemies, players := dictionary{}, dictionary{"T", 5, "Map", "desert"}
	var ids []uint32
	var numbers, flatRows []float32
	var names array
	for i := range 40 {
		enemies, players = append(enemies, i, dictionary{"P", flat(1, float32(i))}), append(players, 100+i, dictionary{"P", flat(2, float32(i))})
		ids, numbers, flatRows = append(ids, uint32(i)), append(numbers, float32(i), 7), append(flatRows, float32(i), 3, float32(-i))
		names = append(names, fmt.Sprint("n", i))
	}
	for text, args := range map[string][]any{
		`f({"T": stamp, "Enemies": {id: {"P": position}, ...}, peer: {"P": position}, ...})`: {append(players, "Enemies", enemies)},
		`f({id: {"P": position}, ...}, _, {id: {"P": position}, ...})`:                       {enemies, "desert", enemies},
		"f([position, ...], [id, ...], [_, ...], _)":                                         {packed(variant.Vector2Array, numbers...), packedInts(ids...), names, "desert"},
		"f(stamp, _, [id, x, y, ...])":                                                       {5, "desert", packed(variant.RealArray, flatRows...)},
	} {
		s := Settings{State: []Rule{{Node: "World", Call: text, Split: true}}}
		p, m := join(t, s), call("World", "f", args...)
		p.state(m)
		sent := p.send(300)
		want := rowsOf(t, outlinerFor(t, s), unreliable(m))
		if got := rowsOf(t, outlinerFor(t, s), sent...); len(sent) < 2 || len(want) < 40 || !maps.Equal(got, want) || p.book.FitsFrames() {
			t.Errorf("%s: %d messages have %d of %d rows", text, len(sent), len(got), len(want))
		}
		for _, part := range sent {
			if len(part.Data) > 300 || !bytes.Contains(part.Data, []byte("desert")) {
				t.Errorf("%s: a part is %q", text, part.Data)
			}
		}
	}
}

func TestParallelTablesOfDifferentLengthsAreForwarded(t *testing.T) {
	p := join(t, Settings{State: []Rule{{Node: "World", Call: "f([id, ...], [position, ...])", Split: true}}})
	_, err := p.decode(unreliable(call("World", "f", packedInts(1, 2), packed(variant.Vector2Array, 1, 2))))
	expectError(t, err, "no list of ids is as long")
}

func TestADespawnRemovesOnlyTheRowsOfItsGroup(t *testing.T) {
	for text, left := range map[string]int{"f([id/Cars, x, ...], [id, x, ...])": 1, "f([id, x, ...], [id/Cars, x, ...])": 0} {
		p := join(t, Settings{
			State:   []Rule{{Node: "World", Call: text, Split: true}},
			Despawn: []Rule{{Node: "World", Call: "crash(id)", Group: "Cars"}},
		})
		want := []any{array{}, array{}}
		want[left] = array{3, 0.5}
		p.state(call("World", "f", array{3, 0.5}, array{3, 0.5}))
		p.event(call("World", "crash", 3))
		p.expect(call("World", "f", want...))
	}
}

func TestTheLastOfAReliableStateGoesReliablyAndOnce(t *testing.T) {
	p := join(t, Settings{State: []Rule{{Node: "Players/<peer>", Set: "pos = position"}}})
	var got []world.Delivery
	for _, step := range []struct {
		x     float32
		final bool
	}{{1, false}, {2, false}, {2, true}, {2, true}, {3, true}} {
		m := from(9, set("Players/9", "pos", flat(step.x, 0)))
		if verdict, err := p.decode(world.Message{Data: m.Append(nil), Channel: 1}); verdict == games.Forward {
			t.Fatal(err)
		}
		p.Open(world.Room{Bytes: 1000})
		p.Add(world.Update{Object: p.table.Find(1), Final: step.final})
		sent := p.Seal(nil)[0]
		if got = append(got, sent.Delivery); sent.Channel != 1 || !bytes.Equal(sent.Data, m.Append(nil)) {
			t.Errorf("sent %+v", sent)
		}
	}
	if want := []world.Delivery{world.Sequenced, world.Sequenced, world.Reliable, world.Sequenced, world.Reliable}; !slices.Equal(got, want) {
		t.Errorf("sent as %v, want %v", got, want)
	}
}

func TestAVelocityCountsForTheErrorThatItWouldAddUpTo(t *testing.T) {
	for text, after := range map[string]bool{"f(_, velocity)": true, "f([x, y], velocity)": false} {
		p := join(t, stateRule(text))
		p.state(call("World", "f", array{1, 2}, flat(10, 0)))
		p.send(1000)
		p.state(call("World", "f", array{1, 2}, flat(15, 0)))
		o := p.table.Find(1)
		if view := p.View(o); view.Missing || view.Deviation.Position != 5.0/outline.RateFactor || o.Steered != after {
			t.Errorf("%s: %+v; exempt from the radius: %v", text, view, o.Steered)
		}
	}
}

func TestGodot4KeepsItsCompactStampsAndTypedContainers(t *testing.T) {
	s := Settings{Dialect: variant.Godot4, State: []Rule{{Node: "World", Call: "#300(stamp, [stamp, {id: position, ...}])", Split: true}}}
	message := func(ids ...int64) rpc.Message {
		args := variant.AppendInt(variant.Godot4.AppendContainer(variant.AppendCompactInt(nil, 200), variant.Array, 2), 9)
		args = append(args, 27, 0, 1, 0, 2, 0, 0, 0, byte(len(ids)), 0, 0, 0) // Dictionary[int, Variant]
		for _, id := range ids {
			args = variant.Godot4.AppendFloats(variant.AppendInt(args, id), variant.Vector3, 1, 2, 3)
		}
		return rpc.Message{Dialect: variant.Godot4, Source: 9, Relayed: true, Path: []byte("World"), Method: 300, Count: 2, Rest: args}
	}
	p := join(t, s)
	p.state(message(1, 2))
	p.expect(message(1, 2))
	p.Freed(rpc.Server, "1")
	p.expect(message(2))
}

func TestWhichRulesFitTheFirstFrames(t *testing.T) {
	if !join(t, boxes()).book.FitsFrames() {
		t.Error("the first rules do not")
	}
	for _, text := range []string{
		"f(x)", "f(velocity)", "f(id/A)", "f([id, _, ...])", "f([id, ...], [_, ...])", "f([[stamp], ...])", "f(id, [_, ...])", `f({"a": _, id: _, ...})`,
	} {
		if join(t, stateRule(text)).book.FitsFrames() {
			t.Errorf("%s does", text)
		}
	}
}

// A player's end that has only version 1 of frames rebuilds messages from these bytes.
func TestRecordsStayAsVersion1OfFramesHasThem(t *testing.T) {
	sum := sha256.New()
	for _, m := range shapes {
		p := joined(t, 1, 2)
		p.state(m)
		for o := range p.table.All() {
			_, _ = fmt.Fprintf(sum, "%d %d %d %d\n", o.State.Stamp.Header, o.State.Record, o.State.Opaque, o.State.Has)
		}
	}
	if got := fmt.Sprintf("%x", sum.Sum(nil)[:8]); got != "e4be16a94bc286c3" {
		t.Errorf("the records have the hash %s", got)
	}
}
