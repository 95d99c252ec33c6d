package protocol

import (
	"errors"
	"testing"
	"time"

	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/world"
)

func TestHeldHandshakesGoOn(t *testing.T) {
	a, b := listener(t).call(0), listener(t)
	a.hold, b.hold = true, true
	n := join(t, 1, a, b, path{delay: 20 * ms})
	if n.run(25 * time.Second); a.State() != Calling || b.State() != RequestHeld || n.paths[1].bytes != 0 {
		t.Fatalf("states %d and %d, with %d bytes answered", a.State(), b.State(), n.paths[1].bytes)
	}
	b.Declare(n.now, Terms{Channels: 2})
	if n.run(3300 * ms); a.State() != AnswerHeld || b.State() != Answering || a.Terms().Channels != 2 {
		t.Fatalf("states %d and %d, with %+v", a.State(), b.State(), a.Terms())
	}
	a.Declare(n.now, a.terms)
	if n.connect(); b.RoundTrip() < 40*ms || b.RoundTrip() > 40*ms+slowHandshakeResend {
		t.Errorf("the listener measures %v, want the path and the wait since its last answer", b.RoundTrip())
	}
}

func TestUnprovenAddressGetsAtMostThreeTimesWhatItSent(t *testing.T) {
	for _, format := range []wire.Format{{}, {Codec: wire.Range}, {Codec: wire.FastLZ, Checksum: true}, {Dialect: wire.CSharp, Checksum: true}, {Dialect: wire.ZPL}} {
		for _, requests := range []int{1, 2, 10} {
			a, b := listener(t), listener(t)
			a.format, b.format = format, format
			n, received := join(t, 1, a.call(0), b, path{}), 0
			n.paths[1].loss = 1
			n.paths[0].drop = func(d []byte) bool {
				if len(n.paths[0].sent) <= requests {
					received += len(d)
				}
				return len(n.paths[0].sent) > requests
			}
			for n.now < time.Minute {
				if n.run(100 * ms); n.now == 5*time.Second && requests == 2 {
					b.Abort(0, ErrTimedOut)
				}
				if sent := n.paths[1].bytes; sent == 0 || sent > 3*received {
					t.Fatalf("%+v: %d bytes answer %d", format, sent, received)
				}
			}
			if _, err := b.Ending(); !errors.Is(err, ErrTimedOut) {
				t.Errorf("%+v: the handshake ends with %v", format, err)
			}
		}
	}
}

func TestFreezeIsSurvivedAndSilenceIsNot(t *testing.T) {
	for frozen := range 2 {
		n, a, b := connected(t, path{delay: 20 * ms})
		awake, asleep := []*ours{b, a}[frozen], []*ours{a, b}[frozen]
		var l ledger
		for n.frozen[frozen] = true; len(l.sent) < 300; n.run(50 * ms) {
			l.send(awake, 500, world.Reliable, 0)
		}
		n.frozen[frozen] = false
		n.until("it has caught up", 3*time.Second, awake.Drained)
		l.check(t, asleep.messages)
		n.run(time.Minute)
		n.frozen[frozen] = true
		took := n.until("the other gives up", 31*time.Second, func() bool { return !awake.open() })
		if _, err := awake.Ending(); !errors.Is(err, ErrTimedOut) || took < 26*time.Second {
			t.Errorf("after %v: %v", took, err)
		}
	}
}

func TestTermsAreAgreedAndFollowed(t *testing.T) {
	a, b := listener(t), listener(t)
	a.config.HoldThrottle, b.config.HoldThrottle = false, false
	a.terms = Terms{Channels: 9, MTU: 1200, Bandwidth: wire.Bandwidth{Incoming: 1e5, Outgoing: 2e5}, Throttle: wire.Throttle{Interval: 1000, Acceleration: 3, Deceleration: 4}}
	b.terms = Terms{Channels: 3, MTU: 600, Bandwidth: wire.Bandwidth{Incoming: 3e5, Outgoing: 4e5}}
	n := join(t, 1, a.call(0), b, path{delay: 10 * ms, loss: 0.3})
	n.connect()
	if a.Terms() != b.terms || b.Terms() != a.terms || a.MTU() != 600 || b.MTU() != 600 {
		t.Fatalf("agreed on %+v and %+v", a.Terms(), b.Terms())
	}
	b.terms.Bandwidth.Incoming, b.terms.Throttle = 5e5, wire.Throttle{Interval: 2000, Acceleration: 1}
	b.Declare(n.now, b.terms)
	a.send(numbered(0, 5000, world.Reliable, 2))
	n.until("the change has come", 20*time.Second, func() bool { return a.Terms() == b.terms && len(b.messages) == 1 })
}

func TestBandwidthLimitAndRisingDelayThinOutUnreliableMessages(t *testing.T) {
	for name, c := range map[string]struct {
		limit       uint32
		rise        time.Duration
		hold        bool
		least, most float64
	}{
		"neither": {0, 0, false, 1, 1}, "half the bandwidth": {25_000, 0, false, 0.45, 0.65},
		"rising delay": {0, 300 * ms, false, 0.05, 0.9}, "held open": {25_000, 300 * ms, true, 1, 1},
	} {
		a, b := listener(t), listener(t)
		a.config.HoldThrottle, b.config.HoldThrottle, b.terms.Bandwidth.Incoming = c.hold, false, c.limit
		n := join(t, 1, a.call(0), b, path{delay: 20 * ms})
		n.connect()
		var l ledger
		for i := range 1000 {
			if i == 600 {
				n.paths[0].delay += c.rise
			}
			l.send(a, 1000, world.Sequenced, 0)
			l.send(a, 4, world.Reliable, 1)
			n.run(20 * ms)
		}
		n.run(time.Second)
		if share := l.check(t, b.messages)[world.Sequenced]; share < c.least || share > c.most || len(b.messages)+int(a.Traffic().Discarded) != 2000 {
			t.Errorf("%s: %.2f came through, and %d were discarded", name, share, a.Traffic().Discarded)
		}
	}
}

func TestSetBackEchoLengthensTheDistanceAndNotTheResends(t *testing.T) {
	n, a, b := connected(t, path{delay: 5 * ms})
	for _, added := range []time.Duration{150 * ms, time.Minute, 0} {
		b.AddDistance(added)
		for i := range 50 {
			a.send(numbered(i, 4, world.Reliable, 0))
			n.run(20 * ms)
		}
		if (a.Distance()-10*ms-min(added, mostAdded)).Abs() > 2*ms || a.RoundTrip() != 10*ms {
			t.Errorf("with %v added, the distance is %v and the round trip %v", added, a.Distance(), a.RoundTrip())
		}
	}
}
