package inspect

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/tape"
	"snaprelay/world"
)

func dumped(file []byte, o Options, f Filter) string {
	var text strings.Builder
	note, _ := Dump(bytes.NewReader(file), int64(len(file)), o, f, func(l Line) error {
		text.WriteString(l.Text())
		return nil
	}) // a file that cannot be read has no lines
	return text.String() + note
}

func TestADumpIsFiltered(t *testing.T) {
	made := tape.New()
	made.Now = time.Second
	made.Send(0, world.Reliable, []byte{0xa1})
	made.Now = 2 * time.Second
	made.Answer(1, world.Sequenced, []byte{0xb2})
	made.Now = 3 * time.Second
	made.Send(1, world.Unsequenced, []byte{0xc3, 0})
	file := made.Bytes()
	const (
		joins  = "   0.000000 player 1 joins with 3 channels and data 4711\n"
		first  = "   1.000000 player 1 down channel 0 reliable        1 B  a1\n"
		second = "   2.000000 player 1 up   channel 1 sequenced       1 B  b2\n"
		third  = "   3.000000 player 1 down channel 1 unsequenced     2 B  c300\n"
	)
	for _, c := range []struct {
		Filter
		want string
	}{
		{Filter{}, joins + first + second + third},
		{Filter{Players: []uint32{2}}, "the recording holds nothing that matches"},
		{Filter{Channels: []uint{0}}, first},
		{Filter{Direction: up}, second},
		{Filter{Direction: down, Channels: []uint{1, 2}, Players: []uint32{1}}, third},
		{Filter{From: time.Second, To: 2 * time.Second}, first + second},
	} {
		if got := dumped(file, Options{}, c.Filter); got != c.want {
			t.Errorf("%+v:\n%s", c.Filter, got)
		}
	}
}

func TestControlCharactersAreEscaped(t *testing.T) {
	const hostile = "a\x1b[2J\r\n\x7f\u009b\u202e\U000e0001"
	made := tape.New()
	made.Send(0, world.Reliable, tesserawire.Spawn{ID: 1 << 30, Prefab: hostile + "\xff"}.Append(nil))
	if text := dumped(made.Bytes(), Options{Game: "tessera"}, Filter{}); !strings.Contains(text, `prefab="a\x1b[2J\r\n\x7f\u009b\u202e\U000e0001\xff"`) {
		t.Errorf("%q", text)
	}
	if got := printable(hostile + "\xffé"); got != `a\x1b[2J\r\n\x7f\u009b\u202e\U000e0001\xffé` {
		t.Errorf("%q", got)
	}
	var text bytes.Buffer
	var back string
	must(0, WriteJSON(&text, hostile, ""))
	must(0, json.Unmarshal(text.Bytes(), &back))
	if line := strings.TrimSuffix(text.String(), "\n"); back != hostile || printable(line) != line {
		t.Errorf("%q", line)
	}
}
