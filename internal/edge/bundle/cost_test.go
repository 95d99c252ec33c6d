package bundle

import (
	"fmt"
	"testing"
	"time"

	"snaprelay/internal/edge/lossless"
	"snaprelay/world"
)

func TestAFlushMakesAsFewDatagramsAsFit(t *testing.T) {
	for _, compress := range []bool{false, true} {
		for _, c := range []struct{ messages, size, datagrams int }{{50, 20, 1}, {200, 3, 1}, {300, 20, 5}, {12, 450, 4}, {3, 1374, 3}} {
			p := newPath(t, 1, link{delay: 20 * ms}, compress)
			for range 10 {
				var batch []world.Message
				for i := range c.messages {
					batch = append(batch, world.Message{Data: p.noise(c.size), Channel: uint8(i % 4), Delivery: modes[i%3]})
				}
				p.relay.datagrams = 0
				p.flush(p.relay, batch...)
				p.run(time.Second)
			}
			if p.relay.datagrams > c.datagrams {
				t.Errorf("compress %t: %d messages of %d bytes take %d datagrams, want %d", compress, c.messages, c.size, p.relay.datagrams, c.datagrams)
			}
			p.finish(time.Second)
		}
	}
}

func TestWhatShrinksSharesADatagram(t *testing.T) {
	p := newPath(t, 1, link{delay: 20 * ms}, true)
	for tick := range 40 {
		p.relay.datagrams = 0
		p.flush(p.relay, unsequenced(snapshot(tick, 1000)), world.Message{Data: snapshot(tick, 3000)})
		p.run(100 * ms)
	}
	if p.relay.datagrams != 1 {
		t.Errorf("the last flush took %d datagrams", p.relay.datagrams)
	}
	p.finish(time.Second)
}

func TestABundleAddsNoDelay(t *testing.T) {
	p := newPath(t, 1, link{delay: 20 * ms}, true)
	for range 200 {
		e := p.ends()[p.random.IntN(2)]
		p.flush(e, p.anyMessage(e), p.anyMessage(e))
		if p.run(20 * ms); len(e.peer.got) != len(e.sent) {
			t.Fatalf("at %v, %d messages are late", p.now, len(e.sent)-len(e.peer.got))
		}
	}
}

func TestUnreliableMessagesPassAClosedWindow(t *testing.T) {
	p := newPath(t, 1, link{delay: 20 * ms}, false)
	p.flush(p.relay, world.Message{Data: make([]byte, 4*window)}, unsequenced([]byte("now")))
	if p.run(20 * ms); len(p.player.got) != 1 || string(p.player.got[0].Data) != "now" {
		t.Fatalf("%d messages have arrived", len(p.player.got))
	}
	p.finish(time.Second)
}

func TestAcknowledgementsRideOrAreRare(t *testing.T) {
	for name, c := range map[string]struct {
		mode               world.Delivery
		compress, answered bool
		perSecond          int
	}{
		"reliable, with company":   {world.Reliable, true, true, 0},
		"unreliable, with company": {world.Sequenced, true, true, 0},
		"reliable":                 {world.Reliable, true, false, 25},
		"coded":                    {world.Sequenced, true, false, 5},
		"plain":                    {world.Sequenced, false, false, 1},
	} {
		p := newPath(t, 1, link{delay: 20 * ms}, c.compress)
		const seconds = 5
		for tick := -60; tick < 60*seconds; tick++ {
			if tick == 0 {
				p.player.bare = 0
			}
			if p.flush(p.relay, world.Message{Data: snapshot(tick, 30), Delivery: c.mode}); c.answered {
				p.flush(p.player, unsequenced(snapshot(tick, 8)))
			}
			p.run(time.Second / 60)
		}
		if p.player.bare > c.perSecond*seconds {
			t.Errorf("%s: %d acknowledgements left alone in %d s", name, p.player.bare, seconds)
		}
		if carrying := p.relay.datagrams - p.relay.bare; carrying != len(p.relay.sent) {
			t.Errorf("%s: %d messages took %d datagrams", name, len(p.relay.sent), carrying)
		}
		p.finish(2 * time.Second)
	}
}

func TestNoiseCostsNoMoreThanOnENet(t *testing.T) {
	if testing.Short() {
		t.Skip("it codes megabytes")
	}
	// With UDP and IP: a datagram with one command of either mode, and one with an acknowledgement.
	const enetHeaders, enetAck = 38, 38
	for _, mode := range []world.Delivery{world.Reliable, world.Sequenced} {
		for _, size := range []int{20, 50, 200, 700, 1200, 1372} {
			p := newPath(t, 1, link{delay: 20 * ms}, true)
			const messages = 300
			for range messages {
				p.flush(p.relay, world.Message{Data: append([]byte{0}, p.noise(size)...), Delivery: mode}) // with the envelope's byte
				p.run(time.Second / 30)
			}
			p.finish(2 * time.Second)
			direct, both := messages*(size+enetHeaders), messages*(size+enetHeaders)
			if mode == world.Reliable {
				both += messages * enetAck
			}
			down, total := float64(p.relay.wire)/float64(direct), float64(p.relay.wire+p.player.wire)/float64(both)
			t.Logf("%v, %d bytes: %.3f, and %.3f with acknowledgements", mode, size, down, total)
			// In a small message, coding saves enough on the head to go on.
			if down > 1.03 || total > 1.03 || size >= 700 && p.relay.methods[lossless.Plain] < messages*2/3 {
				t.Errorf("%v, %d bytes: %.3f of ENet, and %.3f with acknowledgements, by methods %v", mode, size, down, total, p.relay.methods)
			}
		}
	}
}

