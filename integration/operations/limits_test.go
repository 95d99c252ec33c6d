package operations

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/lab/sim"
	"snaprelay/internal/serve/server"
	"snaprelay/internal/serve/transports"
	"snaprelay/world"
)

func TestThePlayerLimitCountsEveryListener(t *testing.T) {
	t.Parallel()
	r := start(t, "limits: {players: 2}")
	players := []player{r.join(conf.ENet), r.join(conf.WebRTC)}
	for _, transport := range everyTransport {
		r.expectTurnedAway(transport, transports.Options{})
	}
	r.expectRefused(server.Full, 3)
	for _, p := range players {
		p.expectServed()
	}
}

func TestACrowdedAddressIsRefusedAndOthersAreNot(t *testing.T) {
	t.Parallel()
	r, home := start(t, "limits: {players_per_address: 2}"), from(t, "127.0.0.2")
	staying, leaving := r.joinWith(conf.ENet, home), r.joinWith(conf.Steam, home)
	r.expectTurnedAway(conf.ENet, home)
	r.expectRefused(server.Crowded, 1)

	conn, _, err := tunnel.Dial(patient(t), transports.Dialer(r.endpoint(conf.ENet), home), twoChannels, 1<<20)
	if err == nil { // the reason follows the welcome
		refused := newPeer(t, conn)
		refused.awaitEnd()
		err = refused.ended
	}
	if !strings.Contains(err.Error(), "limits.players_per_address") {
		t.Errorf("relay connect is told %v", err)
	}
	r.awaitLog("127.0.0.2", "limits.players_per_address")
	r.joinWith(conf.ENet, from(t, "127.0.0.3")).expectServed()
	staying.expectServed()

	leaving.client.leave(patience)
	r.awaitPlayers(2)
	r.knockUntilAdmitted(home).expectServed()
}

// knockUntilAdmitted retries as a player would, since a limit frees a place only some time after its cause.
func (r *rig) knockUntilAdmitted(o transports.Options) player {
	r.t.Helper()
	var client *peer
	await(r.t, "the player is admitted", func() bool {
		client = r.knock(conf.ENet, o)
		return client != nil
	})
	return player{client, r.accept()}
}

func TestAnAddressThatConnectsTooOftenWaitsAndOthersDoNot(t *testing.T) {
	t.Parallel()
	const burst, tries = 5, 30
	r, hasty := start(t, "limits: {players_per_address: 5, connection_rate: 1}"), from(t, "127.0.0.2")
	began, admitted := time.Now(), 0
	for range tries {
		if client := r.knock(conf.ENet, hasty); client != nil {
			admitted++
			r.accept()
			client.leave(patience)
		}
	}
	if allowed := burst + int(time.Since(began).Seconds()); admitted < burst || admitted > allowed {
		t.Errorf("%d connections were admitted, want %d to %d", admitted, burst, allowed)
	}
	r.expectRefused(server.TooFast, uint64(tries-admitted))
	if lines := len(r.log.lines("limits.connection_rate")); lines == 0 || lines > 3*(1+int(time.Since(began).Seconds())/10) {
		t.Errorf("%d refusals were logged in %d lines", tries-admitted, lines)
	}
	r.joinWith(conf.ENet, from(t, "127.0.0.3")).expectServed()
	r.knockUntilAdmitted(hasty).expectServed()
}

func TestPastTheUpstreamRateUnreliableMessagesAreDroppedAndReliableOnesDisconnect(t *testing.T) {
	t.Parallel()
	onEveryTransport(t, func(t *testing.T, transport string) {
		const rate, burst, size = 5000, 2 * (5000 + 2000), 1000
		r := start(t, "limits: {upstream_rate: 5kB/s, message_bytes: 2kB}")
		loud, bystander := r.join(transport), r.join(transport)
		loud.expectServed()

		began := time.Now()
		await(t, "messages are dropped", func() bool {
			_ = loud.client.Send(world.Message{Data: make([]byte, size), Channel: 1, Delivery: world.Sequenced}) // refused is as good as lost
			loud.client.Flush()
			return r.Stats().Lifetime.Counters[world.RateLimited] >= 50
		})
		open := loud.host.poll()
		if passed, allowed := size*len(loud.host.inbox), burst+rate*time.Since(began).Seconds(); !open || passed == 0 || float64(passed) > allowed {
			t.Errorf("the host got %d bytes, want at most %.0f, on an open connection (%v)", passed, allowed, loud.host.ended)
		}
		bystander.expectServed()

		loud.client.send(events(200, size)...)
		loud.client.awaitEnd()
		loud.host.awaitEnd()
		r.awaitLog("disconnecting player", "limits.upstream_rate")
		bystander.expectServed()
	})
}

