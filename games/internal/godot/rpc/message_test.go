package rpc

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"snaprelay/games/internal/godot/variant"
)

// Messages of Godot 3.2.3, as captured.
var captured = []struct{ hex, meaning string }{
	{"01000000 7cf17e00 02 01000000 4d61696e2f576f726c6400", `1>8319356 simplify path 1 "Main/World" ""[]`},
	{"7cf17e00 01000000 03 4d61696e2f576f726c6400", `8319356>1 confirm path 0 "Main/World" ""[]`},
	{
		"7cf17e00 01000000 00 1b000080 6d6f766500 01 07000000 d2ef7f3f 00000000 8b07b63c 4d61696e2f576f726c6400",
		`8319356>1 call 0 "Main/World" "move"[Vector3]`,
	},
	{"7cf17e00 01000000 00 01000000 6d6f766500 01 07000000 98db7f3f 00000000 1082083d", `8319356>1 call 1 "" "move"[Vector3]`},
	{"01000000 00000000 00 01000000 6368617400 02 02000000 01000000 04000000 05000000 68656c6c6f000000", `1>0 call 1 "" "chat"[int String]`},
	{
		"01000000 00000000 01 02000000 737461746500 13000000 02000000 02000100 92e912aea2010000 0d000000 03d5583f 295ed2b8" +
			"701608bf a0a980b9 fdff7f3f 9af717ba 7016083f 0eea223a 00d5583f f4d63abf f3c4ff3e e03c60be",
		`1>0 set 2 "" "state"[Array]`,
	},
}

func unhex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

func expectError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want %q", err, words)
	}
}

func TestCapturedMessagesAreReadAndWritten(t *testing.T) {
	for _, c := range captured {
		data := unhex(c.hex)
		m, err := Parse(variant.Godot3, data)
		var args []variant.Type
		for _, v := range m.Args.All() {
			if args = append(args, v.Type()); !bytes.Equal(data[v.Offset:v.End()], v.Data) {
				t.Errorf("%s: a %v is not at byte %d", c.meaning, v.Type(), v.Offset)
			}
		}
		if got := fmt.Sprintf("%d>%d %v %d %q %q%v", m.Source, m.Target, m.Command, m.PathID, m.Path, m.Name, args); err != nil || got != c.meaning {
			t.Errorf("read %s, %v; want %s", got, err, c.meaning)
		}
		if got := m.Append([]byte{7}); !bytes.Equal(got[1:], data) {
			t.Errorf("%s was written as % x", c.meaning, got[1:])
		}
		for size := range len(data) {
			if _, err := Parse(variant.Godot3, data[:size]); err == nil {
				t.Errorf("%s was accepted with %d of its %d bytes", c.meaning, size, len(data))
			}
		}
	}
}

func TestParsingAllocatesNothing(t *testing.T) {
	data := unhex(captured[len(captured)-1].hex)
	if n := testing.AllocsPerRun(10, func() { _, _ = Parse(variant.Godot3, data) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestABadMessageNamesItsFieldAndByte(t *testing.T) {
	for text, words := range map[string]string{
		"05":                               "command at byte 8: Godot 3 has no command 5",
		"00 01000000 6162":                 "name at byte 13: has no end",
		"00 ff000080 6100 00":              "node at byte 9: puts its path at byte 263 of 16",
		"00 01000080 6100 00":              "node at byte 9: puts its path at byte 9 of 16",
		"00 01000000 6100 01 1b000000":     "Variant at byte 16: Godot 3 has no type 27",
		"01 01000000 6100 07000000 000000": "Vector3 at byte 19: needs 12 bytes, and 3 are left",
	} {
		_, err := Parse(variant.Godot3, unhex("01000000 00000000"+text))
		expectError(t, err, words)
	}
}

func TestNotices(t *testing.T) {
	for text, want := range map[string]Message{"00000000 0a60385c": {Command: PeerJoined, Source: 0x5c38600a}, "01000000 02000000": {Command: PeerLeft, Source: 2}} {
		if got, err := parseNotice(unhex(text)); !reflect.DeepEqual(got, want) || err != nil {
			t.Errorf("%s: %+v, %v", text, got, err)
		}
	}
	_, err := parseNotice(unhex("02000000 02000000"))
	expectError(t, err, "must be 0 or 1")
	_, err = parseNotice(unhex("01000000 02"))
	expectError(t, err, "peer at byte 4")
}

var calls4 = map[string]string{
	"80 01 03":                                 `1 1 "" #3[]`,
	"80 01 03 aabbcc":                          `1 1 "" #3[PackedByteArray]`,
	"50 0201 0001 02 81 42 0001":               `1 258 "" #256[bool int]`,
	"07 03 09000000 00 05 00 01 00000000":      `9 5 "" #0[null]`,
	"07 03 09000000 20 08000080 02 01 81 6100": `9 0 "a" #2[bool]`,
}

func TestCallsOfGodot4AreReadAndWritten(t *testing.T) {
	for text, want := range calls4 {
		m, err := Parse(variant.Godot4, unhex(text))
		var args []string
		for _, v := range m.Args.All() {
			args = append(args, v.TypeName())
		}
		if got := fmt.Sprintf("%d %d %q %s%v", m.Source, m.PathID, m.Path, m.Callee(), args); err != nil || got != want {
			t.Errorf("read %s, %v; want %s", got, err, want)
		}
		if got := m.Append([]byte{7}); !bytes.Equal(got[1:], unhex(text)) {
			t.Errorf("%s was written as % x", want, got[1:])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range captured {
		f.Add(unhex(c.hex), false)
	}
	for text := range calls4 {
		f.Add(unhex(text), true)
	}
	f.Fuzz(func(t *testing.T, data []byte, four bool) {
		_, _ = parseNotice(data)
		d := variant.Godot3
		if four {
			d = variant.Godot4
		}
		m, err := Parse(d, data)
		if err != nil || four && m.Command != Call {
			return
		}
		found := 0
		for range m.Args.All() {
			found++
		}
		again, err := Parse(d, m.Append(nil))
		if err != nil || found != m.Count || !bytes.Equal(again.Args.Bytes(), m.Args.Bytes()) {
			t.Fatalf("%+v, with %d arguments, came back as %+v, %v", m, found, again, err)
		}
		if again.Args, again.restAt = m.Args, m.restAt; !reflect.DeepEqual(again, m) { // a field may have become narrower
			t.Fatalf("%+v came back as %+v", m, again)
		}
	})
}
