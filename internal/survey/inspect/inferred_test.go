package inspect

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/games/draft"
	"snaprelay/internal/lab/sim"
	"snaprelay/internal/lab/tape"
	"snaprelay/internal/survey/recording"
	"snaprelay/world"
)

const (
	roomHeader, roomRecord = 7, 32
	roomStep               = sim.TickRate / 20
)

func loadRoom() *sim.Trace { return must(sim.LoadTrace("../../../testdata/traces/room.phyt.gz")) }

// roomSnapshot has a type, a tick and a count, and for each body an id, a health and its pose at a frame.
func roomSnapshot(trace *sim.Trace, tick, frame int) []byte {
	data := binary.LittleEndian.AppendUint32([]byte{9}, uint32(tick))
	data = binary.LittleEndian.AppendUint16(data, uint16(trace.Bodies()))
	for body := range trace.Bodies() {
		data = must(binary.Append(data, binary.LittleEndian, struct {
			ID, Health uint16
			Pose       world.Pose
		}{uint16(body + 1), uint16(100 - (tick+31*body)/400%100), trace.At(frame, body).Pose}))
	}
	return data
}

// recordRoom plays the start of the trace forward and back, for some number of ticks.
func recordRoom(trace *sim.Trace, ticks int) []byte {
	const loop = 600
	made := tape.New()
	for tick := 0; tick < ticks; tick += roomStep {
		made.Now += time.Second / 20
		if made.Send(1, world.Sequenced, roomSnapshot(trace, tick, min(tick%(2*loop), 2*loop-tick%(2*loop)))); tick%60 == 0 {
			made.Send(1, world.Reliable, fmt.Appendf(nil, "\x02it is tick %d", tick))
		}
	}
	return made.Bytes()
}

func TestAnInferredLayoutCarriesAnotherPartOfTheTraceInATenthOfTheBytes(t *testing.T) {
	if testing.Short() {
		t.Skip("replays a megabyte in seven ways")
	}
	trace := loadRoom()
	report := inspected(recordRoom(trace, 600), Options{})
	cfg := must(conf.Parse("draft", []byte(report.Draft)))
	game, _, err := cfg.Game.Build()
	if err != nil || report.Game != "layout" || !strings.Contains(report.Draft, "up: y") {
		t.Fatal(err, report.TextWithDraft())
	}
	r := newReplay(adapters.Hello{Channels: 3}, scene{cfg: cfg, game: game, recorded: tape.Header}.frames)
	player := &listener{station: r.player}
	r.player = player
	var sent [][]byte
	payload := 0
	send := func(delivery world.Delivery, data []byte) {
		sent, payload = append(sent, bytes.Clone(data)), payload+len(data)
		r.offer(recording.Entry{Kind: recording.FromHost, Message: world.Message{Data: data, Channel: 1, Delivery: delivery}})
		r.wait(time.Second / 40)
	}
	play := func(from, to int) {
		for tick := from; tick < to; tick += roomStep {
			if send(world.Sequenced, roomSnapshot(trace, 70000+tick, tick)); tick%60 == 0 {
				send(world.Reliable, append([]byte{3}, roomSnapshot(trace, tick, tick)[1:roomHeader+roomRecord]...))
			} else {
				r.wait(time.Second / 40)
			}
		}
	}
	play(600, 1200)
	wire := r.sent().plus(r.extra).down
	if t.Logf("%d bytes in %d on the wire: %.1f times fewer", payload, wire, float64(payload)/float64(wire)); 10*wire > int64(payload) {
		t.Error("that is more than a tenth")
	}
	play(1200, 1260)
	if r.finish(); r.err != nil || len(player.got) < len(sent) {
		t.Fatalf("%d of %d messages arrived: %v", len(player.got), len(sent), r.err)
	}
	for i, want := range sent {
		if got := player.got[i]; len(got) != len(want) || want[0] != 9 && !bytes.Equal(got, want) {
			t.Fatalf("message %d is %x, want %x", i, got, want)
		} else if want[0] == 9 {
			compareRoom(t, got, want, i == len(sent)-1)
		}
	}
}

func compareRoom(t *testing.T, got, want []byte, atRest bool) {
	if !bytes.Equal(got[:roomHeader], want[:roomHeader]) {
		t.Fatalf("the header is %x, want %x", got[:roomHeader], want[:roomHeader])
	}
	for at := roomHeader; at < len(want); at += roomRecord {
		var is, was world.Vec3
		must(binary.Decode(got[at+4:], binary.LittleEndian, &is))
		must(binary.Decode(want[at+4:], binary.LittleEndian, &was))
		if !bytes.Equal(got[at:at+4], want[at:at+4]) || atRest && is.Sub(was).Length() > 0.003 {
			t.Fatalf("a record is %x, want %x", got[at:at+roomRecord], want[at:at+roomRecord])
		}
	}
}