func TestTheMessageLimitHoldsOnEveryTransport(t *testing.T) {
	t.Parallel()
	onEveryTransport(t, func(t *testing.T, transport string) {
		r := start(t, "limits: {message_bytes: 10kB}")
		p, bystander := r.join(transport), r.join(transport)
		p.client.send(events(1, 10_000)...)
		p.host.expect(events(1, 10_000)...)
		p.client.send(events(1, 10_001)...)
		p.host.awaitEnd()
		p.host.expect()
		r.awaitLog(`"player":1`, "limit")
		bystander.expectServed()
	})
}

func TestAQueueThatOverflowsEndsItsPlayerAlone(t *testing.T) {
	t.Parallel()
	onEveryTransport(t, func(t *testing.T, transport string) {
		r := start(t, "limits: {queue_bytes: 50kB}\nshaping: {rate: 10kB/s}")
		p, bystander := r.join(transport), r.join(transport)
		p.host.send(events(400, 1000)...)
		p.client.awaitEnd()
		p.client.expect(events(len(p.client.inbox), 1000)...) // those that came have no gap
		r.awaitLog("disconnecting player", "queue")
		bystander.expectServed()
	})
}

func TestTooManyObjectsEndOnlyThePlayerWhoIsShownThem(t *testing.T) {
	t.Parallel()
	r := start(t, "game: tessera\nlimits: {objects: 50}")
	over, within := r.join(conf.ENet), r.join(conf.ENet)
	for p, objects := range map[player]int{over: 51, within: 50} {
		messages := []world.Message{{Data: tesserawire.Welcome{Client: 1}.Append(nil)}}
		for id := range objects {
			messages = append(messages, world.Message{Data: tesserawire.Spawn{ID: uint32(id + 1)}.Append(nil)})
		}
		p.host.send(messages...)
		if p == within {
			p.client.expect(messages...)
		}
	}
	over.client.awaitEnd()
	r.awaitLog(`"player":1`, "too many objects")
	within.expectServed()
}

func TestAGreetingThatNeverComesIsGivenUpOn(t *testing.T) {
	t.Parallel()
	onEveryTransport(t, func(t *testing.T, transport string) {
		r := start(t, "limits: {connect_timeout: 2s}")
		began := time.Now()
		conn, err := transports.Dialer(r.endpoint(transport), transports.Options{})(patient(t), adapters.Hello{Data: tunnel.Marker, Channels: 2})
		must(t, err)
		mute := newPeer(t, conn)
		r.join(transport).expectServed()
		mute.awaitEnd()
		if waited := time.Since(began); waited < 2*time.Second {
			t.Errorf("the relay gave up after %v", waited)
		}
		r.expectRefused(server.BadHandshake, 1)
		r.awaitLog("no greeting")
	})
}

func TestTheDefaultsAdmitALANPartyAtOnceAndAHeavyUploader(t *testing.T) {
	const party = 100
	r := start(t, "")
	clients := make([]*peer, party)
	var joining sync.WaitGroup
	for i := range clients {
		joining.Go(func() {
			if conn, err := transports.Dialer(r.endpoint(conf.ENet), transports.Options{})(t.Context(), twoChannels); err == nil {
				clients[i] = newPeer(t, conn)
			}
		})
	}
	joining.Wait()
	for range party {
		r.accept()
	}
	r.awaitPlayers(party)

	// A custom map, and then at once what five seconds of input and voice come to at 128 Hz.
	p, upload := r.join(conf.ENet), append(events(1, 2<<20), events(5*128, 500)...)
	p.client.send(upload...)
	p.host.expect(upload...)
	// A busy machine can make the host slow to answer, which is no limit of the relay's.
	if warnings := r.log.lines(`"level":"warn"`); len(warnings) > len(r.log.lines("a player is waiting for the host")) {
		t.Errorf("the relay logged %q", warnings)
	}
}

func TestTheDefaultsHoldALargeWorldAndALevelDownloadOnASlowLink(t *testing.T) {
	r := start(t, "game: tessera")
	slow, err := netem.NewProxy(r.Addrs()[0], netem.Link{}, netem.Link{Rate: 50_000, Queue: time.Second}, 1)
	must(t, err)
	t.Cleanup(slow.Close)
	p, level := r.joinWith(conf.ENet, transports.Options{Via: slow.Addr()}), events(8, 1_000_000)
	p.host.send(level...)
	await(t, "the relay has it all", func() bool { return p.host.Stats().Delivered == uint64(len(level)) })
	slow.Set(netem.Link{}, netem.Link{})
	p.client.expect(level...)

	const props = 10_000
	host := sim.StartHost(r.host, sim.HostOptions{Trace: sim.Scene{Props: props, Players: 1}.Trace(), Endless: true})
	defer host.Close()
	conn, err := transports.Dialer(r.endpoint(conf.ENet), transports.Options{})(patient(t), twoChannels)
	must(t, err)
	playing, leave := context.WithCancel(t.Context())
	var client sync.WaitGroup
	defer client.Wait()
	defer leave()
	client.Go(func() { _ = sim.NewClient().Play(playing, conn) }) // an early end shows below
	await(t, "the relay holds every object", func() bool { return r.Player(2) != nil && r.Player(2).Stats().Objects > props })
}
