package shaping

import (
	"errors"
	"slices"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

const (
	messageChannel = iota
	leadChannel
	stateChannel
	period = 50 * time.Millisecond
)

var overhead = world.Overhead{Datagram: 32, Message: 8, Piece: 24, Payload: 1372}

// rig drives a shaper on virtual time. It is both the shaper's connection and its source.
type rig struct {
	adapters.Conn
	*Shaper
	t        *testing.T
	now      time.Time
	counters world.Counters

	stats     adapters.Stats
	refuse    bool
	pending   bool
	datagrams int
	wire      int
	sent      []sent
	flushed   func() // if set, is told of each datagram

	leadBytes  int
	leadDue    bool
	leadShares bool // other state may join the lead's packet
	room       int
	packed     int
	channel    uint8
}

type sent struct {
	world.Message
	at time.Time
}

func newRig(t *testing.T, rate int, withState bool) *rig {
	r := &rig{t: t, now: time.Unix(0, 0), leadBytes: 100}
	var source Source
	if withState {
		source = r
	}
	r.Shaper = New(r.now, Settings{Rate: rate, PacketBytes: DefaultPacketBytes}, r, source, 1<<20, &r.counters)
	return r
}

func (r *rig) Overhead() world.Overhead { return overhead }
func (r *rig) Stats() adapters.Stats    { return r.stats }

func (r *rig) Send(m world.Message) error {
	if r.refuse {
		return adapters.ErrFull
	}
	r.wire += len(m.Data) + overhead.Message
	r.sent, r.pending = append(r.sent, sent{m, r.now}), true
	return nil
}

func (r *rig) Flush() {
	if r.pending {
		r.wire, r.pending = r.wire+overhead.Datagram, false
		if r.datagrams++; r.flushed != nil {
			r.flushed()
		}
	}
}

func (r *rig) LeadDue() bool                { return r.leadDue }
func (r *rig) Open(room world.Room)         { r.room, r.packed, r.channel = room.Bytes, 0, stateChannel }
func (r *rig) Sent(time.Time, world.Update) {}

func (r *rig) EndRound() {}
func (r *rig) Size() int { return r.packed }

func (r *rig) Lead(own bool) bool {
	r.leadDue, r.packed, r.channel = false, 13, leadChannel
	if own {
		r.packed = r.leadBytes
	}
	return r.leadShares
}

// Add takes an object's key for its size.
func (r *rig) Add(u world.Update) world.Fit {
	size := 16
	if u.Object != nil {
		size = int(u.Object.Key)
	}
	if r.packed+size > r.room {
		return world.Full
	}
	r.packed += size
	return world.Added
}

func (r *rig) Seal(into []world.Message) []world.Message {
	if r.packed == 0 {
		return into
	}
	return append(into, world.Message{Data: make([]byte, r.packed), Channel: r.channel, Delivery: world.Unsequenced})
}

// run pumps whenever the shaper asks, for a while.
func (r *rig) run(d time.Duration) {
	r.t.Helper()
	end := r.now.Add(d)
	for {
		wake, err := r.Pump(r.now)
		if err != nil {
			r.t.Fatal(err)
		}
		if wake.IsZero() || !wake.Before(end) {
			r.now = end
			return
		}
		r.now = wake
	}
}

// saturate offers more state than can leave, for some rounds.
func (r *rig) saturate(rounds int, each func()) {
	for range rounds {
		r.leadDue = true
		r.Schedule(make([]world.Update, 5000), Round{Start: r.now, Period: period})
		each()
		r.run(period)
	}
}

func (r *rig) forward(size int, delivery world.Delivery) {
	r.t.Helper()
	if err := r.Forward(r.now, world.Message{Data: make([]byte, size), Delivery: delivery}); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) bytesOn(channel uint8) (n int) {
	for _, m := range r.sent {
		if m.Channel == channel {
			n += len(m.Data)
		}
	}
	return n
}

func TestEveryByteIsCountedAgainstTheRate(t *testing.T) {
	for _, rate := range []int{4000, 34000, 220000} {
		r := newRig(t, rate, true)
		r.saturate(200, func() {
			r.forward(20, world.Reliable)
			r.stats.Upkeep += 10
		})
		got := (r.wire + int(r.stats.Upkeep)) / 10
		if got > rate*103/100 || got < rate*95/100 {
			t.Errorf("%d B/s left at a rate of %d", got, rate)
		}
	}
}

func TestTheLeadNeverWaitsAndPacketsArePaced(t *testing.T) {
	r := newRig(t, 220000, true)
	r.saturate(20, func() {})
	leads, burst := 0, 0
	for i, m := range r.sent {
		if m.Channel == leadChannel {
			if leads++; m.at.UnixNano()%int64(period) != 0 {
				t.Errorf("lead %d left %v late", leads, time.Duration(m.at.UnixNano())%period)
			}
		}
		if burst++; i > 0 && m.at.After(r.sent[i-1].at) {
			burst = 1
		}
		if burst > 3 || len(m.Data) > DefaultPacketBytes {
			t.Fatalf("packet %d has %d bytes and is number %d of a burst", i, len(m.Data), burst)
		}
	}
	if leads != 20 {
		t.Errorf("%d leads in 20 rounds", leads)
	}
}

func TestNoLaneStarves(t *testing.T) {
	for name, size := range map[string]int{"small messages": 500, "large messages": 40000} {
		r := newRig(t, 50000, true)
		for range 900000 / size {
			r.forward(size, world.Reliable)
		}
		r.saturate(200, func() {})
		messages, state := r.bytesOn(messageChannel), r.bytesOn(stateChannel)
		if state < 100000 || messages < 240000 {
			t.Errorf("%s: %d bytes of messages and %d of state, out of 500000", name, messages, state)
		}
	}

	r := newRig(t, 10000, true)
	r.leadBytes = 1000
	r.saturate(200, func() {})
	if state := r.bytesOn(stateChannel); state < 10000 {
		t.Errorf("beside an own state of twice the rate, only %d bytes of other state left", state)
	}
}

// On a machine that is short of CPU, every turn comes late and finds several rounds waiting.
func TestLateTurnsDoNotStarveMessagesOrState(t *testing.T) {
	const rate, turns, roundsPerTurn = 8000, 40, 6
	r := newRig(t, rate, true)
	for range turns {
		r.now = r.now.Add(roundsPerTurn * period)
		for range roundsPerTurn {
			r.leadDue = true
			if err := r.SendLead(r.now); err != nil {
				t.Fatal(err)
			}
			r.forward(30, world.Reliable)
		}
		r.stats.Upkeep += 150
		r.Schedule(make([]world.Update, 5000), Round{Start: r.now, Period: period})
		if _, err := r.Pump(r.now); err != nil {
			t.Fatal(err)
		}
	}
	if waiting, state := r.Waiting(), r.bytesOn(stateChannel); waiting > 1000 || state < 5000 {
		t.Errorf("%d bytes of messages still wait, and %d bytes of state left", waiting, state)
	}
	if got := float64(r.wire+int(r.stats.Upkeep)) / (turns * roundsPerTurn * period).Seconds(); got > rate {
		t.Errorf("%.0f B/s left at a rate of %d", got, rate)
	}
}

func TestARefusedReliableMessageIsRetriedInOrder(t *testing.T) {
	r := newRig(t, 0, false)
	r.refuse = true
	r.forward(1, world.Sequenced)
	r.forward(100000, world.Reliable)
	r.forward(50, world.Reliable)
	r.run(time.Minute)
	r.refuse = false
	r.run(period)
	var sizes []int
	for _, m := range r.sent {
		sizes = append(sizes, len(m.Data))
	}
	if !slices.Equal(sizes, []int{100000, 50}) || r.counters[world.Refused] != 1 {
		t.Errorf("sent %v, with %d refusals counted", sizes, r.counters[world.Refused])
	}
	r.stats.Delivered = 1
	if got := r.Observe(r.now); got != 1 {
		t.Errorf("%d delivered, want 1", got)
	}
}

func TestAnUnreliableMessageThatIsBeingPaidForDoesNotExpire(t *testing.T) {
	r := newRig(t, 10_000, false)
	r.forward(9000, world.Sequenced)
	r.forward(9000, world.Sequenced)
	r.run(3 * time.Second)
	if len(r.sent) != 1 || r.counters[world.Expired] != 1 {
		t.Errorf("%d left and %d expired, want the first to leave and the second to expire", len(r.sent), r.counters[world.Expired])
	}
}

func TestTheQueueIsBounded(t *testing.T) {
	r := newRig(t, 1000, false)
	r.forward(1<<20-100, world.Reliable)
	r.forward(200, world.Sequenced)
	if r.counters[world.Refused] != 1 {
		t.Error("an unreliable message beyond the bound was not counted")
	}
	if err := r.Forward(r.now, world.Message{Data: make([]byte, 200)}); !errors.Is(err, ErrOverflow) {
		t.Errorf("a reliable message beyond the bound: %v", err)
	}
}

func TestStateWaitsInTheRelayWhileTheTransportHasAQueue(t *testing.T) {
	r := newRig(t, 0, true)
	r.stats.QueueTime = time.Second
	r.saturate(5, func() {})
	if r.bytesOn(stateChannel) != 0 || r.bytesOn(leadChannel) == 0 {
		t.Errorf("%d bytes of state and %d of leads went into a full transport", r.bytesOn(stateChannel), r.bytesOn(leadChannel))
	}
}

func TestUpkeepBeyondTheRateDoesNotStopMessages(t *testing.T) {
	r := newRig(t, 4000, false)
	for range 100 {
		r.stats.Upkeep += 500
		r.forward(20, world.Reliable)
		r.run(2 * period)
	}
	if len(r.sent) < 95 {
		t.Errorf("%d of 100 messages left", len(r.sent))
	}
}
