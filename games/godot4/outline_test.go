package godot4

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"snaprelay/games/outline"
	"snaprelay/world"
)

func doubles(kind uint32, values ...float64) []byte {
	v := le.AppendUint32(nil, kind|wideFlag)
	for _, f := range values {
		v = le.AppendUint64(v, math.Float64bits(f))
	}
	return v
}

func deltaOf(id uint32, mask uint64, properties ...[]byte) []byte {
	return withDelta([]byte{commandSync | deltaFlag}, id, mask, properties...)
}

func withDelta(message []byte, id uint32, mask uint64, properties ...[]byte) []byte {
	body := slices.Concat(properties...)
	return append(le.AppendUint32(le.AppendUint64(le.AppendUint32(message, id), mask), uint32(len(body))), body...)
}

type sketcher struct {
	*outliner
	t   testing.TB
	now time.Time
}

func newSketcher(t testing.TB, poses ...Pose) *sketcher {
	g, err := New(Settings{OwnNode: "{id}", Poses: poses})
	if err != nil {
		t.Fatal(err)
	}
	s := &sketcher{g.(outline.Game).NewOutliner().(*outliner), t, time.Unix(1000, 0)}
	s.Greet(77)
	return s
}

// of returns the outline of the last of some messages.
func (s *sketcher) of(messages ...[]byte) (o outline.Outline) {
	s.t.Helper()
	for _, data := range messages {
		o.Reset(world.Message{})
		if err := s.Outline(s.now, world.Message{Data: data}, &o); err != nil {
			s.t.Fatalf("%x: %v", data, err)
		}
		checkRows(s.t, data, o.Rows)
	}
	return o
}

func checkRows(t testing.TB, data []byte, rows []outline.Row) {
	t.Helper()
	end := 0
	for _, row := range rows {
		if row.Start < end || row.End <= row.Start || row.End > len(data) {
			t.Fatalf("%x has a row from %d to %d", data, row.Start, row.End)
		}
		end = row.End
		bit := 0
		for _, v := range row.Values {
			if !v.Fits(row.End-row.Start) || v.At < bit {
				t.Fatalf("%x has the value %+v", data, v)
			}
			bit = v.At + int(v.Bits)*int(v.Count)
		}
	}
}

// spelled writes the values of each row of the last of some messages.
func (s *sketcher) spelled(messages ...[]byte) string {
	s.t.Helper()
	data, rows := messages[len(messages)-1], []string{}
	for _, row := range s.of(messages...).Rows {
		var values []string
		for _, v := range row.Values {
			numbers := make([]float64, v.Count)
			for i := range numbers {
				numbers[i] = v.Number(data[row.Start:row.End], i)
			}
			values = append(values, fmt.Sprint(strings.Fields("smooth position velocity angle spin quaternion direction basis")[v.Meaning], strings.Repeat("+", int(v.Axis)), numbers))
		}
		rows = append(rows, strings.Join(values, " "))
	}
	return strings.Join(rows, "|")
}

