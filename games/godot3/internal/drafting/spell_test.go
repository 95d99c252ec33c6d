package drafting_test

import (
	"slices"
	"strings"
	"testing"

	"snaprelay/games/draft"
	"snaprelay/games/godot3/internal/drafting"
	wire "snaprelay/games/godot3/internal/godot3wire"
	"snaprelay/world"
)

func number(n int) []byte     { return wire.AppendInt(nil, int64(n)) }
func word(text string) []byte { return wire.AppendString(nil, text) }

func array(items ...[]byte) []byte {
	return append(wire.AppendContainer(nil, wire.Array, len(items)), slices.Concat(items...)...)
}

func dictionary(pairs ...[]byte) []byte {
	return append(wire.AppendContainer(nil, wire.Dictionary, len(pairs)/2), slices.Concat(pairs...)...)
}

var spelledMessages = []struct {
	wire.Message
	want string
}{
	{wire.Message{Command: wire.Set, PathID: 4, Name: []byte("hp"), Rest: number(-3)}, "1 to 0: set (path 4).hp = -3"},
	{wire.Message{Command: wire.SimplifyPath, PathID: 4, Path: []byte("Main/World")}, `1 to 0: simplify path 4 = "Main/World"`},
	{
		wire.Message{Command: wire.Call, PathID: 4, Name: []byte("go\x1b"), Count: 3, Rest: slices.Concat(
			dictionary(word("at"), wire.AppendFloats(nil, wire.Vector2, 1.5, -2)), array(number(1<<40), wire.AppendReal(nil, 0.1)),
			wire.AppendContainer(nil, wire.PoolByteArray, 2), []byte{0xab, 0xcd, 0, 0},
		)},
		`1 to 0: call Main/World."go\x1b"({"at": Vector2(1.5, -2)}, [1099511627776, 0.1], PoolByteArray(abcd))`,
	},
}

func fromHost(data []byte) draft.Event {
	return draft.Event{Kind: draft.FromHost, Player: 1, Message: world.Message{Data: data, Channel: 1}}
}

func TestMessagesAreSpelled(t *testing.T) {
	spell := drafting.NewSpeller()
	for _, m := range spelledMessages {
		m.Source = wire.Server
		if got := spell(fromHost(m.Append(nil))); got != m.want {
			t.Errorf("got %s, want %s", got, m.want)
		}
	}
}

func FuzzSpell(f *testing.F) {
	for _, m := range spelledMessages {
		f.Add(m.Append(nil))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text := drafting.NewSpeller()(fromHost(data)); strings.ContainsAny(text, "\x1b\n\x00") {
			t.Fatalf("%q", text)
		}
	})
}
