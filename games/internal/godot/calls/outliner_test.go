package calls

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/games/outline"
	"snaprelay/world"
)

// outlineOf also checks what every outline promises.
func outlineOf(t testing.TB, o *Outliner, m world.Message) (got outline.Outline, err error) {
	t.Helper()
	got.Reset(m)
	if err = o.Outline(time.Unix(1, 0), m, &got); err != nil && len(got.Rows) > 0 {
		t.Fatalf("there are rows beside the error %v", err)
	}
	end := 0
	for i, row := range got.Rows {
		if row.Start < end || row.End <= row.Start || row.End > len(m.Data) {
			t.Fatalf("row %d of %+v is out of place", i, got.Rows)
		}
		bit, numbers := 0, 0
		for _, v := range row.Values {
			if numbers += int(v.Count); !v.Fits(row.End-row.Start) || v.At < bit || numbers > outline.MostNumbers {
				t.Fatalf("the value %+v does not fit %+v", v, row)
			}
			bit = v.At + int(v.Count)*int(v.Bits)
		}
		end, got.Rows[i].Values = row.End, slices.Clone(row.Values)
	}
	return got, err
}

func outlinerFor(t testing.TB, s Settings) *Outliner { return join(t, s).book.NewOutliner() }

func stateRule(text string) Settings { return Settings{State: []Rule{{Node: "World", Call: text}}} }

// spell writes each row as its id, and then each value as its meaning, its first axis and its numbers.
func spell(o outline.Outline, data []byte) string {
	var rows []string
	for _, row := range o.Rows {
		text := fmt.Sprint(row.Traits.ID, map[bool]string{true: "!", false: ":"}[row.Own])
		for _, v := range row.Values {
			var numbers []float64
			for i := range int(v.Count) {
				numbers = append(numbers, v.Number(data[row.Start:row.End], i))
			}
			text += fmt.Sprintf(" %c%d%v", "SPVAWQDB"[v.Meaning], v.Axis, numbers)
		}
		rows = append(rows, text)
	}
	return strings.Join(rows, "; ")
}

func packed(t variant.Type, numbers ...float32) []byte {
	return append(variant.Godot3.AppendContainer(nil, t, len(numbers)/t.Numbers()), floats(t, numbers...)[variant.TagBytes:]...)
}

func packedInts(numbers ...uint32) []byte {
	data := variant.Godot3.AppendContainer(nil, variant.IntArray, len(numbers))
	for _, n := range numbers {
		data = le.AppendUint32(data, n)
	}
	return data
}

func flat(x, y float32) []byte { return floats(variant.Vector2, x, y) }

var outlined = []struct {
	rule string
	args []any
	want string
}{
	{"f(stamp, id, position, rotation)", []any{1<<40 + 9, "4", flat(1, 2), 0.1}, "4: S0[9] P0[1 2] A0[0.1]"},
	{"f(transform, velocity, spin)", []any{at(3), flat(4, 5), 0.5}, "0: B0[1 0 0 0 1 0 0 0 1] P0[3 0 0] V0[4 5] W0[0.5]"},
	{"f(z, x, ry, vy, direction, stamp)", []any{1.5, 2, 0.5, 4.0, flat(0, 1), 0.1}, "0: P2[1.5] P0[2] A1[0.5] V1[4] D0[0 1]"},
	{"f(stamp, [[id, position], ...])", []any{5, array{array{1, flat(1, 2)}, array{2, "odd"}, array{3, flat(3, 4)}}}, "0: S0[5]; 1: P0[1 2]; 3: P0[3 4]"},
	{
		`f({"T": stamp, "Enemies": {id: {"P": position}, ...}, peer: {"P": position}, ...})`,
		[]any{dictionary{9, dictionary{"P", flat(1, 1)}, "Enemies", dictionary{9, dictionary{"P", flat(2, 2)}}, "More", 1, "T", 5, self, dictionary{"P", flat(3, 3)}}},
		"9: P0[1 1]; 9: P0[2 2]; 0: S0[5]; 77! P0[3 3]",
	},
	{"f([position, ...])", []any{packed(variant.Vector3Array, 1, 2, 3, 4, 5, 6)}, "0: P0[1 2 3]; 1: P0[4 5 6]"},
	{"f([id, x, y, _, ...])", []any{packed(variant.RealArray, 7, 1, 2, 0, 8, 3, 4, 0)}, "7: P0[1] P1[2]; 8: P0[3] P1[4]"},
	{"f([id, position, ...])", []any{array{7, flat(1, 2), 8, flat(3, 4), 9}}, "7: P0[1 2]; 8: P0[3 4]"},
	{
		"f([position, ...], [peer, ...], [rotation, ...], [_, ...])",
		[]any{packed(variant.Vector2Array, 1, 2, 3, 4), packedInts(5, self), packed(variant.RealArray, 0.5, 1), array{"a"}},
		"5: P0[1 2]; 77! P0[3 4]; 5:; 77!; 5: A0[0.5]; 77! A0[1]; 0:",
	},
	{"f(peer, position, {_: [stamp, position], ...})", []any{self, flat(1, 2), dictionary{"a", array{3, flat(4, 5)}}}, "77! P0[1 2]; 0: S0[3] P0[4 5]"},
}

