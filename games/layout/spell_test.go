//go:build !js

package layout_test

import (
	"strings"
	"testing"

	"snaprelay/games/layout"
	"snaprelay/world"
)

const mixedSnapshot = "09 0102 01 fffffffffffffffe 02 03 04 02 abcd 610a00"

func TestMessagesAreSpelled(t *testing.T) {
	game, err := layout.New(parse(t, mixed))
	must(t, err)
	for data, want := range map[string]string{
		mixedSnapshot: `snapshot tick=9 type=258 count=1 {id=-2 flags=2 at=-2,2 length=2 blob=abcd label="a\n"}`,
		"000002 05":   "despawn type=2 id=5",
		"09 0102 01":  "snapshot tick=9 type=258 count=1; 09010201 does not fit: snapshot.header.count at byte 3: is 1, but the message holds 0 records",
		"09 0909":     "",
	} {
		if got := game.Spell(world.Message{Data: unhex(data)}); got != want {
			t.Errorf("%s is spelled %s", data, got)
		}
	}
}

func FuzzSpell(f *testing.F) {
	game, err := layout.New(parse(f, mixed))
	must(f, err)
	f.Add(unhex(mixedSnapshot))
	f.Fuzz(func(t *testing.T, data []byte) {
		if text := game.Spell(world.Message{Data: data}); strings.ContainsAny(text, "\x1b\n\x00") {
			t.Fatalf("%q", text)
		}
	})
}