func TestEveryFormOfMotionIsOutlined(t *testing.T) {
	for want, c := range map[string]struct {
		motion Motion
		body   [][]byte
	}{
		"position[1 2] angle[3]": {Motion{Position: []int{1}, Rotation: []int{2}}, [][]byte{{0x81}, ofFloats(typeVector2, 1, 2), doubles(typeFloat, 3), {0x01}}},
		"quaternion[0 0 0 1] position[1 2 3] velocity[4 5 6] spin[7 8 9]": {
			Motion{Position: []int{1}, Rotation: []int{0}, Velocity: []int{2}, Spin: []int{3}},
			[][]byte{doubles(typeQuaternion, 0, 0, 0, 1), doubles(typeVector3, 1, 2, 3), ofFloats(typeVector3, 4, 5, 6), ofFloats(typeVector3, 7, 8, 9)},
		},
		"basis[1 0 0 1] position[5 6] spin[2]":     {Motion{Position: []int{0}, Spin: []int{1}}, [][]byte{ofFloats(typeTransform2D, 1, 0, 0, 1, 5, 6), ofFloats(typeFloat, 2)}},
		"basis[1 0 0 0 1 0 0 0 1] position[5 6 7]": {Motion{Position: []int{0}, Rotation: []int{1}}, [][]byte{doubles(typeTransform3D, 1, 0, 0, 0, 1, 0, 0, 0, 1, 5, 6, 7), ofFloats(typeFloat, 2)}},
		"basis[1 0 0 0 1 0 0 0 1]":                 {Motion{Rotation: []int{0}}, [][]byte{ofFloats(typeBasis, 1, 0, 0, 0, 1, 0, 0, 0, 1)}},
		"position+[1] position[2] angle[1 2 3]":    {Motion{Position: []int{1, 0}, Rotation: []int{2}}, [][]byte{ofFloats(typeFloat, 1), doubles(typeFloat, 2), ofFloats(typeVector3, 1, 2, 3)}},
		"velocity[1 2]":                            {Motion{Position: []int{0}, Velocity: []int{1}, Spin: []int{5}}, [][]byte{ofFloats(typeFloat, 1), ofFloats(typeVector2, 1, 2)}},
	} {
		s := newSketcher(t, Pose{Scene: new(0), Always: &c.motion})
		if got := s.spelled(spawnOf(0, 1, "a", 2), withRecord(syncOf(9, 2, slices.Concat(c.body...)...), 3, 'x')); got != "smooth[9]|"+want+"|" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEachMessageOfAPollKeepsItsKind(t *testing.T) {
	s := newSketcher(t)
	s.of(sysOf(sysAddPeer, 5))
	var kinds []uint64
	for _, m := range [][]byte{syncOf(1, 2, 'a'), syncOf(1, 3, 'a'), sysOf(sysRelay, 5, syncOf(1, 2, 'a')...), syncOf(2, 2, 'a'), syncOf(2, 3, 'a')} {
		kinds = append(kinds, s.of(m).Kind)
	}
	if !slices.Equal(kinds[:2], kinds[3:]) || kinds[0] == kinds[1] || kinds[0] == kinds[2] {
		t.Errorf("kinds %x", kinds)
	}
}

func TestADeltasRowsKeepTheirKeysWhateverTheMask(t *testing.T) {
	s := newSketcher(t, Pose{Path: "Players/*", OnChange: &Motion{Position: []int{0}, Rotation: []int{40}}})
	s.of(sysOf(sysAddPeer, 5), sysOf(sysRelay, 5, pathOf(3, "Players/5/Sync")...))
	at, angle := ofFloats(typeVector2, 1, 2), ofFloats(typeFloat, 3)
	whole, part := sysOf(sysRelay, 5, deltaOf(pathFlag|3, 1<<40|3, at, []byte{0x81}, angle)...), sysOf(sysRelay, 5, deltaOf(pathFlag|3, 1<<40, angle)...)
	if got := s.spelled(whole); got != "|position[1 2]||angle[3]" {
		t.Errorf("got %s", got)
	}
	all, some := s.of(whole), s.of(part)
	if all.Rows[0].Key != some.Rows[0].Key || all.Rows[3].Key != some.Rows[1].Key || all.Rows[1].Key == all.Rows[3].Key || all.Replaceable {
		t.Errorf("%+v, then %+v", all, some)
	}
	if want := (world.Traits{ID: 3, Prefab: "Players/5/Sync", Kind: kindRelayed}); some.Rows[1].Traits != want {
		t.Errorf("traits %+v", some.Rows[1].Traits)
	}
}

func TestACatchAllOutlinesOnlyWhatLooksLikeMotion(t *testing.T) {
	s := newSketcher(t, Pose{Position: new(0), Rotation: new(1), Always: &Motion{Velocity: []int{2}}})
	s.of(spawnOf(0, 1, "a", 2, 3))
	for _, c := range []struct {
		id       uint32
		x, angle float32
		want     string
	}{
		{2, 1, 1, ""}, {2, 5, 1, "position[5 0] angle[1] velocity[1 1]"}, {3, 5, 1, ""},
		{2, 0, 7, "position[0 0] velocity[1 1]"}, {2, 0, 1, "position[0 0] velocity[1 1]"},
	} {
		body := slices.Concat(ofFloats(typeVector2, c.x, 0), ofFloats(typeFloat, c.angle), ofFloats(typeVector2, 1, 1))
		if got := s.spelled(syncOf(1, c.id, body...)); got != "smooth[1]|"+c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTheOutlinerFollowsOwnersAndEndings(t *testing.T) {
	s := newSketcher(t, Pose{Scene: new(0), Position: new(0)})
	m := syncOf(1, 2, placedAt(5)...)
	if row := s.of(spawnOf(0, 1, "77", 2), m).Rows[1]; !row.Own || len(row.Values) != 1 {
		t.Errorf("the own row is %+v", row)
	}
	if s.of(sysOf(sysAddPeer, 5)).Removes || !s.of(sysOf(sysRemovePeer, 5)).Removes || !s.of(despawnOf(1)).Removes {
		t.Error("removals are not told from arrivals")
	}
	if row := s.of(m).Rows[1]; row.Own || len(row.Values) != 0 {
		t.Errorf("after the despawn the row is %+v", row)
	}
	for id := range uint32(1000) {
		s.now = s.now.Add(time.Second)
		s.of(syncOf(1, pathFlag|id, 'a'))
	}
	if n := len(s.origins[serverID].synchronizers); n > 120 {
		t.Errorf("%d silent synchronizers remain", n)
	}
}

func TestThePlayerIsLocatedByItsDeltas(t *testing.T) {
	s := newSketcher(t, Pose{Path: "*/Sync", OnChange: &Motion{Position: []int{0, 1}}})
	s.Locate(world.Message{Data: pathOf(1, "Players/77/Sync")})
	s.Locate(world.Message{Data: deltaOf(pathFlag|1, 3, ofFloats(typeFloat, 4), ofFloats(typeFloat, 5))})
	if at, ok := s.Locate(world.Message{Data: deltaOf(pathFlag|1, 2, ofFloats(typeFloat, 6))}); !ok || at != (world.Vec3{4, 6}) {
		t.Errorf("at %v, %v", at, ok)
	}
}

func TestOnlyPlainEntriesFitFrames(t *testing.T) {
	for i, p := range []Pose{{Position: new(0), Rotation: new(1)}, {Rotation: new(1)}, {Always: &Motion{Spin: []int{0}}}, {OnChange: &Motion{Position: []int{0}}}} {
		if fits := newSketcher(t, p).game.FitsFrames(); fits != (i == 0) {
			t.Errorf("entry %d: %v", i, fits)
		}
	}
}

func crowd(t testing.TB) (*sketcher, world.Message) {
	s, data := newSketcher(t, Pose{Scene: new(0), Position: new(0), Rotation: new(1)}), []byte{commandSync, 1, 0}
	for id := range uint32(100) {
		s.of(spawnOf(0, 1000+id, "a", id))
		data = withRecord(data, id, slices.Concat(placedAt(5), ofFloats(typeQuaternion, 0, 0, 0, 1))...)
	}
	return s, world.Message{Data: data}
}

func TestOutliningDoesNotAllocate(t *testing.T) {
	s, m := crowd(t)
	var o outline.Outline
	if n := testing.AllocsPerRun(10, func() { o.Reset(m); _ = s.Outline(s.now, m, &o) }); n > 0 || len(o.Rows) != 101 {
		t.Errorf("%v allocations for %d rows", n, len(o.Rows))
	}
}

func BenchmarkOutline100Records(b *testing.B) {
	s, m := crowd(b)
	var o outline.Outline
	for b.Loop() {
		o.Reset(m)
		_ = s.Outline(s.now, m, &o)
	}
}

var everyMotion = Motion{Position: []int{0}, Rotation: []int{1}, Velocity: []int{2, 3}}

func FuzzOutline(f *testing.F) {
	separator, at := []byte("||"), doubles(typeVector2, 3, 2)
	f.Add(bytes.Join([][]byte{
		pathOf(1, "a/77/s"), spawnOf(0, 1, "77", 2), syncOf(1, 2, at...), deltaOf(pathFlag|1, 3, at, ofFloats(typeFloat, 1)), sysOf(sysAddPeer, 5),
		sysOf(sysRelay, 5, deltaOf(pathFlag|1, 1, at)...), despawnOf(1), sysOf(sysRemovePeer, 5),
	}, separator))
	f.Fuzz(func(t *testing.T, script []byte) {
		s := newSketcher(t, Pose{Always: &everyMotion, OnChange: &everyMotion})
		for data := range bytes.SplitSeq(script, separator) {
			var o outline.Outline
			s.Locate(world.Message{Data: data})
			_ = s.Outline(s.now, world.Message{Data: data}, &o)
			checkRows(t, data, o.Rows)
		}
		s.Warnings()
	})
}
