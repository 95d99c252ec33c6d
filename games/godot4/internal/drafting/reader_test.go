package drafting_test

import (
	"bytes"
	"slices"
	"testing"

	"snaprelay/games/godot4/internal/drafting"
	"snaprelay/internal/lab/tape"
	"snaprelay/internal/survey/inspect"
	"snaprelay/world"
)

var (
	sync    = []byte{6, 1, 0, 9, 0, 0, 0, 2, 0, 0, 0, 0x02, 5}
	relayed = append([]byte{7, 3, 5, 0, 0, 0}, sync...)
	call    = []byte{0x80, 4, 2}
)

func named(rows []inspect.Row, name string) inspect.Row {
	if i := slices.IndexFunc(rows, func(r inspect.Row) bool { return r.Name == name }); i >= 0 {
		return rows[i]
	}
	return inspect.Row{}
}

func TestGodot4IsRecognised(t *testing.T) {
	made := tape.New()
	made.Send(1, world.Unsequenced, sync)
	made.Send(1, world.Unsequenced, relayed)
	made.Send(0, world.Reliable, call)
	file := made.Bytes()
	r, err := inspect.Inspect(bytes.NewReader(file), int64(len(file)), inspect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if r.Recognised != "godot4" || named(r.Down.Objects, "synchronizer 0x9").Bytes != 10 ||
		named(r.Down.Objects, "synchronizer 0x9, peer 5").Bytes != 10 || named(r.Down.Methods, "rpc #2() on node 4").Example != "#2()" {
		t.Error(r.Text())
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range [][]byte{sync, relayed, call} {
		f.Add(seed)
	}
	f.Fuzz(tape.CheckShares(drafting.NewReader))
}
