package integration

import (
	"strings"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/conf"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

func TestPlayersOnEveryTransportShareOneHost(t *testing.T) {
	t.Parallel()
	r := start(t, setup{game: "tessera", beside: []string{conf.WebRTC, conf.Steam}})
	var final []wire.Record
	for id := range uint32(40) {
		final = append(final, resting(id+1, float32(id)))
	}
	var matches []*match
	for i, transport := range everyTransport {
		r.route, r.hello = route{transport: transport}, adapters.Hello{Data: uint32(100 + i), Channels: 2 + i}
		m := r.enter(netem.Link{Delay: 10 * time.Millisecond, Loss: 0.02})
		if m.host.hello != r.hello {
			t.Errorf("the host saw %+v over %s, want %+v", m.host.hello, transport, r.hello)
		}
		m.play(crowd(len(final)))
		matches = append(matches, m)
	}
	for _, m := range matches {
		m.awaitRounds(5)
		m.follow(repeatThenOmit(final))
		m.awaitShown(final...)
	}
}

func TestManyWebRTCClientsShareOneUDPPort(t *testing.T) {
	t.Parallel()
	r := start(t, setup{route: route{transport: conf.WebRTC}})
	clients := 32
	if testing.Short() {
		clients = 4 // each handshake waits for ICE
	}
	var players []player
	for range clients {
		conn := r.dialBy(r.route, noProxy, twoChannels)
		if port := r.relay.Addrs()[0]; conn.Remote() != port {
			t.Errorf("a client was told to send to %v, want %v", conn.Remote(), port)
		}
		players = append(players, player{client: newPeer(t, conn), host: newPeer(t, accept(t, r.host))})
	}
	for i, p := range players {
		m := reliable(numbered(i, 1000))
		p.host.send(m)
		p.client.expect(m)
	}
}

func TestAnyTransportCanBeTheUpstream(t *testing.T) {
	t.Parallel()
	for _, transport := range everyTransport {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			hello := adapters.Hello{Data: 7, Channels: 3}
			m := start(t, setup{game: "tessera", hostTransport: transport, hello: hello}).enter(clean)
			if m.host.hello != hello {
				t.Errorf("the host saw %+v, want %+v", m.host.hello, hello)
			}
			m.play(crowd(50))
			m.awaitRounds(5)
			m.settle()
			m.expectSmallParts()

			last := series(5, 40_000, 50)
			m.client.send(last...)
			m.client.leave(patience, 42)
			m.host.expectGoodbye(42)
			m.host.expect(last...)
		})
	}
}

func TestASteamStyleChannelRunsOverWebRTC(t *testing.T) {
	t.Parallel()
	for _, connect := range []bool{false, true} {
		expectServed(start(t, setup{route: route{transport: conf.Steam, connect: connect}, listener: "carrier: webrtc"}).join(clean))
	}
}

func TestNoUpdateOvertakesALostMessageOnItsChannel(t *testing.T) {
	t.Parallel()
	onEveryRoute(t, func(t *testing.T, via route) {
		p := start(t, setup{route: via, listener: legible}).join(clean)
		expectServed(p)
		release := p.link.withholdLarge(500)
		spawn, update := reliable(numbered(1, 800)), world.Message{Data: numbered(2, 20), Delivery: world.Sequenced}
		p.host.send(spawn)
		for range 5 { // several, since one may share a datagram with the spawn
			time.Sleep(20 * time.Millisecond)
			p.host.send(update)
		}
		await(t, "another channel has moved on", func() bool {
			p.host.send(unreliable(numbered(3, 20)))
			return len(p.client.receivedOn(1)) > 0
		})
		if got := p.client.receivedOn(0); len(got) != 1 {
			t.Fatalf("%s arrived while the spawn was lost", describe(got[1]))
		}
		release()
		p.client.expectAmong(spawn)
		p.host.send(update)
		p.client.expectAmong(update)
		expectSame(t, p.client.receivedOn(0)[1:3], []world.Message{spawn, update})
	})
}

func TestAnObjectIsUpdatedOnlyWhileItLivesOnEveryRoute(t *testing.T) {
	t.Parallel()
	const large = 250 // a datagram with a spawn is larger, and one with a single record is not
	onEveryRoute(t, func(t *testing.T, via route) {
		m := start(t, setup{game: "tessera", route: via, listener: legible, config: "policy: {rules: [{match: {prefab: 'Crate*'}, interval: 3600}]}"}).enter(clean)
		for life, prefab := range []string{"Crate", "Barrel"} {
			x := float32(100 * life)
			release := m.link.withholdLarge(large)
			m.announce(wire.Spawn{ID: spawned, Prefab: prefab + strings.Repeat(".", large-len(prefab)), Pose: poseAt(x)})
			m.mention(resting(spawned, x+1))
			if m.view.Has(spawned) && life == 0 {
				t.Fatal("the spawn was not lost")
			}
			release()
			m.awaitShown(resting(spawned, x+1))
			m.mention(resting(spawned, x+2)) // the rule holds the crate's back
			m.announce(wire.Despawn{ID: spawned})
		}
		m.awaitRounds(2)
		m.expectOnlyWhileAlive(spawned)
	})
}

// The host's 400 kB/s meet a send rate that fills the buffer within a few seconds, and not within a minute.
func TestShapingKeepsASteamStyleBufferFromFilling(t *testing.T) {
	t.Parallel()
	const objects, channel = 230, "send_rate: 64KiB/s\n    send_buffer: 128KiB"
	steam := route{transport: conf.Steam}
	t.Run("forwarded", func(t *testing.T) {
		t.Parallel()
		r := start(t, setup{route: steam, listener: channel, config: "limits: {close_timeout: 100ms}"})
		r.enter(clean).play(crowd(objects))
		await(t, "the queue is 1.5 s long", func() bool { return r.downstream().QueueTime > 1500*time.Millisecond })
	})
	t.Run("shaped", func(t *testing.T) {
		t.Parallel()
		virtually(t, steam, func(t *testing.T, via route) {
			r := start(t, setup{game: "tessera", route: via, listener: channel})
			m, events := r.enter(clean), series(40, 50)
			m.play(crowd(objects))
			for _, event := range events {
				m.host.send(event)
				m.awaitRounds(1)
				if wait := r.downstream().QueueTime; wait > 100*time.Millisecond {
					t.Fatalf("the queue is %v long", wait)
				}
			}
			m.expectFresh()
			m.settle()
			expectSame(t, m.events(), events)
			if n := r.count(world.Refused); n > 0 {
				t.Errorf("%d sends were refused", n)
			}
		})
	})
}

func TestASteamStyleRefusalDoesNotBreakTheReliableStream(t *testing.T) {
	t.Parallel()
	// The host sends three times what the buffer holds, at once.
	r := start(t, setup{route: route{transport: conf.Steam}, listener: "send_rate: 1MB/s"})
	p, messages := r.join(clean), series(30, 100_000, 50)
	p.host.send(messages...)
	p.client.expect(messages...)
}
