package drafting_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/internal/lab/tape"
	"snaprelay/internal/survey/inspect"
	"snaprelay/world"
)

const byPath, otherPeer = 1 << 31, 90210

func words(numbers ...uint32) (data []byte) {
	for _, n := range numbers {
		data = binary.LittleEndian.AppendUint32(data, n)
	}
	return data
}

// value is a float, a Vector2, a Vector3 or a Quaternion.
func value(numbers ...float64) []byte {
	narrow := make([]float32, len(numbers))
	for i, x := range numbers {
		narrow[i] = float32(x)
	}
	return variant.Godot4.AppendFloats(nil, []variant.Type{1: variant.Real, variant.Vector2, variant.Vector3, variant.Quat}[len(numbers)], narrow...)
}

func namePath(id uint32, path string) []byte {
	return (&rpc.Message{Dialect: variant.Godot4, Command: rpc.SimplifyPath, PathID: id, Path: []byte(path)}).Append(nil)
}

func spawn(scene byte, name string, ids ...uint32) []byte {
	return slices.Concat([]byte{4, scene}, words(1, 100+ids[0], uint32(len(ids)), uint32(len(name)+1)), words(ids...), []byte(name), []byte{0})
}

func record(head []byte, properties ...[]byte) []byte {
	body := slices.Concat(properties...)
	return slices.Concat(head, words(uint32(len(body))), body)
}

func fromOther(data []byte) []byte { return slices.Concat([]byte{7, 3}, words(otherPeer), data) }

func synchronizedGame(rounds int) []byte {
	t := tape.New()
	for _, data := range [][]byte{
		namePath(1, "Level2/Spawner"), namePath(2, "Level2/Clock/Sync"), append([]byte{7, 1}, words(otherPeer)...),
		spawn(0, fmt.Sprint("Player_", tape.ConnectData), 1, 2), spawn(1, "Crate", 3), spawn(255, "7", 4), spawn(255, "Lamp1", 5),
		fromOther(namePath(1, fmt.Sprint("Level2/Player_", otherPeer, "/Sync"))),
	} {
		t.Send(0, world.Reliable, data)
	}
	for round := range rounds {
		t.Now += 33 * time.Millisecond
		now, head := t.Now.Seconds(), []byte{6, byte(round + 1), 0}
		sin, cos := math.Sincos(2 * now)
		position, velocity, turned := value(9*cos, 1, 9*sin), value(-18*sin, 0, 18*cos), value(0, math.Sin(now), 0, math.Cos(now))
		t.Send(1, world.Unsequenced, slices.Concat(head,
			record(words(1), velocity, position, turned, value(0, 2, 0)),
			record(words(2), value(cos, sin), value(3-math.Mod(now, 3))),
			record(words(4), value(50), value(9*cos), value(1), value(9*sin)),
			record(words(5), value(math.Abs(sin), 0.5, 0.1)),
			record(words(2|byPath), value(now)),
		))
		t.Send(0, world.Reliable, append([]byte{0x16}, record(words(3, 0b110, 0), position, value(math.Remainder(2*now, 2*math.Pi)))...))
		t.Send(1, world.Unsequenced, fromOther(slices.Concat(head, record(words(1|byPath), position))))
	}
	return t.Bytes()
}

func TestEachKindOfSynchronizerGetsItsEntry(t *testing.T) {
	file := synchronizedGame(120)
	r, err := inspect.Inspect(bytes.NewReader(file), int64(len(file)), inspect.Options{Game: "godot4"})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for line := range strings.Lines(r.Draft) {
		if entry, ok := strings.CutPrefix(strings.TrimLeft(line, " #"), "- {"); ok { // so small a game may be cheaper without an entry
			got = append(got, strings.TrimSuffix(entry, "}\n"))
		}
	}
	want := []string{
		`path: "Level*/Spawner/Lamp*", scene: 255, synchronizer: 0`,
		`path: "Level*/Player_*/Sync", position: 0`,
		`path: "Level*/Spawner/*", scene: 0, synchronizer: 0, velocity: 0, position: 1, rotation: 2, spin: 3`,
		`path: "Level*/Spawner/*", scene: 255, synchronizer: 0, position: [1, 2, 3]`,
		`path: "Level*/Spawner/*", scene: 1, synchronizer: 0, on_change: {position: 1, rotation: 2}`,
	}
	if !slices.Equal(got, want) || strings.Contains(r.Draft, "in a replay") || !strings.Contains(r.Draft, `own_node: "Player_{id}"`) || !strings.Contains(r.Draft, "# unreliable_deltas: true") ||
		r.Trials[0].Differences != (inspect.Differences{}) {
		t.Error(r.TextWithDraft())
	}
}

func FuzzDraft(f *testing.F) {
	f.Add(synchronizedGame(16))
	f.Fuzz(func(t *testing.T, file []byte) {
		r, err := inspect.Inspect(bytes.NewReader(file), int64(len(file)), inspect.Options{Game: "godot4"})
		if err == nil && strings.ContainsAny(r.TextWithDraft(), "\x1b\r\x00") {
			t.Fatalf("%q", r.TextWithDraft())
		}
	})
}
