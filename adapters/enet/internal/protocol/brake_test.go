package protocol

import (
	"testing"
	"time"

	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/world"
)

func reliableBytes(messages []world.Message) (bytes int) {
	for _, m := range messages {
		if m.Delivery == world.Reliable {
			bytes += len(m.Data)
		}
	}
	return bytes
}

// The reader takes the download at its own rate, and brakes while it is behind. Meanwhile state flows
// on another channel, and on the download's own, where it has to wait.
func TestTheBrakeHoldsLibenetToAReadersRateAndLosesNothing(t *testing.T) {
	inBothRoles(t, func(t *testing.T, meet func(uint64, wire.Format, path) *meeting) {
		const allowed, overshoot = 64 << 10, 256 << 10
		cases := []struct {
			rate, piece int
			path        path
		}{{3000, 33_000, path{delay: ms}}, {0, 1000, path{}}, {8000, 200, rough}}
		lasting := 35 * time.Second // past both of libenet's timeouts
		if testing.Short() {
			cases, lasting = cases[:1], 12*time.Second
		}
		for _, c := range cases {
			m := meet(1, wire.Format{}, c.path)
			var sent ledger
			size := 500_000 + c.rate*int(lasting.Seconds())
			for range size / c.piece {
				sent.send(m.theirs, c.piece, world.Reliable, 0)
			}
			began, frames, most, held := m.now, 0, 0, 0
			for ; m.now-began < lasting; frames++ {
				sent.send(m.theirs, 100, world.Sequenced, 1)
				sent.send(m.theirs, 1000, world.Sequenced, 0)
				for range 4 {
					backlog := reliableBytes(m.ours.messages) - int(float64(c.rate)*(m.now-began).Seconds())
					m.ours.Slow(backlog > allowed)
					most, held = max(most, backlog), max(held, m.ours.Holding().Receiving)
					m.run(frame)
				}
			}
			states := 0
			for _, message := range m.ours.messages {
				if message.Channel == 1 {
					states++
				}
			}
			t.Logf("at %d B/s: a backlog of %d and %d incomplete at most, and %d of %d states", c.rate, most, held, states, frames)
			if !m.theirs.Connected || !m.ours.open() {
				t.Fatalf("at %d B/s the connection ended", c.rate)
			}
			// What follows a lost piece waits for it, and then comes all at once.
			tooMuch := c.path.loss == 0 && (most > allowed+overshoot || held > 4*mostStale)
			if most < allowed || tooMuch || states < frames*3/4 {
				t.Errorf("at %d B/s that is too much, or too few", c.rate)
			}

			m.ours.Slow(false)
			m.until("the rest has come", 30*time.Second, func() bool { return reliableBytes(m.ours.messages) == size/c.piece*c.piece })
			m.run(2 * longestHold)
			if sent.check(t, m.ours.messages); m.ours.ours.Bandwidth != (wire.Bandwidth{}) {
				t.Errorf("the bandwidth stays at %+v", m.ours.ours.Bandwidth)
			}
			m.ours.Abort(0, nil)
			m.run(time.Second)
		}
	})
}

func TestTheBrakeNeverRaisesADeclaredBandwidthAndGivesItBack(t *testing.T) {
	n, a, b := connected(t, path{delay: ms})
	const declared = 100_000
	b.Declare(n.now, Terms{Bandwidth: wire.Bandwidth{Incoming: declared}})
	b.Slow(true)
	var sent ledger
	sent.send(a, 500_000, world.Reliable, 0)
	for range 3 {
		if n.run(longestHold); a.Terms().Bandwidth.Incoming != declared {
			t.Fatalf("the sender is told %d", a.Terms().Bandwidth.Incoming)
		}
	}
	if h := b.Holding(); len(b.messages) > 0 || h.Receiving+h.Expected < 500_000 || h.Expected == 0 || a.Holding().Sending < 500_000 {
		t.Errorf("the receiver holds %+v, and the sender %+v", h, a.Holding())
	}
	b.Slow(false)
	n.run(3 * longestHold)
	if sent.check(t, b.messages); a.Terms().Bandwidth.Incoming != declared || a.Holding() != b.Holding() || b.Holding().Receiving != 0 {
		t.Errorf("the sender is told %d, and they hold %+v and %+v", a.Terms().Bandwidth.Incoming, a.Holding(), b.Holding())
	}
}
