package godot3wire

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"reflect"
	"strings"
	"testing"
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
		m, err := Parse(data)
		var args []Type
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
			if _, err := Parse(data[:size]); err == nil {
				t.Errorf("%s was accepted with %d of its %d bytes", c.meaning, size, len(data))
			}
		}
	}
}

func TestParsingAllocatesNothing(t *testing.T) {
	data := unhex(captured[len(captured)-1].hex)
	if n := testing.AllocsPerRun(10, func() { _, _ = Parse(data) }); n > 0 {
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
		_, err := Parse(unhex("01000000 00000000" + text))
		expectError(t, err, words)
	}
}

func TestNotices(t *testing.T) {
	for text, want := range map[string]Notice{"00000000 0a60385c": {Peer: 0x5c38600a}, "01000000 02000000": {Peer: 2, Left: true}} {
		if got, err := ParseNotice(unhex(text)); got != want || err != nil {
			t.Errorf("%s: %+v, %v", text, got, err)
		}
	}
	_, err := ParseNotice(unhex("02000000 02000000"))
	expectError(t, err, "must be 0 or 1")
	_, err = ParseNotice(unhex("01000000 02"))
	expectError(t, err, "peer at byte 4")
}

func FuzzParse(f *testing.F) {
	for _, c := range captured {
		f.Add(unhex(c.hex))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = ParseNotice(data)
		m, err := Parse(data)
		if err != nil {
			return
		}
		if n := readAll(t, m.Args); n != m.Count {
			t.Fatalf("found %d of %d arguments", n, m.Count)
		}
		if again, err := Parse(m.Append(nil)); err != nil || !reflect.DeepEqual(again, m) {
			t.Fatalf("%+v came back as %+v, %v", m, again, err)
		}
	})
}
