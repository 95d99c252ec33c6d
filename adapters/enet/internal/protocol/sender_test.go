package protocol

import (
	"errors"
	"slices"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/world"
)

func TestTenMinutesAtThirtyPercentLoss(t *testing.T) {
	for name, interval := range map[string]time.Duration{"busy": 50 * ms, "nearly idle": 20 * time.Second} {
		for seed := range uint64(3) {
			a, b := listener(t).call(0), listener(t)
			n := join(t, seed, a, b, path{delay: 60 * ms, jitter: 30 * ms, loss: 0.3})
			n.connect()
			var up, down ledger
			for n.now < 10*time.Minute {
				up.send(a, 20, world.Reliable, 0)
				down.send(b, 4+n.random.IntN(2000), world.Reliable, 0)
				down.send(b, 200, world.Sequenced, 1)
				n.run(interval)
			}
			if n.run(8 * time.Second); !a.open() || !b.open() {
				t.Fatalf("%s, seed %d: %v and %v", name, seed, a.failure, b.failure)
			}
			up.check(t, b.messages)
			down.check(t, a.messages)
		}
	}
}

func dropFirst(n int) func([]byte) bool { return func([]byte) bool { n--; return n >= 0 } }

func TestLaterAcknowledgementResendsBeforeTheTimeout(t *testing.T) {
	n, a, b := connected(t, path{delay: 100 * ms})
	timeout := a.flow.Timeout()
	n.paths[0].drop = dropFirst(1)
	for i := range 2 {
		a.send(numbered(i, 1000, world.Reliable, 0))
	}
	if took := n.until("both have come", time.Second, func() bool { return len(b.messages) == 2 }); took-100*ms > timeout*2/3 {
		t.Errorf("it took %v, with a timeout of %v", took, timeout)
	}
}

func TestBackOffIsBounded(t *testing.T) {
	n, a, b := connected(t, path{delay: 20 * ms})
	n.paths[0].loss, n.paths[0].sent = 1, nil
	n.paths[0].drop = func(d []byte) bool {
		if p := &n.paths[0]; len(d) < 1000 {
			p.sent = p.sent[:len(p.sent)-1] // only the message counts
		}
		return false
	}
	a.send(numbered(0, 1000, world.Reliable, 0))
	n.run(20 * time.Second)
	sent := n.paths[0].sent
	for i := 1; i < len(sent); i++ {
		if gap := sent[i] - sent[i-1]; gap > time.Second {
			t.Errorf("resend %d waited %v", i, gap)
		}
	}
	if len(sent) < 20 || len(sent) > 30 {
		t.Errorf("%d sendings in 20 s", len(sent))
	}
	n.paths[0].loss = 0
	n.until("it has come", 1100*ms, func() bool { return len(b.messages) == 1 })
}

func TestPiecesArePaced(t *testing.T) {
	n, a, _ := connected(t, path{delay: 100 * ms})
	n.paths[0].sent = nil
	a.send(numbered(0, 60_000, world.Reliable, 0))
	if n.run(0); len(n.paths[0].sent) > 17 {
		t.Errorf("%d datagrams left at once", len(n.paths[0].sent))
	}
	if n.run(50 * ms); a.Backlog() != 0 {
		t.Errorf("%d bytes are left after a quarter of a round trip", a.Backlog())
	}
}

