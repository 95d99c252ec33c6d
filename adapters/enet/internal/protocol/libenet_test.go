package protocol

import (
	"fmt"
	"testing"
	"time"

	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/internal/lab/libenet"
	"snaprelay/world"
)

// stock is the real libenet, in a game that services it once a frame.
type stock struct {
	*libenet.Host
	nextFrame time.Duration
}

const frame = 20 * ms

func (s *stock) deliver(_ time.Duration, datagram []byte) { s.Deliver(datagram) }
func (s *stock) due() time.Duration                       { return s.nextFrame }
func (s *stock) open() bool                               { return s.Connected }
func (s *stock) send(m world.Message)                     { s.Send(m) }
func (s *stock) inbox() []world.Message                   { return s.Messages }

func (s *stock) emit(now time.Duration) [][]byte {
	if now < s.nextFrame {
		return nil
	}
	s.nextFrame = now + frame
	return s.Service(now)
}

// meeting is our end, which is the network's first, and libenet.
type meeting struct {
	*network
	ours   *ours
	theirs *stock
	weCall bool
}

var rough = path{delay: 15 * ms, jitter: 30 * ms, loss: 0.05, copies: 0.05}

// inBothRoles gives a test a way to connect to each version of libenet, as the caller and as the listener.
func inBothRoles(t *testing.T, test func(t *testing.T, meet func(uint64, wire.Format, path) *meeting)) {
	t.Helper()
	t.Parallel()
	libenet.Each(t, func(t *testing.T, library libenet.Library) {
		for _, weCall := range []bool{true, false} {
			t.Run(fmt.Sprint("we call: ", weCall), func(t *testing.T) {
				test(t, func(seed uint64, format wire.Format, p path) *meeting {
					// Both 16-bit clocks wrap within the first seconds.
					m := &meeting{ours: listener(t), theirs: &stock{Host: library.Start(t, 1<<20-2000)}, weCall: weCall}
					m.network, m.ours.format = join(t, seed, m.ours, m.theirs, p), format
					m.theirs.SetFormat(format.Checksum, format.Codec == wire.Range)
					m.shakeHands()
					return m
				})
			})
		}
	})
}

func (m *meeting) shakeHands() {
	if m.ours.Peer = nil; m.weCall {
		m.ours.call(m.now)
	} else {
		m.theirs.Service(m.now)
		m.theirs.Connect(4, 42)
	}
	m.connect()
	if data, channels := m.ours.Hello(); data != 42 || channels != 4 || m.theirs.Channels != 4 || m.weCall && m.theirs.Data != 42 {
		m.t.Fatalf("we have data %d and %d channels, and libenet has %d and %d", data, channels, m.theirs.Data, m.theirs.Channels)
	}
}

// exchange sends both ways for some frames, and returns the share of each kind that came through in the worse direction.
func (m *meeting) exchange(frames int, send func(*ledger, end)) (share [3]float64) {
	m.t.Helper()
	var ledgers [2]ledger
	m.ours.messages, m.theirs.Messages = nil, nil
	for range frames {
		send(&ledgers[0], m.ours)
		send(&ledgers[1], m.theirs)
		m.run(frame)
	}
	m.until("ours is drained", time.Minute, m.ours.Drained)
	for arrived := -1; arrived != len(m.ours.messages); m.run(4 * time.Second) {
		arrived = len(m.ours.messages)
	}
	if !m.ours.open() || !m.theirs.open() {
		m.t.Fatalf("the connection has ended: %v", m.ours.failure)
	}
	out, in := ledgers[0].check(m.t, m.theirs.Messages), ledgers[1].check(m.t, m.ours.messages)
	return [3]float64{min(out[0], in[0]), min(out[1], in[1]), min(out[2], in[2])}
}

func TestLibenetOnARoughLinkInEveryFormat(t *testing.T) {
	inBothRoles(t, func(t *testing.T, meet func(uint64, wire.Format, path) *meeting) {
		for seed, format := range []wire.Format{{}, {Checksum: true}, {Codec: wire.Range}, {Codec: wire.Range, Checksum: true}} {
			m := meet(uint64(seed), format, rough)
			share := m.exchange(200, func(l *ledger, from end) {
				for range 3 {
					delivery, size := world.Delivery(m.random.IntN(3)), 4+m.random.IntN(1<<m.random.IntN(14))
					if delivery == world.Unsequenced {
						size = min(size, 1000)
					}
					l.send(from, size, delivery, uint8(m.random.IntN(4)))
				}
			})
			if share[world.Sequenced] < 0.3 || share[world.Unsequenced] < 0.8 {
				t.Errorf("%+v: only %.2f came through", format, share)
			}
		}
	})
}

func TestLibenetTakesEverySizeAroundTheMTU(t *testing.T) {
	inBothRoles(t, func(t *testing.T, meet func(uint64, wire.Format, path) *meeting) {
		size := 2 * 1340
		share := meet(1, wire.Format{Checksum: true}, path{delay: 5 * ms}).exchange(70, func(l *ledger, from end) {
			l.send(from, size/2, world.Reliable, 0)
			l.send(from, size/2, world.Sequenced, 1)
			l.send(from, size, world.Reliable, 2)
			size++
		})
		if share[world.Sequenced] != 1 {
			t.Errorf("only %.2f came through", share)
		}
	})
}