func TestEachShapeIsOutlined(t *testing.T) {
	for _, c := range outlined {
		o, m := outlinerFor(t, stateRule(c.rule)), unreliable(call("World", "f", c.args...))
		o.Greet(self)
		got, err := outlineOf(t, o, m)
		if text := spell(got, m.Data); err != nil || text != c.want {
			t.Errorf("%s: got %s, %v; want %s", c.rule, text, err, c.want)
		}
		keys := map[world.Key]bool{}
		for _, row := range got.Rows {
			keys[row.Key] = true
		}
		if len(keys) != len(got.Rows) {
			t.Errorf("%s: %d rows have %d keys", c.rule, len(got.Rows), len(keys))
		}
	}
}

func TestAMessageInWhichNoRowFitsIsExplained(t *testing.T) {
	for words, c := range map[string][]any{
		`call "f" on "World": position at byte 40 has type int`: {"f([[id, position], ...])", array{array{1, 2}, array{2, 2}}},
		"has type float, and must be one of Vector3, Vector2":   {"f([id, ...], [position, ...])", packedInts(1), packed(variant.RealArray, 1)},
		"has type String, and the config has Array":             {"f([position, ...])", "text"},
	} {
		_, err := outlineOf(t, outlinerFor(t, stateRule(c[0].(string))), unreliable(call("World", "f", c[1:]...)))
		expectError(t, err, words)
	}
}

func snapshot(stamp int, ids ...int) world.Message {
	var rows array
	for _, id := range ids {
		rows = append(rows, array{id, at(stamp)})
	}
	return unreliable(call("World", "rows", stamp, rows))
}

func TestThePartsOfASnapshotAreKindsOfTheirOwn(t *testing.T) {
	o := outlinerFor(t, boxes())
	var first, second outline.Outline
	for stamp := range 10 {
		a, _ := outlineOf(t, o, snapshot(stamp, 1, 2))
		b, _ := outlineOf(t, o, snapshot(stamp, 3, 4))
		if a.Kind == b.Kind || stamp > 0 && (a.Kind != first.Kind || b.Kind != second.Kind) || b.Replaceable != (stamp >= steady) {
			t.Fatalf("at stamp %d: %+v and %+v", stamp, a, b)
		}
		first, second = a, b
	}
	if moved, _ := outlineOf(t, o, snapshot(10, 3)); moved.Replaceable || moved.Rows[1].Key != second.Rows[1].Key {
		t.Errorf("a row that has changed parts is outlined as %+v", moved)
	}
}

func TestOnlyWhatWasFragmentedBecomesUnreliableAgain(t *testing.T) {
	large := snapshot(1, make([]int, 30)...).Data
	for want, messages := range map[world.Delivery][]world.Message{
		world.Unsequenced: {{Data: large, Channel: 2}},
		world.Reliable:    {{Data: large, Channel: 1}, {Data: large, Channel: 3}, {Data: snapshot(1, 1).Data, Channel: 2}},
	} {
		for _, m := range messages {
			o, got := outlinerFor(t, boxes()), outline.Outline{}
			for range 2 * steady {
				got, _ = outlineOf(t, o, m)
			}
			if got.Delivery != want || want == world.Reliable && got.Replaceable {
				t.Errorf("%d bytes on channel %d go as %v, replaceable: %v", len(m.Data), m.Channel, got.Delivery, got.Replaceable)
			}
		}
	}
}

