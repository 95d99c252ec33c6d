package drafting_test

import (
	"strings"
	"testing"

	"snaprelay/games/draft"
	"snaprelay/games/tessera/internal/drafting"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

func spell(data []byte) string {
	return drafting.NewSpeller()(draft.Event{Kind: draft.FromHost, Message: world.Message{Data: data}})
}

func snapshotOfOne() []byte {
	var body wire.Body
	body.Position = world.Vec3{1, 2, 3}
	head := wire.AppendHeader(nil, wire.TypeSnapshot, wire.Header{Tick: 9, Interval: 2}, 1)
	return wire.AppendBody(wire.AppendID(head, 7), wire.ExactTransform, &body, true)
}

func TestMessagesAreSpelled(t *testing.T) {
	if got := spell(wire.Owner{ID: 7, Owner: 2}.Append(nil)); got != "Owner id=7 owner=2" {
		t.Error(got)
	}
	if got := spell(snapshotOfOne()); !strings.HasPrefix(got, "Snapshot tick=9 ack=0 interval=2 depth=0 {id=7 ") || !strings.Contains(got, "position=[1 2 3]") {
		t.Error(got)
	}
	if got := spell(snapshotOfOne()[:wire.HeaderSize+2]); got != "" {
		t.Errorf("a snapshot that is cut short is spelled %s", got)
	}
}

func FuzzSpell(f *testing.F) {
	f.Add(snapshotOfOne())
	f.Add(wire.Spawn{ID: 1 << 30, Prefab: "crate\n"}.Append(nil))
	f.Add([]byte{wire.TypeCompressed, 9, 0, 0, 0, 1})
	f.Fuzz(func(t *testing.T, data []byte) {
		if text := spell(data); strings.ContainsAny(text, "\x1b\n\x00") {
			t.Fatalf("%q", text)
		}
	})
}
