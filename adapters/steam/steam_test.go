package steam_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/adapters/steam"
	"snaprelay/world"
)

const ms = time.Millisecond

// pair sends through the model to a plain client, over a perfect link.
type pair struct {
	*testing.T
	from, to adapters.Conn
}

func bubble(t *testing.T, o steam.Options, test func(p pair)) {
	synctest.Test(t, func(t *testing.T) {
		inner := memory.Listen(memory.Options{})
		to, dialErr := inner.Dial(t.Context(), adapters.Hello{Channels: 2})
		from, err := steam.Listen(inner, o).Accept(t.Context())
		if err := errors.Join(dialErr, err); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			from.Close(t.Context(), 0)
			to.Close(t.Context(), 0)
		})
		test(pair{t, from, to})
	})
}

func (p pair) send(count, size int, delivery world.Delivery) {
	p.Helper()
	for range count {
		if err := p.from.Send(world.Message{Data: make([]byte, size), Delivery: delivery}); err != nil {
			p.Fatal(err)
		}
	}
}

// receive waits for exactly count messages, and returns how long that took.
func (p pair) receive(count int) (got []world.Message, took time.Duration) {
	p.Helper()
	start := time.Now()
	for timeout := time.After(time.Hour); len(got) < count; got, _ = p.to.Receive(got) {
		select {
		case <-p.to.Ready():
		case <-timeout:
			p.Fatalf("received %d messages, want %d", len(got), count)
		}
	}
	if len(got) > count {
		p.Fatalf("received %d messages at once, want %d", len(got), count)
	}
	return got, time.Since(start)
}

func (p pair) expect(count int, least, most time.Duration) []world.Message {
	p.Helper()
	got, took := p.receive(count)
	p.within("the wait", took, least, most)
	return got
}

func (p pair) within(what string, got, least, most time.Duration) {
	p.Helper()
	if got < least || got > most {
		p.Errorf("%s is %v, want %v to %v", what, got, least, most)
	}
}

func TestIdleTimeBuysAboutTwoPackets(t *testing.T) {
	bubble(t, steam.Options{}, func(p pair) {
		time.Sleep(time.Minute + 250*ms)
		p.send(10, 1229, world.Sequenced) // a full packet each
		p.expect(2, 0, ms/10)
		for range 8 {
			p.expect(1, 47*ms/10, 49*ms/10)
		}
	})
}

func TestMessageLeavesAtTheRate(t *testing.T) {
	for name, c := range map[string]struct {
		rate, size  int
		least, most time.Duration
	}{
		"snapshot":       {0, 11_000, 33 * ms, 42 * ms},
		"largest":        {0, 512 << 10, 2000 * ms, 2050 * ms},
		"slow":           {32 << 10, 64 << 10, 1950 * ms, 2050 * ms},
		"held to 1KiB/s": {1, 11_000, 8 * time.Second, 11 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, steam.Options{SendRate: c.rate}, func(p pair) {
				p.send(1, c.size, world.Reliable)
				p.from.Flush()
				p.expect(1, c.least, c.most)
			})
		})
	}
}

func TestFullBufferRefusesAndIsTwoSecondsLong(t *testing.T) {
	bubble(t, steam.Options{}, func(p pair) {
		accepted, reliable := 0, world.Message{Data: make([]byte, 1200)}
		for p.from.Send(world.Message{Data: reliable.Data, Delivery: world.Sequenced}) == nil {
			accepted++
		}
		if err := p.from.Send(reliable); !errors.Is(err, adapters.ErrFull) {
			t.Fatalf("a reliable message met a full buffer: %v", err)
		}
		full, start := p.from.Stats(), time.Now()
		if full.Backlog > 512<<10 || full.Backlog <= 512<<10-1200 {
			t.Errorf("Backlog is %d", full.Backlog)
		}
		p.within("QueueTime", full.QueueTime, 1990*ms, 2010*ms)

		<-p.from.Ready()
		p.within("the wait for Ready", time.Since(start), 1, 5*ms)
		p.send(1, 1200, world.Reliable)
		p.from.Flush()
		got, _ := p.receive(accepted + 1) // none expired
		// As in the library, QueueTime leaves out the headers.
		p.within("the wait behind a full buffer", time.Since(start), full.QueueTime*102/100, full.QueueTime*103/100)
		if got[accepted].Delivery != world.Reliable {
			t.Error("the reliable message overtook")
		}
		time.Sleep(5 * ms)
		if stats := p.from.Stats(); stats.Backlog != 0 || stats.QueueTime != 0 || stats.Discarded != 0 {
			t.Errorf("after draining: %+v", stats)
		}
	})
}