func TestBulkTransferFillsANarrowLink(t *testing.T) {
	const size = 2 << 20
	for _, p := range []path{
		{delay: 20 * ms, rate: 250_000, queue: 50 * ms},
		{delay: 20 * ms, rate: 250_000, queue: 15 * ms},
		{delay: 75 * ms, rate: 60_000, queue: 100 * ms},
		{delay: 5 * ms, rate: 1_000_000, queue: 10 * ms},
		{delay: 40 * ms, rate: 250_000, queue: 60 * ms, loss: 0.03},
	} {
		n, a, b := connected(t, p)
		var l ledger
		l.send(a, size, world.Reliable, 0)
		took := n.until("it has come", 5*time.Minute, func() bool { return len(b.messages) == 1 })
		l.check(t, b.messages)
		ideal, sent := size*time.Second/time.Duration(p.rate), float64(n.paths[0].bytes)/size
		t.Logf("%d bytes a second, a queue of %v: %v against %v, sending %.2f times the message", p.rate, p.queue, took, ideal, sent)
		if took > ideal*5/4 || sent > 1.5 {
			t.Error("that is too slow or too wasteful")
		}
	}
}

func TestEachMessagesDeliveryIsReported(t *testing.T) {
	n, a, _ := connected(t, path{delay: 50 * ms})
	n.paths[0].drop = dropFirst(1)
	for i := range 3 {
		a.send(numbered(i, 1000, world.Reliable, uint8(i)))
	}
	n.run(101 * ms)
	if delivered, _ := a.Delivered(); delivered != 0 || !slices.Equal(a.Overtakers(nil), []uint64{2, 3}) || len(a.Overtakers(nil)) != 0 {
		t.Errorf("%d are delivered, or the second and third are not reported once", delivered)
	}
	n.run(time.Second)
	if delivered, overtakers := a.Delivered(); delivered != 3 || overtakers != 0 || !a.Drained() {
		t.Errorf("%d are delivered, with %d overtakers", delivered, overtakers)
	}
}

func TestBegunMessageLeavesAsItIsReleased(t *testing.T) {
	n, a, b := connected(t, path{delay: 10 * ms})
	l := ledger{sent: []world.Message{numbered(0, 50_000, world.Reliable, 0)}}
	if err := a.Begin(l.sent[0]); err != nil {
		t.Fatal(err)
	}
	l.send(a, 10, world.Reliable, 0)
	l.send(a, 10, world.Reliable, 1)
	for released := 0; released < 50_000; released += 10_000 {
		n.run(200 * ms)
		if left := int(a.Traffic().Carried); left < released-a.Payload() || left > released*102/100+100 || len(b.messages) != 1 {
			t.Fatalf("with %d bytes released, %d have left and %d messages have come", released, left, len(b.messages))
		}
		a.Release(10_000)
	}
	n.run(200 * ms)
	l.check(t, b.messages)
}

func TestLargestMessageNeedsNoRoomyWindow(t *testing.T) {
	if testing.Short() {
		t.Skip("sends 32 MiB")
	}
	a, b := listener(t), listener(t)
	a.terms, b.terms.Bandwidth.Incoming = Terms{Channels: 1, MTU: 1392}, 1
	n := join(t, 1, a.call(0), b, path{delay: ms})
	n.connect()
	var l ledger
	l.send(a, wire.MaxMessage, world.Reliable, 0)
	n.until("it is acknowledged", time.Minute, a.Drained)
	l.check(t, b.messages)
}

func TestSenderRefusesOnceItHoldsItsLimit(t *testing.T) {
	_, a, _ := connected(t, path{})
	accepted := 0
	for ; a.Send(world.Message{}) == nil; accepted++ {
	}
	if err := a.Send(world.Message{}); !errors.Is(err, adapters.ErrFull) || accepted != sendLimit/Bookkeeping {
		t.Errorf("after %d empty messages: %v", accepted, err)
	}
}

func TestLossWithoutAQueueDoesNotCloseTheWindow(t *testing.T) {
	const size, window = 1 << 20, 1 << 16
	n, a, b := connected(t, path{delay: 40 * ms, jitter: 5 * ms, loss: 0.15})
	a.send(numbered(0, size, world.Reliable, 0))
	took := n.until("it has come", time.Minute, func() bool { return len(b.messages) == 1 })
	if lossless := size / window * 85 * ms; took > 3*lossless {
		t.Errorf("it took %v, against %v without loss", took, lossless)
	}
}
