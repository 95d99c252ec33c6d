package drafting_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"snaprelay/conf"
	"snaprelay/games/draft"
	"snaprelay/games/layout"
	"snaprelay/games/outline"
	"snaprelay/internal/lab/formats"
	"snaprelay/internal/lab/sim"
)

// outcome is what a draft from 10 s of a trace makes of all of it.
type outcome struct {
	// axes counts those of the position that move and were found, and missed the others.
	axes, missed int
	// unread counts the snapshots that are not recognised.
	unread int
	harm   string
	draft  string
}

func (o outcome) found() bool { return o.axes >= 2 && o.unread == 0 }

func drafted(t testing.TB, f *formats.Format, trace *sim.Trace) (o outcome) {
	var events []draft.Event
	for m := range f.Play(trace, 0, min(sim.Ticks(10*time.Second), len(trace.Frames))) {
		events = append(events, draft.Event{Kind: draft.FromHost, Player: 1, At: m.At, Message: m.Message})
	}
	inferrer := layout.Entry.Inferrer()
	inferrer.Study(slices.Values(events))
	if findings, found := inferrer.Findings(); !found {
		return outcome{draft: strings.Join(findings, "; ")}
	}
	var sheet draft.Sheet
	inferrer.Draft(&sheet)
	o.draft = strings.Join(sheet.Game, "\n")
	cfg, err := conf.Parse("draft", []byte("upstream: {address: \"127.0.0.1:1\"}\nlisten: [{address: \"127.0.0.1:2\"}]\ngame:\n  name: layout\n"+o.draft))
	if err != nil {
		t.Fatalf("%v\n%s\n%v", f, o.draft, err)
	}
	game, _, err := cfg.Game.Build()
	if err != nil {
		t.Fatal(err)
	}
	outliner, judged := game.(outline.Game).NewOutliner(), 0
	tolerance := float64(game.Describe().UnitsPerMetre) / 1000
	placed := map[int]bool{}
	for m := range f.Play(trace, len(trace.Frames)/2, len(trace.Frames)) {
		var found outline.Outline
		found.Reset(m.Message)
		switch err := outliner.Outline(time.Unix(0, 0).Add(m.At), m.Message, &found); {
		case !m.Snapshot && err == nil && len(found.Rows) > 0:
			o.harm = "another message is taken for a snapshot"
		case m.Snapshot && (err != nil || len(found.Rows) == 0):
			o.unread++
		case m.Snapshot && judged < 20:
			judged++
			o.judge(f, len(m.Data), found.Rows, tolerance, placed)
		}
	}
	o.axes, o.missed = len(placed), max(0, f.MovingAxes-len(placed))
	return o
}

// judge looks at what truly lies under each number that may be rounded, whether or not rounding would change it.
func (o *outcome) judge(f *formats.Format, size int, rows []outline.Row, tolerance float64, placed map[int]bool) {
	for _, row := range rows {
		for _, v := range row.Values {
			for bit := 0; v.Meaning != outline.Smooth && bit < int(v.Bits)*int(v.Count); bit++ {
				switch p := f.PartAt(size, 8*row.Start+v.At+bit); {
				case p.Kind == formats.Exact && p.Name != "padding":
					o.harm = p.Name + " is taken for motion"
				case p.Kind == formats.Position && v.Meaning == outline.Position:
					placed[p.At] = true
					steps := tolerance / cmp.Or(v.Scale, 1)
					if steps > 1.1*f.PerMetre/1000 && (v.Storage == outline.Float || steps >= 1) {
						o.harm = fmt.Sprintf("the tolerance is %.3g mm", 1000*steps/f.PerMetre)
					}
				case p.Kind == formats.Position:
					o.harm = "the position is taken for other motion"
				}
			}
		}
	}
}

// survey drafts the formats of some seeds, each over the next trace, and counts those whose position is found, in part and in full.
func survey(t testing.TB, first, count int, traces ...*sim.Trace) (found, whole int) {
	for seed := first; seed < first+count; seed++ {
		f := formats.New(uint64(seed))
		switch o := drafted(t, f, traces[seed%len(traces)]); {
		case o.harm != "":
			t.Errorf("%s: %v\n%s", o.harm, f, o.draft)
		case !o.found():
			t.Logf("missed, with %d axes and %d unread: %v\n%s", o.axes, o.unread, f, o.draft)
		case o.missed == 0:
			whole++
			fallthrough
		default:
			found++
		}
	}
	return found, whole
}

func loadTrace(t testing.TB, path string) *sim.Trace {
	trace, err := sim.LoadTrace(path)
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

const roomTrace = "../../../../testdata/traces/room.phyt.gz"

func TestDraftsOfMadeUpFormatsFindThePositionAndRoundNothingElse(t *testing.T) {
	count := 30
	if testing.Short() {
		count = 2
	}
	if found, _ := survey(t, 0, count, loadTrace(t, roomTrace)); 10*found < 9*count {
		t.Errorf("the position was found in %d of %d formats", found, count)
	}
}

func TestDecoysThatLookMostLikeMotionStayExact(t *testing.T) {
	if testing.Short() {
		t.Skip("drafts several formats")
	}
	trace := loadTrace(t, roomTrace)
	// Numbers that pass for rotations, a constant trailer, odometers among the axes, and bit fields that pass for 16 bits.
	for _, seed := range []int{303, 319, 391, 318, 10115, 20186, 10147, 20108} {
		survey(t, seed, 1, trace)
	}
}

// BenchmarkDraftsOfUnseenFormats takes FORMATS seeds from SEED on, over room or the traces in the folder TRACES.
func BenchmarkDraftsOfUnseenFormats(b *testing.B) {
	paths := []string{roomTrace}
	if folder := os.Getenv("TRACES"); folder != "" {
		paths, _ = filepath.Glob(filepath.Join(folder, "*.phyt.gz"))
	}
	var traces []*sim.Trace
	for _, path := range paths {
		traces = append(traces, loadTrace(b, path))
	}
	first, _ := strconv.Atoi(cmp.Or(os.Getenv("SEED"), "30000"))
	count, _ := strconv.Atoi(cmp.Or(os.Getenv("FORMATS"), "200"))
	for b.Loop() {
		found, whole := survey(b, first, count, traces...)
		b.ReportMetric(100*float64(found)/float64(count), "%found")
		b.ReportMetric(100*float64(whole)/float64(count), "%every-axis")
		if b.Logf("of %d, %d found and %d with every axis", count, found, whole); 10*found < 9*count {
			b.Fail()
		}
	}
}