func TestLoneMessageCosts25BytesMore(t *testing.T) {
	bubble(t, steam.Options{SendRate: 10_000}, func(p pair) {
		for _, size := range []int{1000, 296} {
			p.send(1, size, world.Sequenced)
			p.from.Flush()
		}
		const debt = 1000 + 296 + 2*25 - 1248
		p.within("QueueTime", p.from.Stats().QueueTime, debt*ms/10, debt*ms/10+1)
	})
}

func TestNagleHoldsOnlyAPartPacket(t *testing.T) {
	for nagle, wait := range map[time.Duration]time.Duration{0: 5 * ms, -1: 0, 8 * ms: 8 * ms, time.Hour: 20 * ms} {
		bubble(t, steam.Options{Nagle: nagle}, func(p pair) {
			p.send(1, 100, world.Sequenced)
			p.expect(1, wait, wait)
		})
	}
	bubble(t, steam.Options{}, func(p pair) {
		p.send(3, 500, world.Sequenced)
		p.expect(2, 0, 0)
		time.Sleep(ms)
		p.send(1, 10, world.Sequenced)
		if backlog := p.from.Stats().Backlog; backlog != 510 {
			t.Errorf("Backlog is %d during the wait", backlog)
		}
		p.expect(2, 4*ms, 4*ms)
		p.send(2, 100, world.Sequenced)
		p.from.Flush()
		p.expect(2, 0, 0)
	})
}

func TestOnlyTheLargestUnreliablesTurnReliable(t *testing.T) {
	bubble(t, steam.Options{}, func(p pair) {
		for _, size := range []int{1132, 3000, 16_500, 16_501} {
			p.send(1, size, world.Sequenced)
			if got, _ := p.receive(1); (got[0].Delivery == world.Reliable) != (size > 16_500) {
				t.Errorf("%d bytes arrived in mode %d", size, got[0].Delivery)
			}
		}
		for want := range uint64(3) {
			if delivered := p.from.Stats().Delivered; delivered != want {
				t.Errorf("Delivered is %d, want %d", delivered, want)
			}
			p.send(1, 10, world.Reliable)
			p.send(1, 20_000, world.Unsequenced)
			p.receive(2)
		}
	})
}

func TestWhatCanNeverFitIsUnsendable(t *testing.T) {
	bubble(t, steam.Options{SendBuffer: 8192}, func(p pair) {
		for size, words := range map[int]string{2 << 20: "Steam's limit is 524288", 8193: "send buffer is 8192"} {
			err := p.from.Send(world.Message{Data: make([]byte, size)})
			if !errors.Is(err, adapters.ErrUnsendable) || !strings.Contains(err.Error(), words) {
				t.Errorf("%d bytes: %v", size, err)
			}
		}
	})
}

func TestEmptyMessagesAreBounded(t *testing.T) {
	bubble(t, steam.Options{}, func(p pair) {
		for range 100_000 {
			if errors.Is(p.from.Send(world.Message{}), adapters.ErrFull) {
				return
			}
		}
		t.Error("nothing was refused")
	})
}

func TestAcknowledgementsAreChargedButCannotStarve(t *testing.T) {
	bubble(t, steam.Options{SendRate: 10_000}, func(p pair) {
		p.send(1, 10_000, world.Sequenced) // 0.88 s on its own
		p.from.Flush()
		start := time.Now()
		for p.from.Stats().Backlog > 0 && time.Since(start) < time.Minute {
			if err := p.to.Send(world.Message{}); err != nil {
				t.Fatal(err)
			}
			p.to.Flush()
			time.Sleep(ms) // the acknowledgements alone exceed the rate
		}
		p.within("the time to drain", time.Since(start), 1200*ms, 2*time.Second)
	})
}

func TestCloseLingers(t *testing.T) {
	bubble(t, steam.Options{}, func(p pair) {
		p.send(4, 64<<10, world.Reliable)
		start := time.Now()
		p.from.Close(context.Background(), 9)
		p.within("Close", time.Since(start), 1000*ms, 1030*ms)
		var ended *adapters.Ended
		if got, err := p.to.Receive(nil); len(got) != 4 || !errors.As(err, &ended) || ended.Data != 9 {
			t.Errorf("received %d messages, %v", len(got), err)
		}
	})
}

func TestCloseStopsLingeringWhenThePeerLeaves(t *testing.T) {
	bubble(t, steam.Options{}, func(p pair) {
		p.send(1, 512<<10, world.Reliable)
		time.AfterFunc(100*ms, func() { p.to.Close(context.Background(), 0) })
		start := time.Now()
		p.from.Close(context.Background(), 0)
		p.within("Close", time.Since(start), 100*ms, 100*ms)
	})
}
