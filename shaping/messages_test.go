package shaping

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// streamRig's transport is a Streamer, and notes a streamed message as sent when it begins.
type streamRig struct {
	*rig
	withheld, released int
	stalled            bool
}

func newStreamRig(t *testing.T, settings Settings) *streamRig {
	r := &streamRig{rig: newRig(t, 0, false)}
	r.Shaper = New(r.now, settings, r, nil, 1<<20, &r.counters)
	return r
}

func (r *streamRig) Begin(m world.Message) error {
	if r.withheld > 0 {
		r.t.Fatal("two messages are streamed at once")
	}
	if r.refuse {
		return adapters.ErrFull
	}
	r.sent, r.withheld = append(r.sent, sent{m, r.now}), len(m.Data)
	return nil
}

func (r *streamRig) Release(bytes int) {
	if r.withheld -= bytes; r.withheld < 0 {
		r.t.Fatal("more is released than has begun")
	}
	r.released, r.wire = r.released+bytes, r.wire+overhead.Cost(bytes)
	if r.stalled {
		r.stats.Backlog += bytes
	}
}

func (r *rig) forwardBy(channel uint8, size int, delivery world.Delivery) {
	r.t.Helper()
	if err := r.Forward(r.now, world.Message{Data: make([]byte, size), Channel: channel, Delivery: delivery}); err != nil {
		r.t.Fatal(err)
	}
}

func TestALargeMessageLeavesFromTheStartAtTheRate(t *testing.T) {
	for _, pacing := range []Pacing{PacingEven, PacingTick} {
		r := newStreamRig(t, Settings{Rate: 100_000, Pacing: pacing})
		r.forward(900_000, world.Reliable)
		for second := 1; second <= 9; second++ {
			if r.run(time.Second); r.wire < second*93_000 || r.wire > second*100_000+6000 {
				t.Fatalf("%s: %d bytes have left after %d s", pacing, r.wire, second)
			}
		}
		if r.run(time.Second); r.released != 900_000 || r.Waiting() != 0 {
			t.Errorf("%s: %d bytes left, and %d wait", pacing, r.released, r.Waiting())
		}
	}
}

func TestAStreamWaitsForTheTransportToDrain(t *testing.T) {
	r := newStreamRig(t, Settings{Rate: 100_000})
	r.stalled = true
	r.forward(100_000, world.Reliable)
	if r.run(time.Second); r.released > 2*reliableBacklog {
		t.Errorf("%d bytes went into a stalled transport", r.released)
	}
	if wake, _ := r.Pump(r.now); wake.IsZero() {
		t.Error("the shaper would not notice that the transport has drained")
	}
	r.stalled, r.stats.Backlog = false, 0
	if r.run(2 * time.Second); r.Waiting() != 0 {
		t.Errorf("%d bytes still wait", r.Waiting())
	}
}

func TestAFloodInTheTransportsBufferDoesNotShutOutADownload(t *testing.T) {
	r := newStreamRig(t, Settings{})
	r.stats.QueueTime = time.Second
	r.forward(70_000, world.Reliable)
	for range 700 {
		r.forwardBy(1, 1000, world.Sequenced)
		r.run(time.Millisecond)
	}
	if r.released != 70_000 {
		t.Errorf("%d bytes of it left", r.released)
	}
}

func TestABurstOfSpawnsIsNotOvertaken(t *testing.T) {
	r := newStreamRig(t, Settings{Rate: 30_000})
	for range 200 {
		r.forward(100, world.Reliable)
	}
	r.forwardBy(1, 10, world.Sequenced)
	r.run(2 * time.Second)
	if at := slices.IndexFunc(r.sent, func(m sent) bool { return m.Channel == 1 }); at != 200 {
		t.Errorf("the other channel's message left as number %d", at)
	}
}

func TestTwoDownloadsShareTheRate(t *testing.T) {
	r := newStreamRig(t, Settings{Rate: 100_000})
	r.forward(900_000, world.Reliable)
	r.run(time.Millisecond)
	for range 50 {
		r.forwardBy(1, 16<<10, world.Reliable)
	}
	if r.run(8 * time.Second); r.released < 200_000 || r.bytesOn(1) < 200_000 {
		t.Errorf("%d and %d bytes left", r.released, r.bytesOn(1))
	}
}

