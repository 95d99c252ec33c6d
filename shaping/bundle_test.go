package shaping

import (
	"testing"
	"time"

	"snaprelay/world"
)

// bundler is a rig whose connection shrinks the messages of each flush, though not state.
type bundler struct {
	*rig
	shrink   int
	flushes  int
	carried  int // bytes of messages
	streamed int // the size of the message that is being released

	predicted, room, plain, state int
}

func newBundler(t *testing.T, settings Settings, withState bool) *bundler {
	b := &bundler{rig: newRig(t, 0, false), shrink: 10}
	var source Source
	if withState {
		source = b.rig
	}
	settings.PacketBytes = DefaultPacketBytes
	b.Shaper = New(b.now, settings, b, source, 16<<20, &b.counters)
	return b
}

func (b *bundler) Bundles() bool { return true }

func (b *bundler) Send(m world.Message) error {
	cost, room := overhead.Append(len(m.Data), b.room)
	if b.predicted, b.room = b.predicted+cost, room; m.Channel == messageChannel {
		b.plain += len(m.Data)
	} else {
		b.state += len(m.Data)
	}
	return nil
}

func (b *bundler) Begin(m world.Message) error {
	b.streamed = len(m.Data)
	return nil
}

func (b *bundler) Release(bytes int) {
	b.plain, b.predicted = b.plain+bytes, b.predicted+overhead.Cost(b.streamed)*bytes/b.streamed
}

func (b *bundler) Flush() {
	packed := b.plain/b.shrink + b.state
	wire := min(packed+overhead.Pieces(packed)*overhead.Datagram, b.predicted)
	b.stats.Saved += uint64(b.predicted - wire)
	b.flushes, b.wire, b.carried = b.flushes+1, b.wire+wire, b.carried+b.plain
	b.predicted, b.room, b.plain, b.state = 0, 0, 0, 0
}

// offer keeps more waiting than can leave, for some seconds, and counts afresh.
func (b *bundler) offer(seconds, size int, delivery world.Delivery) {
	b.flushes, b.wire, b.carried = 0, 0, 0
	for range seconds * 20 {
		for b.Waiting() < 40_000 {
			b.forward(size, delivery)
		}
		b.run(period)
	}
}

func TestAllThatAPumpSendsIsFlushedOnce(t *testing.T) {
	b := newBundler(t, Settings{Rate: 4_000_000}, true)
	b.bucket.tokens, b.bucket.depth = 40_000, 40_000
	b.leadDue = true
	if err := b.SendLead(b.now); err != nil {
		t.Fatal(err)
	}
	for range 5 {
		b.forward(500, world.Reliable)
		b.forward(500, world.Unsequenced)
	}
	b.forward(7000, world.Reliable)
	b.Schedule(make([]world.Update, 150), Round{Start: b.now, Period: period})
	if _, err := b.Pump(b.now); err != nil {
		t.Fatal(err)
	}
	if b.flushes != 1 || b.carried != 12_000 || b.wire < 100+150*16+1200 {
		t.Errorf("%d flushes carried %d bytes of messages in %d", b.flushes, b.carried, b.wire)
	}
}

func TestOnASlowLinkALeadSharesItsBundleOnlyWithLittle(t *testing.T) {
	for updates, want := range map[int]int{4: 1, 60: 2} {
		b := newBundler(t, Settings{Rate: 34_000}, true)
		b.leadDue = true
		b.forward(30, world.Reliable)
		b.Schedule(make([]world.Update, updates), Round{Start: b.now, Period: period})
		if _, err := b.Pump(b.now); err != nil || b.flushes != want {
			t.Errorf("with %d updates there are %d flushes (%v)", updates, b.flushes, err)
		}
	}
}

func TestTheRateIsSpentOnCompressedBytes(t *testing.T) {
	const rate = 34_000
	for _, c := range []struct {
		size     int
		delivery world.Delivery
	}{
		{40, world.Unsequenced}, {300, world.Unsequenced}, {5000, world.Unsequenced}, {30_000, world.Unsequenced},
		{40, world.Reliable}, {1000, world.Reliable}, {20_000, world.Reliable}, {2 << 20, world.Reliable},
	} {
		b := newBundler(t, Settings{Rate: rate}, false)
		b.offer(1, c.size, c.delivery)
		b.offer(5, c.size, c.delivery)
		if b.carried/5 < 9*rate || b.wire/5 > rate*103/100 || b.wire/b.flushes < 500 {
			t.Errorf("%+v: %d B/s of messages left as %d B/s, in bundles of %d", c, b.carried/5, b.wire/5, b.wire/b.flushes)
		}
		b.shrink = 1
		if b.offer(2, c.size, c.delivery); b.wire > 2*rate+max(rate/4, min(c.size, 30_000)) || b.wire < rate {
			t.Errorf("%+v: %d bytes left in the two seconds after they stopped compressing", c, b.wire)
		}
		b.shrink = 10
		b.offer(1, c.size, c.delivery)
		if b.offer(2, c.size, c.delivery); b.carried/2 < 8*rate {
			t.Errorf("%+v: %d B/s of messages left once they compressed again", c, b.carried/2)
		}
	}
}

func TestBundledMessagesAndStateShareTheRate(t *testing.T) {
	const rate = 34_000
	for _, pacing := range []Pacing{PacingEven, PacingTick, PacingPacket} {
		b := newBundler(t, Settings{Rate: rate, Pacing: pacing, SendInterval: period}, true)
		b.saturate(200, func() {
			for range 20 {
				b.forward(200, world.Reliable)
			}
		})
		if b.carried < 195*4000 || b.wire/10 > rate*103/100 || b.wire/10 < rate/2 {
			t.Errorf("%s: %d bytes of messages left, and %d B/s in all", pacing, b.carried, b.wire/10)
		}
	}
}

func TestADownloadWithNoRateLeavesInBoundedBatches(t *testing.T) {
	b := newBundler(t, Settings{}, false)
	b.forward(1<<20, world.Reliable)
	if b.run(time.Millisecond); b.carried != 1<<20 || b.flushes < 16 || b.flushes > 20 {
		t.Errorf("%d bytes left in %d flushes", b.carried, b.flushes)
	}
}
