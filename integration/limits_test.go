package integration

import (
	"testing"
	"time"

	"snaprelay/conf"
	"snaprelay/internal/lab/netem"
)

func TestAPlayerBeyondTheLimitIsRefusedUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	r := start(t, setup{config: "limits: {players: 2}"})
	staying, leaving := r.join(clean), r.join(clean)
	r.expectTurnedAway(r.route)
	r.log.Await("limits.players")
	expectServed(staying)

	leaving.client.leave(patience, 0)
	r.awaitPlayers(1)
	expectServed(r.join(clean))
}

func TestAMessageBeyondTheLimitDisconnectsOnlyItsSender(t *testing.T) {
	t.Parallel()
	r := start(t, setup{config: "limits: {message_bytes: 10kB}"})
	p, bystander := r.join(clean), r.join(clean)
	atLimit, fromHost := reliable(numbered(1, 10_000)), reliable(numbered(2, 50_000))
	p.client.send(atLimit)
	p.host.expect(atLimit)
	p.host.send(fromHost)
	p.client.expect(fromHost)

	p.client.send(reliable(numbered(3, 10_001)))
	p.client.awaitEnd()
	p.host.awaitEnd()
	p.host.expect(atLimit)
	r.log.Await("10001 bytes", "limit")
	expectServed(bystander)
}

func TestTooMuchBeforeTheHostAnswersDisconnectsThePlayer(t *testing.T) {
	t.Parallel()
	r := start(t, setup{route: route{transport: conf.WebRTC}, hostLink: &blackout, config: "limits: {early_bytes: 10kB, connect_timeout: 1m}"})
	conn, _ := r.connect(clean, twoChannels)
	client := newPeer(t, conn)
	client.send(series(20, 1000)...)
	client.awaitEnd()
	r.log.Await("disconnecting player", "limits.early_bytes")
	r.awaitPlayers(0)
}

func TestTooManyObjectsDisconnectThePlayerWithAReason(t *testing.T) {
	t.Parallel()
	r := start(t, setup{game: "tessera", config: "limits: {objects: 50}"})
	m := r.enter(clean)
	m.play(crowd(60))
	m.client.awaitEnd()
	r.log.Await("disconnecting player", "too many objects")
}

func TestAStalledClientDoesNotAffectTheOthers(t *testing.T) {
	skipIfShort(t, "it moves 24 MB")
	t.Parallel()
	onEachOutput(t, func(t *testing.T, via route) {
		r := start(t, setup{game: "tessera", route: via, config: "limits: {queue_bytes: 1MB, close_timeout: 100ms}"})
		healthy, stalled := r.enter(netem.Link{Delay: 5 * time.Millisecond}), r.enter(clean)
		stalled.link.become(blackout)
		healthy.play(crowd(50))
		stalled.play(crowd(50))

		// The stalled client's transport buffer fills, and then its queue in the relay.
		events := series(24, 50)
		for n, event := range events {
			stalled.host.send(reliable(numbered(n, 500_000)))
			healthy.host.send(event)
			healthy.awaitRounds(1)
		}
		stalled.host.awaitEnd()
		r.awaitPlayers(1)

		healthy.awaitRounds(5)
		healthy.expectFresh()
		healthy.settle()
		expectSame(t, healthy.events(), events)
	})
}
