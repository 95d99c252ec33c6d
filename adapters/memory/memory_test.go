package memory_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/world"
)

var (
	far    = memory.Link{Delay: 50 * time.Millisecond}
	broken = memory.Link{Loss: 1}
	home   = memory.Link{Delay: 40 * time.Millisecond, Loss: 0.02, Rate: 256_000, Queue: 100 * time.Millisecond}
)

// pair sends from the listener to the dialer.
type pair struct {
	testing.TB
	*memory.Listener
	from, to adapters.Conn
}

func connect(t testing.TB, options memory.Options) pair {
	l := memory.Listen(options)
	to, err := l.Dial(t.Context(), adapters.Hello{Channels: 2})
	if err != nil {
		t.Fatal(err)
	}
	from, err := l.Accept(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		from.Close(t.Context(), 0)
		to.Close(t.Context(), 0)
	})
	return pair{t, l, from, to}
}

func bubble(t *testing.T, options memory.Options, test func(p pair)) {
	synctest.Test(t, func(t *testing.T) { test(connect(t, options)) })
}

func (p pair) flush(messages ...world.Message) {
	for _, m := range messages {
		if err := p.from.Send(m); err != nil {
			p.Fatal(err)
		}
	}
	p.from.Flush()
}

func (p pair) expectAfter(wait time.Duration, want ...string) {
	p.Helper()
	time.Sleep(wait)
	messages, err := p.to.Receive(nil)
	var got []string
	for _, m := range messages {
		got = append(got, string(m.Data))
	}
	if err != nil || !slices.Equal(got, want) {
		p.Fatalf("received %.20q, %v; want %.20q", got, err, want)
	}
}

func sized(size int, mode world.Delivery) world.Message {
	return world.Message{Data: make([]byte, size), Delivery: mode}
}

func text(data string, channel uint8, mode world.Delivery) world.Message {
	return world.Message{Data: []byte(data), Channel: channel, Delivery: mode}
}

func TestWireSizes(t *testing.T) {
	for name, c := range map[string]struct {
		batch      []world.Message
		wire, acks uint64
	}{
		"unreliable":       {[]world.Message{sized(100, world.Sequenced)}, 30 + 108, 0},
		"reliable":         {[]world.Message{sized(100, world.Reliable)}, 32 + 106, 30 + 8},
		"batched":          {[]world.Message{sized(100, world.Reliable), sized(100, world.Unsequenced)}, 32 + 106 + 108, 30 + 8},
		"past the MTU":     {slices.Repeat([]world.Message{sized(700, world.Sequenced)}, 2), 2 * (30 + 708), 0},
		"past 32 commands": {slices.Repeat([]world.Message{sized(0, world.Sequenced)}, 33), 2*30 + 33*8, 0},
		"largest whole":    {[]world.Message{sized(1372, world.Sequenced)}, 30 + 8 + 1372, 0},
		"made reliable":    {[]world.Message{sized(1373, world.Sequenced)}, 2*(32+24) + 1373, 30 + 2*8},
		"kept unreliable":  {[]world.Message{{Data: make([]byte, 1373), Delivery: world.Sequenced, StaysUnreliable: true}}, 2*(30+24) + 1373, 0},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, memory.Options{}, func(p pair) {
				p.flush(c.batch...)
				if acks, wire := p.Offered(); wire != c.wire || acks != c.acks {
					p.Errorf("offered %d bytes and %d in answer, want %d and %d", wire, acks, c.wire, c.acks)
				}
				if from, to := p.from.Stats().Upkeep, p.to.Stats().Upkeep; from != 0 || to != c.acks {
					p.Errorf("Upkeep is %d at the sender and %d at the receiver, want 0 and %d", from, to, c.acks)
				}
			})
		})
	}
}

func TestLostReliableHoldsBackOnlyItsChannelsSequenced(t *testing.T) {
	bubble(t, memory.Options{ToListener: far, ToDialer: far}, func(p pair) {
		p.SetLinks(far, broken)
		p.flush(text("spawn", 0, world.Reliable))
		p.SetLinks(far, far)
		p.flush(text("stale", 0, world.Sequenced), text("event", 0, world.Reliable), text("fresh", 0, world.Sequenced),
			text("free", 0, world.Unsequenced), text("elsewhere", 1, world.Reliable))
		p.expectAfter(far.Delay - 1)
		p.expectAfter(1, "free", "elsewhere")
		p.expectAfter(200 * time.Millisecond)
		if delivered := p.from.Stats().Delivered; delivered != 0 {
			p.Errorf("Delivered is %d while the first message is missing", delivered)
		}
		p.expectAfter(200*time.Millisecond, "spawn", "event", "fresh")
		if stats := p.from.Stats(); stats.Delivered != 3 || stats.Upkeep != 32+6+5 {
			p.Errorf("after one resend, Stats is %+v", stats)
		}
	})
}

