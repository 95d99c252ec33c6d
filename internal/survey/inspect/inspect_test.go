package inspect

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/conf"
	"snaprelay/internal/lab/sim"
	"snaprelay/internal/lab/tape"
	"snaprelay/internal/serve/server"
	"snaprelay/internal/survey/recording"
	"snaprelay/world"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func inspected(file []byte, o Options) *Report {
	return must(Inspect(bytes.NewReader(file), int64(len(file)), o))
}

func named(rows []Row, name string) Row {
	if i := slices.IndexFunc(rows, func(r Row) bool { return r.Name == name }); i >= 0 {
		return rows[i]
	}
	return Row{}
}

// playTessera plays a stand-in game through a relay, and returns the recording and the player's wire bytes a second.
func playTessera(t *testing.T, config string) (file []byte, wire int) {
	const length = 4 * time.Second
	synctest.Test(t, func(t *testing.T) {
		upstream := memory.Listen(memory.Options{})
		defer upstream.Close()
		host := sim.StartHost(upstream, sim.HostOptions{Trace: sim.Scene{Props: 80, Players: 2, Duration: length, Seed: 3}.Trace(), Clients: 1, Rest: time.Second})
		defer host.Close()
		var out bytes.Buffer
		writer := must(recording.NewWriter(&out, tape.Header, math.MaxInt64))
		delay := memory.Link{Delay: roundTrip / 2}
		port := memory.Listen(memory.Options{ToListener: delay, ToDialer: delay, Probe: strings.Contains(config, "tessera")})
		cfg := must(conf.Parse("test", []byte(config)))
		relay := must(server.StartOn(cfg, zerolog.Nop(), recording.Tap(upstream.Dial, writer, time.Now()), port))

		ctx, cancel := context.WithTimeout(t.Context(), length)
		defer cancel()
		played := sim.NewClient().Play(ctx, must(port.Dial(ctx, adapters.Hello{Channels: sim.Channels})))
		_, offered := port.Offered()
		if err := errors.Join(played, relay.Close()); err != nil {
			t.Error(err)
		}
		must(writer.Close())
		file, wire = out.Bytes(), perSecond(int64(offered), length.Seconds())
	})
	return file, wire
}

func TestTesseraEstimatesAgreeWithRuns(t *testing.T) {
	file, direct := playTessera(t, "upstream: {address: '127.0.0.1:7777'}\nlisten: [{address: '127.0.0.1:7778'}]")
	report := inspected(file, Options{})
	if report.Recognised != "tessera" || len(report.Trials) != 2 || report.Down.Types[0].Name != "Snapshot" || report.Up.Types[0].Name != "Input" ||
		len(report.Down.Objects) != 82 || named(report.Down.Fragmented, "Snapshot on channel 1").Messages == 0 {
		t.Fatal(report.Text())
	}
	capped := report.Draft + "shaping: {rate: 12kB/s}\n"
	_, native := playTessera(t, report.Draft)
	_, limited := playTessera(t, capped)
	e := report.Trials[0].Estimate
	for name, c := range map[string][2]int{
		"direct": {e.Direct, direct},
		"native": {e.Native, native},
		"capped": {inspected(file, Options{Config: must(conf.Parse("capped", []byte(capped)))}).Trials[0].Estimate.Native, limited},
	} {
		t.Logf("%s: estimated %d B/s, measured %d B/s", name, c[0], c[1])
		if math.Abs(float64(c[0])/float64(c[1])-1) > 0.1 {
			t.Errorf("%s: the estimate is off by more than a tenth", name)
		}
	}
	if e.Frames == 0 || e.Frames >= e.Native || e.Native >= e.Direct {
		t.Errorf("estimated %+v", e)
	}

	cut := inspected(file[:len(file)/2], Options{})
	if cut.Down.Total.Messages == 0 || cut.Down.Total.Messages >= report.Down.Total.Messages || !strings.Contains(cut.Text(), "cut off") {
		t.Error(cut.Text())
	}
}

func TestUnknownTrafficIsCountedAndGetsAPassThroughDraft(t *testing.T) {
	made := tape.New()
	for i := range 50 {
		made.Now += time.Duration(i) * time.Hour // silences are skipped, not replayed
		made.Send(0, world.Sequenced, bytes.Repeat([]byte{byte(i % 9)}, 30))
	}
	r := inspected(made.Bytes(), Options{})
	if r.Game != conf.NoGame || named(r.Down.Types, "first byte 0x05").Messages != 5 || !strings.HasPrefix(r.Recommendation, "The relay will not help") {
		t.Error(r.Text())
	}
	// Each end pings and answers every 580 ms, in 36 and 38 to 40 bytes, here with a checksum on each.
	if e := r.Trials[0].Estimate; e.Direct < 130 || e.Direct > 150 {
		t.Errorf("an idle link is estimated at %+v", e)
	}
	cfg := must(conf.Parse("draft", []byte(r.Draft)))
	native, frames := cfg.Listen[0], cfg.Listen[1]
	if cfg.Game.Name != conf.NoGame || cfg.Upstream.Compression != "range" || native.Output != conf.Native || !native.Checksum ||
		frames.Output != conf.Frames || !strings.Contains(r.Draft, "enet://HOST:7779 --checksum\n") {
		t.Error(r.Draft)
	}
}

func TestTheFramesListenerGetsAFreePort(t *testing.T) {
	for listen, want := range map[string]string{"0.0.0.0:7776": "0.0.0.0:7778", "[::1]:9000": "[::1]:9001", "0.0.0.0:65535": "0.0.0.0:65534", "127.0.0.1:0": "127.0.0.1:0"} {
		h := recording.Header{Upstream: tape.Header.Upstream, Listen: recording.Link{Address: listen}}
		if got := must(conf.Parse("draft", []byte(passThroughConfig(h)))).Listen[1].Address; got != want {
			t.Errorf("beside %s it is %s", listen, got)
		}
	}
}

func TestAGzippedRecordingReadsTheSame(t *testing.T) {
	file := chatter(100, world.Reliable, counting)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write(file))
	must(0, w.Close())
	zipped := packed.Bytes()
	if got, want := inspected(zipped, Options{}).TextWithDraft(), inspected(file, Options{}).TextWithDraft(); got != want {
		t.Error(got, want)
	}
	if r := inspected(zipped[:len(zipped)*3/4], Options{}); r.Down.Total.Messages == 0 || !strings.Contains(r.Text(), "cut off") {
		t.Error(r.Text())
	}
	zipped[len(zipped)-8]++ // its checksum
	if text := inspected(zipped, Options{}).Text(); !strings.Contains(text, "damaged") {
		t.Error(text)
	}
}

func FuzzInspect(f *testing.F) {
	made := tape.New()
	made.Send(1, world.Sequenced, []byte("any message"))
	f.Add(made.Bytes())
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, game := range Games() {
			r, err := Inspect(bytes.NewReader(file), int64(len(file)), Options{Game: game})
			if err == nil && strings.ContainsAny(r.TextWithDraft()+dumped(file, Options{Game: game}, Filter{}), "\x1b\r\x00") {
				t.Fatalf("%q", file)
			}
		}
	})
}
