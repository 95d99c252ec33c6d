package shaping

import (
	"slices"
	"testing"
	"time"

	"snaprelay/world"
)

func (r *rig) configure(preset string, s Settings) *rig {
	s.PacketBytes = DefaultPacketBytes
	r.Configure(r.now, s.InForce(preset))
	return r
}

// round plays one round with updates of some sizes, and returns the bytes of state that left in it.
func (r *rig) round(sizes ...int) int {
	before := r.bytesOn(stateChannel)
	plan := make([]world.Update, len(sizes))
	for i, size := range sizes {
		plan[i].Object = &world.Object{Key: world.Key(size)}
	}
	r.leadDue = true
	r.Schedule(plan, Round{Start: r.now, Period: period})
	r.run(period)
	return r.bytesOn(stateChannel) - before
}

func TestTesserasBudgetIsPerRoundWithAFloorAndSkipsWhatDoesNotFit(t *testing.T) {
	many := slices.Repeat([]int{20}, 500)
	for _, c := range []struct {
		name, preset    string
		rate, leadBytes int
		sizes           []int
		want            int
	}{
		{"1600 bytes, less the own state", "tessera", 32_000, 100, many, 1500},
		{"the floor of 128", "tessera", 100, 13, many, 100},
		{"own state beyond the budget", "tessera", 100, 300, many, 0},
		{"skip and continue", "tessera", 4000, 100, []int{60, 60, 30, 20, 10}, 100},
		{"stop", "smooth", 4000, 100, []int{60, 60, 30, 20, 10}, 60},
	} {
		r := newRig(t, 0, true).configure(c.preset, Settings{Rate: 1e6, SnapshotRate: c.rate})
		r.leadBytes = c.leadBytes
		r.round() // nothing carries over from this one
		if got := r.round(c.sizes...); got != c.want || r.bytesOn(leadChannel) != 2*c.leadBytes {
			t.Errorf("%s: %d bytes of state and %d of leads, want %d of state", c.name, got, r.bytesOn(leadChannel), c.want)
		}
	}
}

func TestUnrealsBucketSavesTwoTicksAndLetsTheLastUpdateOverdraw(t *testing.T) {
	// A tick's credit is 500 bytes. The lead takes 140 on the wire, and a packet's headers 40.
	r := newRig(t, 0, true).configure("unreal", Settings{Rate: 10_000})
	for range 10 {
		r.round()
	}
	many := slices.Repeat([]int{100}, 50)
	var got []int
	for range 3 {
		got = append(got, r.round(many...))
	}
	// 1000 − 180 allows a ninth update, which leaves a debt of 80; then 240 allows three, and 260 three.
	if !slices.Equal(got, []int{900, 300, 300}) {
		t.Errorf("state per tick: %v", got)
	}
	// Debt is not clamped: 1000 bytes leave 720 of it, which takes two ticks to bring to exactly none.
	got = []int{r.round(1000), r.round(many...), r.round(many...), r.round(many...)}
	if !slices.Equal(got, []int{1000, 0, 100, 200}) {
		t.Errorf("after a large update: %v", got)
	}
	r.round()
	r.round()
	r.round()
	if s := r.Saturation(); s.Passes != (Runs{Tracked: 7, Saturated: 6, Current: 3, Longest: 3}) || s.Rounds.Tracked != 19 || s.Rounds.Longest != 7 || s.Rounds.Current != 0 {
		t.Errorf("saturation %+v", s)
	}
}

func bolt(t *testing.T, lanes ...LaneRule) *rig {
	return newRig(t, 0, true).configure("bolt", Settings{Rate: 1e6, SendInterval: period, Lanes: lanes})
}

func (r *rig) forwardOn(channel uint8, first byte, size int, delivery world.Delivery) {
	data := make([]byte, size)
	data[0] = first
	if err := r.Forward(r.now, world.Message{Data: data, Channel: channel, Delivery: delivery}); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) firstBytes() (firsts string) {
	for _, m := range r.sent {
		if m.Data[0] != 0 {
			firsts += string(m.Data[:1])
		}
	}
	return firsts
}

func TestBoltSendsOnePacketInEachSendTick(t *testing.T) {
	for interval, packets := range map[time.Duration]int{period: 100, 2 * period: 50} {
		r := newRig(t, 0, true).configure("bolt", Settings{Rate: 1e6, SendInterval: interval})
		r.saturate(100, func() { r.forward(20, world.Reliable) })
		if r.datagrams < packets || r.datagrams > packets+1 || r.wire > (packets+1)*(DefaultPacketBytes+40) || r.wire < packets*DefaultPacketBytes {
			t.Errorf("every %v: %d datagrams with %d bytes in 5 s", interval, r.datagrams, r.wire)
		}
	}
}

func TestLanesGoInOrderButNeverReorderAChannel(t *testing.T) {
	lanes := []LaneRule{{Prefix: []byte("S"), Lane: LaneScene}, {Prefix: []byte("C"), Lane: LaneCommands}}
	for _, preset := range []string{"bolt", "smooth"} {
		r := newRig(t, 0, true).configure(preset, Settings{Rate: 1e6, SendInterval: period, Lanes: lanes})
		r.forwardOn(5, 'e', 10, world.Reliable)
		r.forwardOn(6, 'f', 10, world.Reliable)
		r.forwardOn(7, 'C', 10, world.Unsequenced)
		r.forwardOn(6, 'S', 10, world.Reliable)
		r.round()
		if got := r.firstBytes(); got != "fSCe" {
			t.Errorf("%s: order %s", preset, got)
		}
		// The first to be forwarded was the third reliable one to leave.
		for transport, forwarded := range []uint64{0, 0, 0, 3} {
			if r.stats.Delivered = uint64(transport); r.Observe(r.now) != forwarded {
				t.Errorf("%s: with %d acknowledged, %d count as delivered", preset, transport, r.Observe(r.now))
			}
		}
	}
}

func TestBoltTriesAnUnreliableEventTwiceAndEventsCanStarveState(t *testing.T) {
	r := bolt(t)
	for _, first := range []byte("abc") {
		r.forwardOn(0, first, 900, world.Unsequenced)
	}
	r.forwardOn(0, 'R', 900, world.Reliable)
	state := []int{r.round(200), r.round(200), r.round(200), r.round(200)}
	if got := r.firstBytes(); got != "abR" || r.counters[world.Expired] != 1 || !slices.Equal(state, []int{0, 0, 0, 200}) {
		t.Errorf("sent %s, dropped %d, state %v", got, r.counters[world.Expired], state)
	}
}

func TestBoltStreamsALargeMessageBesideItsPackets(t *testing.T) {
	r := bolt(t)
	r.forwardOn(0, 'L', 30_000, world.Reliable)
	r.saturate(10, func() {})
	if r.firstBytes() != "L" || r.bytesOn(stateChannel) < 9*900 {
		t.Errorf("sent %q, with %d bytes of state", r.firstBytes(), r.bytesOn(stateChannel))
	}
}
