package bundle

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

func seeds(quick, all uint64) uint64 {
	if testing.Short() {
		return quick
	}
	return all
}

func TestEveryModeKeepsItsPromise(t *testing.T) {
	for name, l := range map[string]link{
		"clean":      {delay: 20 * ms},
		"lossy":      {delay: 40 * ms, loss: 0.1},
		"very lossy": {delay: 100 * ms, loss: 0.4},
		"copying":    {delay: 20 * ms, copies: 0.3},
		"reordering": {delay: 10 * ms, jitter: 60 * ms},
		"narrow":     {delay: 30 * ms, rate: 8000},
		"everything": {delay: 5 * ms, jitter: 400 * ms, loss: 0.15, copies: 0.2, rate: 30_000},
	} {
		for seed := range seeds(3, 24) {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				p := newPath(t, seed, l, seed%3 != 2)
				for _, e := range p.ends() {
					c := e.config
					if c.Probe = seed%2 == 0; seed%4 == 1 {
						c.Carrier.Payload, c.Sample = 548, snapshot(0, 300)
					}
					e.Session = NewSession(0, c)
				}
				p.chatter(2*time.Second, 10*ms)
				p.finish(time.Minute)
				for _, e := range p.ends() {
					if name == "clean" && len(e.peer.got) != len(e.sent) {
						t.Errorf("%d of %d messages arrived", len(e.peer.got), len(e.sent))
					}
				}
			})
		}
	}
}

func TestOutagesEndWithNothingReliableLost(t *testing.T) {
	for _, outage := range []time.Duration{time.Second, 30 * time.Second} {
		for seed := range seeds(3, 12) {
			t.Run(fmt.Sprint(outage, "/", seed), func(t *testing.T) {
				p := newPath(t, seed, link{delay: 30 * ms, jitter: time.Duration(seed/3) * 10 * ms, loss: 0.05}, true)
				p.chatter(time.Second, 20*ms)
				p.relay.down, p.player.down = seed%3 != 0, seed%3 != 1
				p.chatter(outage, 50*ms)
				p.relay.down, p.player.down = false, false
				p.chatter(time.Second, 20*ms)
				p.finish(5 * time.Second)
			})
		}
	}
}

// So many bundles go unanswered that numbers, lags and acknowledgements outgrow their short forms, and gaps their list.
func TestABusyEndRecoversFromHearingNothing(t *testing.T) {
	for _, deaf := range []bool{true, false} {
		p := newPath(t, 1, link{delay: 20 * ms, loss: 0.2}, true)
		stream := func(ticks int) {
			for range ticks {
				p.flush(p.relay, unsequenced(snapshot(len(p.relay.sent), 8)))
				p.run(3 * ms)
			}
		}
		stream(300)
		p.player.down, p.relay.down = deaf, !deaf
		stream(10_000)
		p.player.down, p.relay.down, p.player.loss, p.relay.loss = false, false, 0, 0
		stream(1000)
		had := len(p.player.got)
		p.flush(p.relay, world.Message{Data: []byte("still there")})
		if stream(100); len(p.player.got)-had != 101 {
			t.Errorf("3 s after the outage, %d of 101 messages arrive", len(p.player.got)-had)
		}
		p.finish(3 * time.Second)
	}
}

func TestLossDoesNotSpread(t *testing.T) {
	for name, c := range map[string]struct {
		link
		spare int // the first bundle that is overtaken may be unreadable, and so may one that a late one overtakes
	}{
		"lossy":      {link{delay: 40 * ms, loss: 0.05}, 0},
		"very lossy": {link{delay: 40 * ms, loss: 0.4, copies: 0.1}, 0},
		"jittery":    {link{delay: 40 * ms, loss: 0.05, jitter: 25 * ms}, 1},
		"reordering": {link{delay: 20 * ms, loss: 0.05, jitter: 80 * ms}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPath(t, 1, c.link, true)
			for tick := range 1000 {
				for _, e := range p.ends() {
					p.flush(e, unsequenced(snapshot(tick, 100)))
				}
				p.run(16 * ms)
			}
			p.finish(3 * time.Second)
			for _, e := range p.ends() {
				if missing := len(e.sent) - len(e.peer.got); missing > e.lost+c.spare {
					t.Errorf("%d messages are missing, and %d datagrams were lost", missing, e.lost)
				}
			}
		})
	}
}

func numbered(from, count int, mode world.Delivery) (messages []world.Message) {
	for i := range count {
		messages = append(messages, world.Message{Data: binary.AppendUvarint(nil, uint64(from+i)), Delivery: mode})
	}
	return messages
}

func TestAChannelsNumbersComeRound(t *testing.T) {
	p := newPath(t, 1, link{delay: 10 * ms, jitter: 10 * ms, loss: 0.1}, false)
	for round := range 4 {
		p.flush(p.relay, numbered(round*20_000, 20_000, world.Reliable)...)
		p.flush(p.relay, numbered(round*10, 10, world.Sequenced)...)
		p.run(3 * time.Second)
	}
	p.finish(3 * time.Second)
}

