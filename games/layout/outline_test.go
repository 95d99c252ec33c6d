package layout_test

import (
	"bytes"
	"os"
	"slices"
	"testing"
	"time"

	"snaprelay/games/layout"
	"snaprelay/games/outline"
	"snaprelay/internal/survey/recording"
	"snaprelay/world"
)

// watcher is an outliner, with a check of what every outline promises.
type watcher struct {
	outline.Outliner
	t   testing.TB
	now time.Time
}

func newWatcher(t testing.TB, game *layout.Game) *watcher {
	return &watcher{game.NewOutliner(), t, time.Unix(1, 0)}
}

func (w *watcher) outline(m world.Message) (o outline.Outline, err error) {
	w.t.Helper()
	o.Reset(m)
	err = w.Outline(w.now, m, &o)
	end := 0
	for _, row := range o.Rows {
		bit, numbers := 0, 0
		for _, v := range row.Values {
			if numbers += int(v.Count); !v.Fits(row.End-row.Start) || v.At < bit || numbers > outline.MostNumbers {
				w.t.Fatalf("the value %+v does not fit %+v", v, row)
			}
			bit = v.At + int(v.Count)*int(v.Bits)
		}
		if err != nil || row.Start < end || row.End <= row.Start || row.End > len(m.Data) {
			w.t.Fatalf("%+v is out of place in % x: %v", row, m.Data, err)
		}
		end = row.End
	}
	return o, err
}

func (w *watcher) see(channel uint8, delivery world.Delivery, data []byte) outline.Outline {
	w.t.Helper()
	o, err := w.outline(world.Message{Data: data, Channel: channel, Delivery: delivery})
	must(w.t, err)
	return o
}

func TestRowsAreNamedByTheirIDsAndKnowTheirOwners(t *testing.T) {
	w := newWatcher(t, join(t, example(t, "cgame")).game)
	w.see(0, world.Reliable, []byte{1, 0, 9, 0})
	w.see(0, world.Reliable, spawn(7, 9))
	w.see(0, world.Reliable, spawn(8, 1))
	rows := w.see(1, world.Sequenced, snapshot(1, 7, 8)).Rows[1:]
	if rows[0].Key != 7 || rows[1].Key != 8 || !rows[0].Own || rows[1].Own || rows[1].Traits != (world.Traits{ID: 8, Prefab: "crate"}) {
		t.Errorf("%+v", rows)
	}
	if !w.see(0, world.Reliable, despawn(7)).Removes || w.see(1, world.Sequenced, snapshot(2, 7)).Rows[1].Own {
		t.Error("the despawn was missed")
	}
}

func TestThePartsOfARoundAreKindsAndNotReplaceable(t *testing.T) {
	w := newWatcher(t, join(t, example(t, "cgame")).game)
	var kinds []uint64
	var places []int
	var replaceable []bool
	for _, data := range [][]byte{snapshot(1, 1), snapshot(2, 1), snapshot(2, 2), snapshot(3, 1), snapshot(3, 2), snapshot(4, 1), snapshot(5, 1), snapshot(5, 1)} {
		o := w.see(1, world.Sequenced, data)
		if !slices.Contains(kinds, o.Kind) {
			kinds = append(kinds, o.Kind)
		}
		places, replaceable = append(places, slices.Index(kinds, o.Kind)), append(replaceable, o.Replaceable)
	}
	if !slices.Equal(places, []int{0, 0, 1, 0, 1, 0, 0, 0}) || !slices.Equal(replaceable, []bool{true, true, false, false, false, false, true, true}) {
		t.Error(places, replaceable)
	}
}

func TestOnlyASnapshotThatIsReliableByItsSizeTravelsUnreliably(t *testing.T) {
	s, large := example(t, "cgame"), snapshot(1, make([]uint32, 50)...)
	w := newWatcher(t, join(t, s).game)
	if w.see(1, world.Reliable, large).Delivery != world.Sequenced || w.see(1, world.Reliable, snapshot(2, 1)).Delivery != world.Reliable {
		t.Error("the size does not decide")
	}
	s.Snapshot.Reliable = true
	if o := newWatcher(t, join(t, s).game).see(1, world.Reliable, large); o.Delivery != world.Reliable || o.Replaceable {
		t.Error("snapshot.reliable is ignored")
	}
}

func TestABatchWithAnythingButSnapshotsIsNotReplaceable(t *testing.T) {
	for data, want := range map[string]bool{"07 0101050102 020105030405": true, "07 0101050102 0305": false, "07 0101050102 0900": false, "07 0101050102 ee": false} {
		o := newWatcher(t, join(t, parse(t, batched)).game).see(0, world.Sequenced, unhex(data))
		if o.Replaceable != want || o.Removes != bytes.HasSuffix(unhex(data), []byte{3, 5}) || want && o.Rows[1].Key == o.Rows[3].Key {
			t.Errorf("%s: %+v", data, o)
		}
	}
}

func TestVersion1OfFramesGetsOnlyTheLayoutsThatItReads(t *testing.T) {
	for want, all := range map[bool][]layout.Settings{
		true:  {example(t, "cgame"), whole(example(t, "cgame")), example(t, "cube2"), parse(t, mixed), parse(t, tiny)},
		false: {parse(t, precise), parse(t, eventful), parse(t, "\nsnapshot: {channel: 0, header: {name: t, type: u8, role: tick}, record: {name: id, type: u8, role: id}}")},
	} {
		for i, s := range all {
			if join(t, s).game.FitsFrames() != want {
				t.Errorf("layout %d of those where it should be %v", i, want)
			}
		}
	}
}

func TestEveryStateOfTheRealGamesFits(t *testing.T) {
	for name, c := range map[string]struct {
		states int
		exact  bool
	}{"cube2": {1126, false}, "supertuxkart": {346, true}} {
		file, err := os.Open("../../testdata/recordings/" + name + ".rec.gz")
		must(t, err)
		defer file.Close()
		entries, err := recording.NewReader(file)
		must(t, err)
		w, states := newWatcher(t, join(t, example(t, name)).game), 0
		for e, err := entries.Next(); err == nil; e, err = entries.Next() {
			if e.Kind != recording.FromHost {
				continue
			}
			rows := w.see(e.Message.Channel, e.Message.Delivery, e.Message.Data).Rows
			states += min(len(rows), 1)
			for _, row := range rows {
				if slices.ContainsFunc(row.Values, func(v outline.Value) bool { return v.Meaning != outline.Smooth }) == c.exact {
					t.Fatalf("%s: %+v", name, row)
				}
			}
		}
		if states != c.states {
			t.Errorf("%s has %d states, want %d", name, states, c.states)
		}
	}
}

func BenchmarkOutline(b *testing.B) {
	const objects = 1000
	outliner, m := join(b, example(b, "cgame")).game.NewOutliner(), world.Message{Data: snapshot(1, make([]uint32, objects)...), Channel: 1}
	var o outline.Outline
	for b.Loop() {
		o.Reset(m)
		must(b, outliner.Outline(time.Time{}, m, &o))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*objects), "ns/row")
}
