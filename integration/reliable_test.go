package integration

import (
	"testing"
	"time"

	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

func TestARefusedSendDoesNotBreakTheReliableStream(t *testing.T) {
	skipIfShort(t, "it moves 12 MB")
	t.Parallel()
	r := start(t, setup{})
	// ENet's window holds this link to a trickle, while the host sends more than the transport's 8 MiB buffer.
	p := r.join(netem.Link{Delay: 200 * time.Millisecond})
	messages := series(240, 100_000, 50)
	p.host.send(messages...)
	await(t, "the relay has every message", func() bool { return p.host.stats().Delivered == uint64(len(messages)) })
	arrived := 0
	for _, m := range p.client.received() {
		arrived += len(m.Data)
	}
	if inTransport := r.downstream().Backlog; arrived+inTransport > 11_000_000 {
		t.Fatalf("%d bytes have arrived and %d are in the transport, so it has refused nothing", arrived, inTransport)
	}
	p.link.become(clean)
	p.client.expect(messages...)
}

func TestReliableMessagesCrossALossyLinkOnceAndInOrder(t *testing.T) {
	t.Parallel()
	onEveryRoute(t, func(t *testing.T, via route) {
		lossy := netem.Link{Delay: 5 * time.Millisecond, Loss: 0.05}
		r := start(t, setup{route: via, game: "tessera", hostLink: &clean})
		p := r.join(lossy)
		r.hostProxy.become(lossy)
		messages := series(200, 10, 3000, 300)
		p.host.send(messages...)
		p.client.send(messages...)
		p.client.expect(messages...)
		p.host.expect(messages...)
	})
}

func TestAnOverflowingQueueDisconnectsWithAReasonAndSkipsNothing(t *testing.T) {
	t.Parallel()
	r := start(t, setup{config: "shaping: {rate: 100kB/s}\nlimits: {queue_bytes: 300kB}"})
	p := r.join(clean)
	messages := series(40, 100_000, 50)
	p.host.send(messages[:2]...)
	p.client.expect(messages[:2]...)
	p.host.send(messages[2:]...)

	p.client.awaitEnd()
	p.host.awaitEnd()
	r.log.Await("disconnecting player", "toward the player", "overflow")
	got := p.client.received()
	expectSame(t, got, messages[:len(got)])
}

func TestAKickArrivesBehindABacklogOnALossyLink(t *testing.T) {
	t.Parallel()
	onEveryRoute(t, func(t *testing.T, via route) {
		for _, game := range []string{"none", "tessera"} {
			t.Run(game, func(t *testing.T) {
				t.Parallel()
				r := start(t, setup{route: via, game: game, config: "shaping: {rate: 50kB/s}\nlimits: {close_timeout: 30s}"})
				p := r.join(netem.Link{Delay: 20 * time.Millisecond, Loss: 0.05})
				messages := append(series(50, 1000), reliable([]byte("you were idle for too long")))
				// A goodbye is repeated for a bounded time, so chance must not decide whether it arrives.
				p.client.observe(func(m world.Message) {
					if same(m, messages[len(messages)-1]) {
						p.link.become(clean)
					}
				})
				p.host.send(messages...)
				p.host.leave(patience, 42)
				p.client.expectGoodbye(42)
				p.client.expect(messages...)
			})
		}
	})
}

func TestAKickedClientThatIsDeadIsFreedByTheDeadline(t *testing.T) {
	t.Parallel()
	onEveryRoute(t, func(t *testing.T, via route) {
		const enetTimeout = 5 * time.Second // the soonest that ENet gives up by itself
		r := start(t, setup{route: via, config: "limits: {close_timeout: 100ms}"})
		p := r.join(clean)
		p.link.become(blackout)
		died := time.Now()
		p.host.send(reliable([]byte("goodbye")))
		p.host.leave(patience, 42)
		r.awaitPlayers(0)
		if waited := time.Since(died); waited >= enetTimeout {
			t.Errorf("the player was held for %v", waited)
		}
	})
}
