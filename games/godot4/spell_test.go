//go:build !js

package godot4

import (
	"slices"
	"strings"
	"testing"

	"snaprelay/games/draft"
	"snaprelay/world"
)

func TestValuesAreSpelled(t *testing.T) {
	for name, want := range map[string]string{
		"nil": "null", "true": "true", "int8": "-1", "int64": "4294967296", "float64": "0.1", "string": `"hello"`,
		"Vector3i": "Vector3i(1, 2, 3)", "double Vector2": "Vector2(1, 2)", "Color": "Color(1, 1, 1, 1)", "NodePath a:b": `NodePath("a", "b")`,
		"Object id": "Object(1)", "[true, 7]": "[true, 7]", "Array[int]": "[7]", "Dictionary[s, i]": `{"": 7}`, "bytes": "PackedByteArray(010203)",
		"int64s": "PackedInt64Array(1)", "strings": `PackedStringArray("a")`, "Vector3s": "PackedVector3Array(0, 0, 0)",
	} {
		if got := spellPacked(properties[name]); got != want {
			t.Errorf("%s is spelled %s", name, got)
		}
	}
}

var spelledMessages = []struct {
	data []byte
	want string
}{
	{slices.Concat([]byte{commandSimplify}, []byte(strings.Repeat("0", 32)), unhex("00 04000000"), []byte("Main\x00")), `simplify path 4 = "Main"`},
	{unhex("00 04 02 02 81 0207"), `rpc "Main" #2(true, 7)`},
	{unhex("a0 07000080 01 ff 4100"), `rpc "A" #1(ff)`},
	{unhex("06 0100 09000000 02000000 0205"), "sync time=1 {9: 5}"},
	{unhex("07 03 05000000 05 03000000"), "relayed, peer 5: despawn node 3"},
	{unhex("16 04000080 02000000 00000000 01000000 81"), `delta {"Main" properties=0b10: true}`},
	{unhex("04 00 04000000 03000000 01000000 02000000 09000000 6100 81"), `spawn "a" node=3 spawner="Main" scene=0 synchronizers=[9] [true]`},
	{unhex("06 0100 09000000 09000000"), ""},
}

func fromHost(data []byte) draft.Event {
	return draft.Event{Kind: draft.FromHost, Player: 1, Message: world.Message{Data: data}}
}

func TestMessagesAreSpelled(t *testing.T) {
	spell := newSpeller()
	for _, m := range spelledMessages {
		if got := spell(fromHost(m.data)); got != m.want {
			t.Errorf("%x is spelled %s", m.data, got)
		}
	}
}

func FuzzSpell(f *testing.F) {
	for _, m := range spelledMessages {
		f.Add(m.data)
	}
	for _, value := range properties {
		f.Add(append(unhex("00 04 02 01"), value...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text := newSpeller()(fromHost(data)); strings.ContainsAny(text, "\x1b\n\x00") {
			t.Fatalf("%q", text)
		}
	})
}