// withhold takes the only datagram under way off the path.
func (p *path) withhold() []byte {
	datagram := p.flights[0].datagram
	p.flights = nil
	return datagram
}

func TestAVeryLateBundleIsNotTakenForANewOne(t *testing.T) {
	t.Run("by its number", func(t *testing.T) {
		p := newPath(t, 1, link{delay: ms}, false)
		p.flush(p.relay, unsequenced([]byte("late")))
		late := p.withhold()
		for _, m := range numbered(0, 3500, world.Unsequenced) {
			p.flush(p.relay, m, world.Message{})
			p.run(ms)
		}
		p.deliver(p.player, late)
		p.finish(3 * time.Second)
	})
	t.Run("by its entries", func(t *testing.T) {
		p := newPath(t, 1, link{delay: ms}, false)
		p.flush(p.relay, world.Message{Data: []byte("late")})
		late := p.withhold()
		p.flush(p.relay, numbered(0, 40_000, world.Reliable)...)
		p.run(time.Second)
		p.deliver(p.player, late)
		p.flush(p.relay, numbered(0, 30_000, world.Reliable)...)
		p.finish(3 * time.Second)
	})
}

func TestAStreamLeavesAsItIsReleased(t *testing.T) {
	p := newPath(t, 1, link{delay: 10 * ms}, true)
	large := world.Message{Data: p.noise(20_000), Channel: 1}
	if err := p.relay.Begin(large); err != nil {
		t.Fatal(err)
	}
	p.relay.sent = append(p.relay.sent, large)
	p.relay.Release(10_000)
	p.flush(p.relay, world.Message{Data: []byte("beside it")})
	if p.run(time.Second); len(p.player.got) != 1 || p.relay.wire < 9000 || p.relay.wire > 11_000 {
		t.Fatalf("%d messages have arrived in %d bytes", len(p.player.got), p.relay.wire)
	}
	if overtakers := p.relay.Overtakers(nil); len(overtakers) != 1 || overtakers[0] != 2 {
		t.Errorf("the overtakers are %v", overtakers)
	}
	p.flush(p.relay, world.Message{Data: []byte("behind it"), Channel: 1})
	p.finish(time.Second)
}

func TestTheLedgerForgetsUnasked(t *testing.T) {
	p := newPath(t, 1, link{delay: ms}, false)
	p.flush(p.relay, numbered(0, 100, world.Reliable)...)
	if p.run(time.Second); len(p.relay.Overtakers(nil)) != 0 {
		t.Error("messages that were delivered in order are remembered")
	}
}

func TestSendRefusesWhatItCannotHold(t *testing.T) {
	p := newPath(t, 1, link{delay: ms}, false)
	if err := p.relay.Send(unsequenced(make([]byte, p.relay.Overhead().Payload+1))); !errors.Is(err, adapters.ErrUnsendable) {
		t.Errorf("an unreliable message past the payload gives %v", err)
	}
	for i := 0; !p.relay.Full(); i++ {
		p.flush(p.relay, world.Message{Data: bytes.Repeat([]byte{byte(i)}, 1<<20)})
	}
	if err := p.relay.Send(world.Message{}); !errors.Is(err, adapters.ErrFull) {
		t.Errorf("a full session gives %v", err)
	}
	p.finish(10 * time.Second)
}

func TestNoProbeIsAnsweredSoonerThanTheRoundTrip(t *testing.T) {
	for seed := range uint64(4) {
		p := newPath(t, seed, link{delay: 40 * ms}, true)
		for _, e := range p.ends() {
			c := e.config
			c.Probe = true
			e.Session = NewSession(0, c)
		}
		for range 100 {
			p.chatter(5*ms, 5*ms)
			if probes := p.relay.Stats().Probes; probes.Answered > 0 && probes.Latest < 75*ms {
				t.Fatalf("%+v", probes)
			}
		}
		if p.relay.Stats().Probes.Answered == 0 {
			t.Error("no probe was answered")
		}
	}
}

func TestAStalledCarrierIsNotFilledWithResends(t *testing.T) {
	p := newPath(t, 1, link{delay: 20 * ms}, false)
	queued := 0
	p.player.config.Queued = func() int { return queued }
	p.player.down, p.player.watch = true, func(datagram []byte) { queued += len(datagram) }
	p.flush(p.player, world.Message{Data: make([]byte, 500_000), Delivery: world.Reliable})
	p.run(5 * time.Second)
	if queued < mostQueued || queued > mostQueued+onENet.Payload {
		t.Errorf("the carrier holds %d bytes, want about %d", queued, mostQueued)
	}
	before := queued
	if p.flush(p.player, world.Message{Data: make([]byte, 20), Channel: 1, Delivery: world.Sequenced}); queued == before {
		t.Error("input waits for the upload")
	}
	queued, p.player.down, p.player.watch = 0, false, nil
	if p.run(5 * time.Second); len(p.relay.got) != 1 || len(p.relay.got[0].Data) != 500_000 {
		t.Errorf("once the carrier has drained, %d messages arrive", len(p.relay.got))
	}
}