func TestLibenetThroughTheWrapOfMessageNumbers(t *testing.T) {
	inBothRoles(t, func(t *testing.T, meet func(uint64, wire.Format, path) *meeting) {
		// A wrap that stopped a kind would cost it half of its messages.
		const frames, each = 1306, 100
		link := rough
		link.loss, link.jitter = 0.02, 0
		m := meet(1, wire.Format{}, link)
		share := m.exchange(frames, func(l *ledger, from end) {
			for i := range 3 * each {
				l.send(from, 4, world.Delivery(i%3), uint8(i%3))
			}
		})
		if share[world.Sequenced] < 0.9 || share[world.Unsequenced] < 0.9 {
			t.Errorf("only %.2f came through", share)
		}
		// These wrap with reordering, in the middle of a message, and with sequenced ones in between.
		m.paths[0].jitter, m.paths[1].jitter = rough.jitter, rough.jitter
		m.exchange(30, func(l *ledger, from end) {
			for range 29 {
				l.send(from, 4, world.Reliable, 0)
				l.send(from, 4, world.Sequenced, 0)
			}
			l.send(from, 15000, world.Reliable, 0)
		})
	})
}

func TestLibenetThroughTheWrapOfControlNumbers(t *testing.T) {
	inBothRoles(t, func(t *testing.T, meet func(uint64, wire.Format, path) *meeting) {
		m := meet(1, wire.Format{}, path{delay: 5 * ms, jitter: 5 * ms, loss: 0.01, copies: 0.01})
		m.ours.config.Probe, m.ours.control.number = true, 65400
		m.ours.Peer.config = m.ours.config
		m.exchange(700, func(l *ledger, from end) {
			m.theirs.Ping(50)
			l.send(from, 4, world.Reliable, 0)
		})
		if probes := m.ours.Probes(); m.ours.control.number > 60000 || probes.Answered < probes.Sent*9/10 {
			t.Errorf("at number %d: %+v", m.ours.control.number, probes)
		}
	})
}

func TestLibenetReusesItsSlotThroughEverySession(t *testing.T) {
	inBothRoles(t, func(t *testing.T, meet func(uint64, wire.Format, path) *meeting) {
		m, sessions := meet(1, wire.Format{Checksum: true}, path{delay: 10 * ms, copies: 0.2}), map[uint8]bool{}
		for round := range uint32(8) {
			sessions[m.ours.inSession] = true
			m.exchange(2, func(l *ledger, from end) { l.send(from, 3000, world.Reliable, 1) })
			if round%2 == 0 {
				m.ours.Disconnect(m.now, 100+round)
			} else {
				m.theirs.Disconnect(100 + round)
			}
			m.until("both ends are closed", time.Second, func() bool { return m.ours.State() == Closed && !m.theirs.Connected })
			if data, err := m.ours.Ending(); err != nil || max(data, m.theirs.Data) != 100+round {
				t.Fatalf("round %d ends with %d and %d, %v", round, data, m.theirs.Data, err)
			}
			m.run(time.Second)
			m.shakeHands()
		}
		if len(sessions) != 4 {
			t.Errorf("only sessions %v were used", sessions)
		}
	})
}

func TestLibenetAndTheLargestMessage(t *testing.T) {
	inBothRoles(t, func(_ *testing.T, meet func(uint64, wire.Format, path) *meeting) {
		m := meet(1, wire.Format{Checksum: true}, path{delay: ms, jitter: ms, loss: 0.002, copies: 0.002})
		for i, from := range m.ends {
			// The message starts at the end of a window of numbers, which puts the most pieces out of the receiver's reach.
			var l ledger
			for range numberWindow - 1 {
				l.send(from, 4, world.Reliable, 0)
			}
			l.send(from, wire.MaxMessage, world.Reliable, 0)
			m.until(fmt.Sprint("it has arrived from end ", i), 2*time.Minute, func() bool { return len(m.ends[1-i].inbox()) == len(l.sent) && m.ours.Drained() })
			l.send(from, 4, world.Reliable, 0)
			m.until("the next one has", 5*time.Second, func() bool { return len(m.ends[1-i].inbox()) == len(l.sent) })
			l.check(m.t, m.ends[1-i].inbox())
		}
	})
}

func TestLibenetReadsTheAddedDistanceAndKeepsItsThrottleOpen(t *testing.T) {
	inBothRoles(t, func(t *testing.T, meet func(uint64, wire.Format, path) *meeting) {
		m := meet(1, wire.Format{}, path{delay: ms})
		m.ours.AddDistance(150 * ms)
		share := m.exchange(400, func(l *ledger, from end) {
			l.send(from, 20, world.Reliable, 0)
			l.send(from, 20, world.Sequenced, 1)
		})
		if got := m.theirs.RoundTrip; got < 150*ms || got > 155*ms+frame || m.theirs.Throttle != 32 || share[world.Sequenced] != 1 {
			t.Errorf("libenet reads %v, with its throttle at %d, and %.2f came through", got, m.theirs.Throttle, share)
		}
	})
}

// A game's frame delays its answers, which must not pass for a queue.
func TestLibenetGetsABulkTransferThroughLossFasterThanItSendsOne(t *testing.T) {
	inBothRoles(t, func(t *testing.T, meet func(uint64, wire.Format, path) *meeting) {
		m := meet(1, wire.Format{}, path{delay: 33 * ms, jitter: 5 * ms, loss: 0.12})
		var took [2]time.Duration
		for i, from := range m.ends {
			m.run(3 * time.Second)
			from.send(numbered(0, 1<<20, world.Reliable, 0))
			took[i] = m.until("it has arrived", 2*time.Minute, func() bool { return len(m.ends[1-i].inbox()) == 1 })
		}
		if t.Logf("ours takes %v and libenet's %v", took[0], took[1]); took[0] > took[1] {
			t.Fail()
		}
	})
}