func TestWindowBlocksReliableButNotUnreliable(t *testing.T) {
	bubble(t, memory.Options{ToListener: far, ToDialer: far, SendBuffer: 100_000}, func(p pair) {
		large := sized(90_000, world.Reliable)
		p.flush(large, text("state", 1, world.Sequenced))
		if backlog, want := p.from.Stats().Backlog, 90_000-65536/1372*1372; backlog != want {
			p.Errorf("Backlog is %d, want %d", backlog, want)
		}
		began := time.Now()
		if err := p.from.Send(large); !errors.Is(err, adapters.ErrFull) {
			p.Fatalf("Send past the buffer: %v", err)
		}
		if <-p.from.Ready(); time.Since(began) != 2*far.Delay {
			p.Errorf("Ready came after %v, want one round trip", time.Since(began))
		}
		p.expectAfter(0, "state")
		p.expectAfter(far.Delay, string(large.Data))
	})
}

// The window is larger than the home link holds, so resends compete with new
// data for the queue. ENet's timeout rule ends the odd transfer.
func TestBulkTransferUsuallySurvivesAFullQueue(t *testing.T) {
	if testing.Short() {
		t.Skip("it moves 40 MiB")
	}
	const runs = 20
	arrived := 0
	for seed := range uint64(runs) {
		bubble(t, memory.Options{ToListener: home, ToDialer: home, Seed: seed}, func(p pair) {
			p.flush(sized(2<<20, world.Reliable))
			time.Sleep(15 * time.Second)
			messages, _ := p.to.Receive(nil)
			arrived += len(messages)
		})
	}
	if arrived < runs*3/4 {
		t.Errorf("%d of %d transfers arrived within 15 s", arrived, runs)
	}
}

func TestPingsTrackTheRoundTrip(t *testing.T) {
	bubble(t, memory.Options{}, func(p pair) {
		p.SetLinks(far, far)
		time.Sleep(time.Minute)
		stats := p.from.Stats()
		if _, wire := p.Offered(); stats.Upkeep != wire || stats.RoundTrip < 90*time.Millisecond || stats.RoundTrip > 2*far.Delay {
			p.Errorf("after %d idle bytes, Stats is %+v", wire, stats)
		}
	})
}

func TestSilenceEndsBothSides(t *testing.T) {
	bubble(t, memory.Options{}, func(p pair) {
		p.SetLinks(broken, broken)
		p.expectAfter(5 * time.Second)
		time.Sleep(25 * time.Second)
		for _, conn := range []adapters.Conn{p.from, p.to} {
			var ended *adapters.Ended
			if _, err := conn.Receive(nil); !errors.As(err, &ended) || ended.Cause == nil {
				p.Errorf("Receive: %v, want a lost connection", err)
			}
		}
	})
}

func TestCloseWaitsNoLongerThanItsContext(t *testing.T) {
	bubble(t, memory.Options{ToDialer: broken}, func(p pair) {
		p.flush(text("last", 0, world.Reliable))
		ctx, cancel := context.WithTimeout(p.Context(), time.Second)
		defer cancel()
		began := time.Now()
		if p.from.Close(ctx, 1); time.Since(began) != time.Second {
			p.Errorf("Close took %v", time.Since(began))
		}
	})
}

func TestSeedDecidesTheOutcome(t *testing.T) {
	run := func(seed uint64) (history []string) {
		bubble(t, memory.Options{ToListener: home, ToDialer: home, Seed: seed}, func(p pair) {
			for range 500 {
				p.flush(sized(2000, world.Reliable), sized(500, world.Sequenced))
				time.Sleep(10 * time.Millisecond)
				messages, err := p.to.Receive(nil)
				history = append(history, fmt.Sprint(len(messages), err, p.from.Stats()))
			}
		})
		return history
	}
	if !slices.Equal(run(1), run(1)) {
		t.Error("one seed gave two outcomes")
	}
	if slices.Equal(run(1), run(2)) {
		t.Error("two seeds gave one outcome")
	}
}

func TestDialRefusals(t *testing.T) {
	l := memory.Listen(memory.Options{})
	for _, channels := range []int{0, 256} {
		if _, err := l.Dial(t.Context(), adapters.Hello{Channels: channels}); err == nil {
			t.Errorf("dialed with %d channels", channels)
		}
	}
	_ = l.Close()
	if _, err := l.Dial(t.Context(), adapters.Hello{Channels: 1}); err == nil {
		t.Error("dialed a closed listener")
	}
}

func BenchmarkDatagram(b *testing.B) {
	for name, mode := range map[string]world.Delivery{"reliable": world.Reliable, "sequenced": world.Sequenced} {
		b.Run(name, func(b *testing.B) {
			p, m := connect(b, memory.Options{}), sized(1100, mode)
			var received []world.Message
			for b.Loop() {
				p.flush(m)
				received, _ = p.to.Receive(received[:0])
			}
		})
	}
}