func TestCompressionResumesAfterNoise(t *testing.T) {
	if testing.Short() {
		t.Skip("it codes megabytes")
	}
	for _, size := range []int{20, 100, 1200} {
		p := newPath(t, 1, link{delay: 20 * ms}, true)
		send := func(ticks int, data func(tick int) []byte) (bodies int) {
			before := p.relay.wire
			for range ticks {
				p.flush(p.relay, unsequenced(data(len(p.relay.sent))))
				p.run(time.Second / 30)
			}
			return p.relay.wire - before - ticks*p.relay.Overhead().Datagram
		}
		game := func(tick int) []byte { return snapshot(tick, size) }
		send(300, func(int) []byte { return p.noise(size) })
		send(2*longestPause, game)
		if bodies := send(50, game); bodies > 50*size/2 {
			t.Errorf("50 messages of %d bytes take %d", size, bodies)
		}
		p.finish(2 * time.Second)
	}
}

func TestLightTrafficTowardThePlayerIsMixedThoroughly(t *testing.T) {
	p := newPath(t, 1, link{delay: 10 * ms}, true)
	for tick := range 40 {
		p.flush(p.relay, world.Message{Data: snapshot(tick, 100)})
		p.run(time.Second / 30)
	}
	if methods := p.relay.methods; methods[lossless.Mixed] < 40 {
		t.Errorf("the bundles by method are %v", methods)
	}
	p.finish(2 * time.Second)
}

func TestHeavyTrafficMovesToCheaperMethods(t *testing.T) {
	// Loads go by the allowance, so that they mean the same whatever it is.
	for load, want := range map[float64]lossless.Method{0.001: lossless.Hasty, 0.04: lossless.Hasty, 0.3: lossless.Zstd} {
		t.Run(fmt.Sprint(load), func(t *testing.T) {
			p := newPath(t, 1, link{delay: 10 * ms}, true)
			for tick := range 40 {
				if tick == 20 {
					p.player.methods = [4]int{}
				}
				data := snapshot(tick, int(toHost.allowance.base*load/30))
				for i := 8; i < len(data); i += 12 {
					data[i] = byte(p.random.Uint32())
				}
				p.flush(p.player, world.Message{Data: data})
				p.run(time.Second / 30)
			}
			if methods := p.player.methods; 2*methods[want] <= methods[0]+methods[1]+methods[2]+methods[3] {
				t.Errorf("the bundles by method are %v, want most by %d", methods, want)
			}
			if p.finish(2 * time.Second); p.relay.Stats().Discarded != 0 {
				t.Errorf("the relay refused %d bundles of an honest player", p.relay.Stats().Discarded)
			}
		})
	}
}

// Leaving out entries that take nearly no room does not make a bundle fit, and each attempt costs the whole.
func TestAnOverfullBundleIsCutInFewAttempts(t *testing.T) {
	p := newPath(t, 1, link{}, true)
	s := &p.relay.sender
	s.method, s.chooser.mixed = lossless.Hasty, -1<<30
	for i := range 300 {
		s.picked = append(s.picked, &entry{Entry: lossless.Entry{Data: make([]byte, 90), Delivery: world.Unsequenced}})
		if i < 2 {
			s.picked[i].Data = p.noise(700)
		}
	}
	body, _ := s.model.Encode(nil, lossless.Hasty, []lossless.Entry{s.picked[0].Entry, s.picked[1].Entry})
	p.relay.code(len(body) - 1)
	if coded := int(s.chooser.rate); coded > 8*lossless.MostPlain || len(s.picked) != 1 {
		t.Errorf("%d bytes were coded to send %d entries", coded, len(s.picked))
	}
}

func TestMemoryIsBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("it codes megabytes")
	}
	t.Run("quiet", func(t *testing.T) {
		p := newPath(t, 1, link{delay: 20 * ms}, true)
		if idle := p.relay.Memory(); idle > 1<<10 {
			t.Errorf("a new session holds %d bytes", idle)
		}
		for tick := range 120 {
			p.flush(p.relay, unsequenced(snapshot(tick, 40)))
			p.flush(p.player, unsequenced(snapshot(tick, 8)))
			p.run(500 * ms)
		}
		if t.Log(p.relay.peakMemory); p.relay.peakMemory > mostMemory/4 {
			t.Errorf("a quiet player takes %d bytes", p.relay.peakMemory)
		}
	})
	// Full tables, the largest bundles of the smallest entries, a former model, and all the lessons that may wait.
	t.Run("worst", func(t *testing.T) {
		p := newPath(t, 1, link{delay: 20 * ms, jitter: 30 * ms}, true)
		for tick := range 120 {
			p.relay.down = tick >= 100 && tick%2 == 0
			p.player.down = tick >= 112
			for _, e := range p.ends() {
				p.flush(e, unsequenced(append(p.noise(300), snapshot(tick, 500)...)))
				if p.flush(e, world.Message{Data: make([]byte, tick%2*8000)}); tick%30 == 29 {
					p.flush(e, make([]world.Message, 5000)...)
				}
			}
			p.run(100 * ms)
		}
		p.relay.down, p.player.down = false, false
		p.finish(10 * time.Second)
		if t.Log(p.relay.peakMemory); p.relay.peakMemory < mostMemory*3/4 {
			t.Errorf("the test reaches only %d bytes", p.relay.peakMemory)
		}
	})
}

func TestReorderingIsNotTakenForLoss(t *testing.T) {
	for _, jitter := range []time.Duration{2 * ms, 10 * ms, 30 * ms} {
		p := newPath(t, 1, link{delay: 30 * ms, jitter: jitter}, false)
		const size = 500_000
		p.flush(p.relay, world.Message{Data: make([]byte, size)})
		if p.finish(2 * time.Second); p.relay.wire > size*5/4 {
			t.Errorf("with %v of jitter, %d bytes take %d", jitter, size, p.relay.wire)
		}
	}
}