// listener keeps all that a player's game gets.
type listener struct {
	station
	got [][]byte
}

func (l *listener) received() []world.Message {
	messages := l.station.received()
	for _, m := range messages {
		l.got = append(l.got, bytes.Clone(m.Data))
	}
	return messages
}

func TestALayoutThatDoesNotBeatTheLosslessPathIsNotKept(t *testing.T) {
	if testing.Short() {
		t.Skip("replays a recording in six ways")
	}
	// The same moves again and again, which the lossless path only has to refer to.
	made := tape.New()
	for round := range 800 {
		var data []byte
		for body := range 8 {
			angle := 2*math.Pi*float64(round%25)/25 + float64(body)
			data = must(binary.Append(binary.LittleEndian.AppendUint32(data, uint32(body)), binary.LittleEndian, []float32{float32(300*math.Cos(angle) + float64(70*body)), float32(300 * math.Sin(angle))}))
		}
		made.Now += 50 * time.Millisecond
		made.Send(0, world.Sequenced, data)
	}
	r := inspected(made.Bytes(), Options{})
	if r.Game != conf.NoGame || !strings.Contains(r.Draft, "game: none") || !strings.Contains(r.Text(), "(id, position) after a header of 0, but the draft has no layout, since frames would cost") {
		t.Error(r.TextWithDraft())
	}
}

func TestOtherTrafficGetsNoLayoutAndAReason(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	noise := func(size int) []byte {
		data := make([]byte, size)
		must(random.Read(data))
		return data
	}
	for name, message := range map[string]func(int) []byte{
		"random":    func(int) []byte { return noise(160) },
		"encrypted": func(i int) []byte { return append([]byte{23, 3, 3, byte(i), 0}, noise(16*(4+i%7))...) },
		"chat": func(i int) []byte {
			return fmt.Appendf(nil, "\x05player %d: %s", i%5, strings.Repeat("good game ", 1+i%4))
		},
		"JSON": func(i int) (data []byte) {
			for body := range 4 {
				data = fmt.Appendf(data, `{"id":%d,"x":%8.3f,"y":%8.3f},`, body, 9*math.Sin(float64(i+9*body)/20), float64(i*body)/50)
			}
			return data
		},
	} {
		made := tape.New()
		for i := range 80 {
			made.Now += 50 * time.Millisecond
			made.Send(1, world.Sequenced, message(i))
		}
		r := inspected(made.Bytes(), Options{})
		if r.Game != conf.NoGame || !strings.Contains(r.Draft, "game: none") || !strings.Contains(r.Text(), "no layout was inferred: on channel") {
			t.Errorf("%s: %s", name, r.TextWithDraft())
		}
	}
}

func TestRealGamesWithoutFixedRecordsGetNoLayout(t *testing.T) {
	for _, name := range []string{"cube2", "supertuxkart"} {
		file := must(os.ReadFile(filepath.Join("../../../testdata/recordings", name+".rec.gz")))
		reader := inferrer().NewReader()
		must(0, study(source{file: bytes.NewReader(file), size: int64(len(file))}, reader))
		if findings, found := reader.(draft.Inferrer).Findings(); found || len(findings) == 0 {
			t.Errorf("%s: %q", name, findings)
		}
	}
}

func TestProgressIsReportedForEachStep(t *testing.T) {
	var steps []string
	inspected(chatter(20, world.Sequenced, counting), Options{Progress: func(step string, share float64) {
		if steps = append(steps, step); share < 0 || share > 1 {
			t.Errorf("%s has read %v of the file", step, share)
		}
	}})
	if want := []string{"studying the messages", "counting the bytes", "replaying it with game: none"}; !slices.Equal(slices.Compact(steps), want) {
		t.Errorf("the steps are %q", steps)
	}
}

// BenchmarkInspectAnUnknownGame fails if the time grows faster than the size.
func BenchmarkInspectAnUnknownGame(b *testing.B) {
	const bytesPerTick = 1420
	trace, smallest := loadRoom(), time.Duration(0)
	for _, megabytes := range []int{10, 100} {
		path := filepath.Join(b.TempDir(), "room.rec")
		must(0, os.WriteFile(path, recordRoom(trace, megabytes*1e6/bytesPerTick), 0o600))
		b.Run(fmt.Sprintf("%dMB", megabytes), func(b *testing.B) {
			file := must(os.Open(path))
			defer file.Close()
			var memory runtime.MemStats
			for b.Loop() {
				if r := must(Inspect(file, must(file.Stat()).Size(), Options{})); r.Game != "layout" {
					b.Fatal(r.Text())
				}
			}
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "MB-peak")
			each := b.Elapsed() / time.Duration(b.N*megabytes)
			if smallest = cmp.Or(smallest, each); each > smallest {
				b.Errorf("a megabyte takes %v, and took %v in a smaller file", each, smallest)
			}
		})
	}
}
