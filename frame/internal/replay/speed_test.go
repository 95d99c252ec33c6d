package replay_test

import (
	"cmp"
	"math"
	"os"
	"runtime"
	"testing"
	"time"

	"snaprelay/frame"
	"snaprelay/frame/internal/replay"
	"snaprelay/internal/lab/sim"
	"snaprelay/world"
)

// loadTrace reads the trace that FRAME_TRACE names, or the repository's own.
func loadTrace(t testing.TB) *sim.Trace {
	trace, err := sim.LoadTrace(cmp.Or(os.Getenv("FRAME_TRACE"), "../../../testdata/traces/room.phyt.gz"))
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func replayable(trace *sim.Trace) *replay.Trace {
	converted := new(replay.Trace)
	for body := range trace.Bodies() {
		converted.Keys = append(converted.Keys, world.Key(trace.ID(body)))
	}
	for _, bodies := range trace.Frames {
		copied := make([]replay.Body, len(bodies))
		for i, body := range bodies {
			copied[i] = replay.Body(body)
		}
		converted.Frames = append(converted.Frames, copied)
	}
	return converted
}

var cases = []struct {
	name string
	replay.Options
}{
	{"1mm", replay.Options{Tolerance: world.Deviation{Position: 0.001, Rotation: 0.5 * math.Pi / 180}, Interval: 3, AckDelay: 1}},
	{"exact", replay.Options{Interval: 3, AckDelay: 1}},
	// The setting of Glenn Fiedler's "Snapshot Compression": 512 steps a metre, and nine bits for each of a quaternion's smallest three.
	{"codec_alone", replay.Options{Tolerance: world.Deviation{Position: 1.0 / 512, Rotation: 0.00553}, Interval: 1, AckDelay: 6, PoseOnly: true, Changed: changedOnLattice}},
}

func changedOnLattice(a, b world.Pose) bool {
	differs := func(a, b []float32, steps float64) bool {
		for i := range a {
			if math.Round(float64(a[i])*steps) != math.Round(float64(b[i])*steps) {
				return true
			}
		}
		return false
	}
	return differs(a.Position[:], b.Position[:], 512) || differs(a.Rotation[:], b.Rotation[:], 361)
}

// session is a replay and its receiver.
type session struct {
	*replay.Replay
	receiver *frame.Receiver
	ack      []byte

	encoding, decoding time.Duration // of the newest round
	bytes, sightings   int
}

func newSession(t testing.TB, trace *sim.Trace, o replay.Options) *session {
	r, err := replay.New(replayable(trace), o)
	if err != nil {
		t.Fatal(err)
	}
	receiver, err := frame.NewReceiver(o.Settings())
	if err != nil {
		t.Fatal(err)
	}
	return &session{Replay: r, receiver: receiver}
}

func (s *session) send(t testing.TB) {
	s.encoding, s.decoding = 0, 0
	start := time.Now()
	s.Send(func(data []byte) {
		sealed := time.Now()
		_, seen, err := s.receiver.Receive(data)
		if err != nil {
			t.Fatal(err)
		}
		s.encoding, s.decoding = s.encoding+sealed.Sub(start), s.decoding+time.Since(sealed)
		s.bytes, s.sightings = s.bytes+len(data), s.sightings+len(seen)
		s.ack = s.receiver.AppendAck(s.ack[:0])
		s.Acknowledge(s.ack)
		start = time.Now()
	})
}

// BenchmarkTrace times Open, Add and Seal, and Receive, over a whole trace. A record is an update that
// travels; the time to decode includes the reconstructions. The rate leaves out the first second.
func BenchmarkTrace(b *testing.B) {
	trace := loadTrace(b)
	for _, c := range cases {
		b.Run(c.name, func(b *testing.B) {
			var s *session
			// Each round counts with its best pass, since the timers also count other programs.
			encoding, decoding := map[int]time.Duration{}, map[int]time.Duration{}
			for b.Loop() {
				for s = newSession(b, trace, c.Options); s.Advance(); {
					if s.Tick == sim.TickRate {
						s.bytes = 0
					}
					s.send(b)
					encoding[s.Tick] = min(cmp.Or(encoding[s.Tick], time.Hour), s.encoding)
					decoding[s.Tick] = min(cmp.Or(decoding[s.Tick], time.Hour), s.decoding)
				}
			}
			b.ReportMetric(sum(encoding)/float64(s.Updates), "encode-ns/record")
			b.ReportMetric(sum(decoding)/float64(s.Updates), "decode-ns/record")
			b.ReportMetric(float64(s.sightings)/float64(s.Updates), "shown/record")
			b.ReportMetric(float64(s.bytes)*8/1000/(float64(len(trace.Frames))/sim.TickRate-1), "kbit/s")
		})
	}
}

func sum(times map[int]time.Duration) (total float64) {
	for _, d := range times {
		total += float64(d)
	}
	return total
}

func TestAWarmFrameAllocatesNothing(t *testing.T) {
	const warm, measured = 1100, 100 // rounds; every slot of the window has to be used once
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for _, c := range cases {
		trace := sim.Scene{Props: 20, Players: 1, Duration: time.Second, Seed: 1}.Trace()
		for loop := trace.Frames[:60]; len(trace.Frames) < (warm+measured)*c.Interval; {
			trace.Frames = append(trace.Frames, loop...)
		}
		s := newSession(t, trace, c.Options)
		for range warm {
			s.Advance()
			s.send(t)
		}
		var before, after runtime.MemStats
		allocating := 0
		for range measured {
			s.Advance()
			runtime.ReadMemStats(&before)
			s.send(t)
			if runtime.ReadMemStats(&after); after.Mallocs > before.Mallocs {
				allocating++
			}
		}
		if allocating > 2 { // the runtime allocates now and then for itself
			t.Errorf("%s: %d of %d rounds allocated", c.name, allocating, measured)
		}
	}
}