func TestAnyMixKeepsEachChannelsOrderAndIsRecycledOnce(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		settings := Settings{Rate: 200_000 * int(seed%4), Pacing: []Pacing{PacingEven, PacingTick, PacingPacket}[seed%3]}
		if seed%5 == 0 {
			settings.Lanes = []LaneRule{{Prefix: []byte{7}, Lane: LaneScene}}
		}
		r := newStreamRig(t, settings)
		recycled, reliable := map[byte]int{}, 0
		r.Recycle = func(data []byte) { recycled[data[0]]++ }
		for n := range 60 {
			m := world.Message{Data: make([]byte, []int{1, 1, 900, 5000, 20_000, 70_000}[random.IntN(6)]), Channel: uint8(random.IntN(3)), Delivery: world.Sequenced}
			if m.Data[0] = byte(n); random.IntN(3) > 0 {
				m.Delivery, reliable = world.Reliable, reliable+1
			}
			if err := r.Forward(r.now, m); err != nil {
				t.Fatal(seed, err)
			}
			r.refuse, r.stats.Backlog = random.IntN(5) == 0, random.IntN(2)*random.IntN(100_000)
			r.run(time.Duration(random.IntN(100)) * time.Millisecond)
		}
		r.refuse, r.stats.Backlog = false, 0
		r.run(10 * time.Minute)
		newest := [3]int{-1, -1, -1}
		for _, m := range r.sent {
			if int(m.Data[0]) <= newest[m.Channel] {
				t.Fatalf("seed %d: message %d left after %d", seed, m.Data[0], newest[m.Channel])
			}
			if newest[m.Channel] = int(m.Data[0]); m.Delivery == world.Reliable {
				r.stats.Delivered++
			}
		}
		if got := r.Observe(r.now); got != uint64(reliable) || r.Waiting() != 0 || r.queue.exempt != 0 || r.withheld != 0 {
			t.Fatalf("seed %d: %d of %d delivered, %d bytes wait, %d are exempt, %d withheld", seed, got, reliable, r.Waiting(), r.queue.exempt, r.withheld)
		}
		for n := range byte(60) {
			if recycled[n] != 1 {
				t.Fatalf("seed %d: message %d was recycled %d times", seed, n, recycled[n])
			}
		}
	}
}

func TestOneMessageAtATimeMayExceedTheQueue(t *testing.T) {
	r := newRig(t, 1<<20, false)
	for range 2 {
		r.forward(500_000, world.Reliable)
		r.forward(2<<20, world.Reliable)
		r.forward(500_000, world.Reliable)
		r.run(4 * time.Second)
	}
	if len(r.sent) != 6 {
		t.Errorf("%d of 6 messages left", len(r.sent))
	}
	r.forward(2<<20, world.Reliable)
	if err := r.Forward(r.now, world.Message{Data: make([]byte, 2<<20)}); !errors.Is(err, ErrOverflow) {
		t.Errorf("a second one: %v", err)
	}
}

// sink keeps nothing, and has the newest three reliable messages unacknowledged.
type sink struct {
	adapters.Conn
	reliable uint64
}

func (*sink) Overhead() world.Overhead { return overhead }
func (*sink) Flush()                   {}
func (s *sink) Stats() adapters.Stats  { return adapters.Stats{Delivered: max(s.reliable, 3) - 3} }

func (s *sink) Send(m world.Message) error {
	if m.Delivery == world.Reliable {
		s.reliable++
	}
	return nil
}

func TestForwardingDoesNotAllocateOnceWarm(t *testing.T) {
	for _, rate := range []int{0, 100_000} {
		now, data := time.Unix(0, 0), make([]byte, 100)
		s := New(now, Settings{Rate: rate}, &sink{}, nil, 1<<20, &world.Counters{})
		s.Recycle = func([]byte) {}
		allocations := testing.AllocsPerRun(1, func() {
			for n := range 3000 {
				now = now.Add(2 * time.Millisecond)
				err := s.Forward(now, world.Message{Data: data, Delivery: world.Delivery(n % 3)})
				if _, failed := s.Pump(now); err != nil || failed != nil {
					t.Fatal(err, failed)
				}
			}
		})
		if allocations > 0 {
			t.Errorf("rate %d: %v allocations for 3000 messages", rate, allocations)
		}
	}
}