func TestAnOutlinerFollowsLives(t *testing.T) {
	o := outlinerFor(t, boxes())
	for i, m := range []world.Message{
		unreliable(call("World", "welcome", 2, array{})), unreliable(from(9, call("World", "welcome", 1, array{}))),
		unreliable(call("World", "despawn", 5)), {Data: []byte{1, 0, 0, 0, 9, 0, 0, 0}, Channel: rpc.SystemChannel},
	} {
		if got, err := outlineOf(t, o, m); err != nil || len(got.Rows) > 0 || got.Removes != (i >= 2) {
			t.Errorf("message %d: %+v, %v", i, got, err)
		}
	}
	other, _ := outlineOf(t, o, unreliable(one("1", 1)))
	own, _ := outlineOf(t, o, unreliable(one("2", 1)))
	if other.Rows[0].Own || !own.Rows[0].Own || own.Kind == other.Kind || !own.Replaceable || own.Rows[0].Traits.Prefab != "World/2" {
		t.Errorf("%+v and %+v", other, own)
	}
	for peer, want := range map[int]bool{self: true, 9: false} {
		if at, found := o.Locate(unreliable(move(peer, 6))); found != want || found && at != (world.Vec3{6}) {
			t.Errorf("the state of peer %d puts the player at %v: %v", peer, at, found)
		}
	}
}

func crowd(b testing.TB) (*Outliner, map[string][]world.Message) {
	s, messages := boxes(), map[string][]world.Message{}
	s.State = append(s.State, Rule{Node: "World", Call: `named({id: {"P": position, "R": rotation}, ...})`})
	o, rows, named := outlinerFor(b, s), array{}, dictionary{}
	short := func(path string, id int, m rpc.Message) world.Message {
		_, _ = outlineOf(b, o, unreliable(rpc.Message{Source: rpc.Server, Command: rpc.SimplifyPath, PathID: uint32(id), Path: []byte(path)}))
		m.Path, m.PathID = nil, uint32(id)
		return unreliable(m)
	}
	for id := range 100 {
		rows, named = append(rows, array{id, at(1)}), append(named, fmt.Sprint("box", id), dictionary{"P", world.Vec3{}, "R", world.Vec3{}})
		messages["node"] = append(messages["node"], short(fmt.Sprint("World/", id), id, one("", 1)))
	}
	messages["array"], messages["dictionary"] = []world.Message{short("World", 100, call("", "rows", 1, rows))}, []world.Message{short("World", 100, call("", "named", named))}
	return o, messages
}

func outlineAll(o *Outliner, messages []world.Message, into *outline.Outline) {
	for _, m := range messages {
		into.Reset(m)
		_ = o.Outline(time.Time{}, m, into)
	}
}

func TestAWarmOutlinerAllocatesNothing(t *testing.T) {
	o, styles := crowd(t)
	for name, messages := range styles {
		var into outline.Outline
		if n := testing.AllocsPerRun(5, func() { outlineAll(o, messages, &into) }); n > 0 || len(into.Rows) == 0 {
			t.Errorf("%s: %v allocations for %d rows", name, n, len(into.Rows))
		}
	}
}

func BenchmarkOutline(b *testing.B) {
	o, styles := crowd(b)
	for name, messages := range styles {
		b.Run(name, func(b *testing.B) {
			var into outline.Outline
			for b.Loop() {
				outlineAll(o, messages, &into)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(100*b.N), "ns/row")
		})
	}
}

// FuzzMatch gives any bytes to a rule's outliner and its session.
func FuzzMatch(f *testing.F) {
	for _, c := range outlined {
		f.Add(c.rule, encode(c.args...), uint8(len(c.args)), uint8(1))
	}
	f.Add("#0(stamp, {id: position, ...})", []byte{2, 5, 27, 0, 1, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 7, 0, 0, 0, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, uint8(2), uint8(3))
	f.Fuzz(func(t *testing.T, text string, args []byte, count, how uint8) {
		s := Settings{Dialect: variant.Dialect(how >> 1 & 1), State: []Rule{{Node: "World", Call: text, Split: how&1 != 0}}}
		book, err := Compile(s)
		if err != nil {
			return
		}
		r := book.state[0]
		m := unreliable(rpc.Message{
			Dialect: s.Dialect, Source: rpc.Server, Path: []byte("World"), Name: []byte(r.name), Method: r.method, Count: int(count), Bare: how&4 != 0, Rest: args,
		})
		o, p := book.NewOutliner(), join(t, s)
		_, _ = outlineOf(t, o, m)
		o.Locate(m)
		_, _ = p.decode(m)
		for _, sent := range p.send(100) {
			if _, err := join(t, s).decode(sent); err != nil && !strings.Contains(err.Error(), "must be") && !strings.Contains(err.Error(), "the config") {
				t.Fatalf("% x was sent as % x: %v", m.Data, sent.Data, err)
			}
		}
	})
}
