package calls

import (
	"encoding/binary"
	"strings"
	"testing"

	"snaprelay/games/internal/fields"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/world"
)

var bodies = &fields.Layout{
	Header: []fields.Field{{Name: "tick", Type: "u8", Role: "tick"}},
	Record: []fields.Field{{Name: "id", Type: "u8", Role: "id"}, {Name: "at", Type: "i8", Count: "2", Role: "position"}, {Name: "hit", Type: "u8", Role: "event"}},
}

func byteArray(data ...byte) []byte {
	return append(append(variant.Godot3.AppendContainer(nil, variant.ByteArray, len(data)), data...), make([]byte, -len(data)&3)...)
}

func TestRowsInBytesAreOutlinedBetweenTheOtherArguments(t *testing.T) {
	o := outlinerFor(t, Settings{State: []Rule{{Node: "World", Call: "f(stamp, bytes, position)", Layout: bodies}}})
	o.Greet(self)
	send := func(data ...byte) world.Message {
		return unreliable(call("World", "f", 5, byteArray(data...), flat(7, 8)))
	}
	m := send(9, 1, 2, 3, 0, self, 4, 5, 0)
	got, err := outlineOf(t, o, m)
	if text := spell(got, m.Data); err != nil || text != "0: S0[5]; 0: S0[9]; 1: P0[2 3]; 77! P0[4 5]; 0: P0[7 8]" || got.Delivery != m.Delivery {
		t.Errorf("got %s, %v", text, err)
	}
	if got, _ = outlineOf(t, o, send(10, 1, 2, 3, 1)); got.Delivery != world.Reliable || got.Replaceable {
		t.Errorf("an event may be lost: %+v", got)
	}
	if _, err = outlineOf(t, o, send(11, 1, 2)); err == nil || !strings.Contains(err.Error(), "record[0].at at byte") {
		t.Errorf("a short row gives %v", err)
	}
}

func TestGodot4SendsBytesAloneWithoutALength(t *testing.T) {
	book, err := Compile(Settings{Dialect: variant.Godot4, State: []Rule{{Node: "World", Call: "#3(bytes)", Layout: bodies}}})
	if err != nil {
		t.Fatal(err)
	}
	o := book.NewOutliner()
	naming := append(binary.LittleEndian.AppendUint32(append([]byte{1}, make([]byte, 33)...), 1), "World\x00"...)
	if _, err := outlineOf(t, o, world.Message{Data: naming}); err != nil {
		t.Fatal(err)
	}
	m := world.Message{Data: []byte{0x80, 1, 3, 9, 1, 2, 3, 0}, Channel: 1, Delivery: world.Sequenced}
	if got, err := outlineOf(t, o, m); err != nil || spell(got, m.Data) != "0: S0[9]; 1: P0[2 3]" {
		t.Errorf("got %s, %v", spell(got, m.Data), err)
	}
}

func TestALayoutNeedsOneArgumentOfBytes(t *testing.T) {
	for text, l := range map[string]*fields.Layout{"f(_)": bodies, "f(bytes, bytes)": bodies, "f([bytes, ...])": bodies, "f(bytes)": {}} {
		if _, err := Compile(Settings{State: []Rule{{Node: "World", Call: text, Layout: l}}}); err == nil || !strings.Contains(err.Error(), "layout") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
