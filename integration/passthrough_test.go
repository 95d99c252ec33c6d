package integration

import (
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

// unthrottled is a pass-through relay that loses nothing. An unshaped link keeps ENet's
// throttle, which a busy machine's jitter can trip, so the client holds it open.
var unthrottled = setup{client: enet.Options{HoldThrottle: true}}

func TestConnectDataAndChannelCountReachTheHost(t *testing.T) {
	t.Parallel()
	r := start(t, setup{})
	for _, hello := range []adapters.Hello{{Data: 0, Channels: 1}, {Data: 7, Channels: 3}, {Data: 0x7FFFFFFF, Channels: 255}} {
		p := r.joinWith(clean, hello)
		if p.host.hello != hello {
			t.Errorf("the host saw %+v, want %+v", p.host.hello, hello)
		}
		onLastChannel := world.Message{Data: []byte("hello"), Channel: uint8(hello.Channels - 1)}
		p.client.send(onLastChannel)
		p.host.expect(onLastChannel)
		p.host.send(onLastChannel)
		p.client.expect(onLastChannel)
	}
}

func TestWhatIsNotUnderstoodKeepsItsBytesChannelAndFlags(t *testing.T) {
	t.Parallel()
	onEveryRoute(t, func(t *testing.T, via route) {
		messages := []world.Message{
			{Data: numbered(1, 50), Channel: 0, Delivery: world.Reliable},
			{Data: numbered(2, 50), Channel: 1, Delivery: world.Sequenced},
			{Data: numbered(3, 50), Channel: 2, Delivery: world.Unsequenced},
			{Data: numbered(4, 70_000), Channel: 3, Delivery: world.Reliable},
			{Data: numbered(5, 5000), Channel: 0, Delivery: world.Sequenced, StaysUnreliable: true},
			{Data: []byte{200, 1, 2, 3}, Channel: 1, Delivery: world.Reliable},
			{Data: nil, Channel: 2, Delivery: world.Reliable},
		}
		for name, s := range map[string]setup{
			"no game":         unthrottled,
			"no game, shaped": {config: "shaping: {rate: 500kB/s}"},
			"tessera":         {game: "tessera"},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				s.route = via
				p := start(t, s).joinWith(clean, adapters.Hello{Channels: 4})
				for i, m := range messages {
					p.host.send(m)
					p.client.send(m)
					p.client.expect(messages[:i+1]...)
					p.host.expect(messages[:i+1]...)
				}
			})
		}
	})
}

func TestWithoutAGameSnapshotsAreNotTouched(t *testing.T) {
	t.Parallel()
	p := start(t, unthrottled).join(clean)
	greeting, state := reliable(welcome.Append(nil)), unreliable(snapshot(headerAt(3), resting(1, 1)))
	p.host.send(greeting)
	p.client.expect(greeting)
	p.host.send(state)
	p.client.expect(greeting, state)
}

func TestDisconnectDataFollowsTheLastMessagesBothWays(t *testing.T) {
	t.Parallel()
	onEveryRoute(t, func(t *testing.T, via route) {
		r := start(t, setup{route: via})
		kicked, quitting := r.join(clean), r.join(clean)
		last := series(20, 3000)
		for _, c := range []struct {
			from, to *peer
			data     uint32
		}{{kicked.host, kicked.client, 42}, {quitting.client, quitting.host, 0xFFFFFFFF}} {
			c.from.send(last...)
			c.from.leave(patience, c.data)
			c.to.expectGoodbye(c.data)
			c.to.expect(last...)
		}
		r.awaitPlayers(0)
	})
}

func TestWhatAPlayerSendsBeforeTheHostAnswersIsKept(t *testing.T) {
	t.Parallel()
	r := start(t, setup{hostLink: &netem.Link{Delay: 150 * time.Millisecond}})
	conn, _ := r.connect(clean, twoChannels)
	early := series(30, 200)
	newPeer(t, conn).send(early...)
	newPeer(t, accept(t, r.host)).expect(early...)
}

func TestForwardedMessagesAreChargedToTheRate(t *testing.T) {
	t.Parallel()
	const rate = 50_000
	p := start(t, setup{config: "shaping: {rate: 50kB/s}"}).join(clean)
	meter, messages := p.link.meter(), series(150, 20, 900)
	p.host.send(messages...)
	p.client.expect(messages...)
	meter.expectWithin(t, rate)
}

func TestUnreliableMessagesThatFindNoTokensAreCounted(t *testing.T) {
	t.Parallel()
	const sent = 100
	r := start(t, setup{config: "shaping: {rate: 10kB/s}"})
	p := r.join(clean)
	for n := range sent {
		p.host.send(unreliable(numbered(n, 500)))
	}
	await(t, "every message has arrived or been counted", func() bool {
		return len(p.client.received())+r.count(world.Expired)+int(p.host.stats().Discarded) == sent
	})
	if len(p.client.received()) == 0 || r.count(world.Expired) == 0 {
		t.Errorf("%d arrived and %d expired, want some of each", len(p.client.received()), r.count(world.Expired))
	}
}

// meter measures the traffic toward a client from the moment it is made.
type meter struct {
	link  *link
	since time.Time
	bytes int
}

func (l *link) meter() meter { return meter{l, time.Now(), l.downBytes()} }

func (m meter) read() int { return m.link.downBytes() - m.bytes }

// expectWithin allows 3% over the rate, and the few datagrams by which a bucket may run ahead.
func (m meter) expectWithin(t *testing.T, rate float64) {
	t.Helper()
	const burst = 3000
	bytes, elapsed := m.read(), time.Since(m.since)
	if allowed := int(1.03*rate*elapsed.Seconds()) + burst; bytes > allowed {
		t.Errorf("%d bytes left in %v, want at most %d", bytes, elapsed, allowed)
	}
}
