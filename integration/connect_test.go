package integration

import (
	"fmt"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc"
	"snaprelay/conf"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/world"
)

func TestRelayConnectCarriesAnyConnectDataAndEveryChannel(t *testing.T) {
	t.Parallel()
	onRoutes(t, true, func(t *testing.T, via route) {
		hello := adapters.Hello{Data: tunnel.Marker, Channels: 255}
		p := start(t, setup{route: via}).joinWith(clean, hello)
		if p.host.hello != hello {
			t.Errorf("the host saw %+v, want %+v", p.host.hello, hello)
		}
		var messages []world.Message
		for channel := range uint8(hello.Channels) {
			messages = append(messages, world.Message{Data: numbered(int(channel), 20), Channel: channel})
		}
		p.host.send(messages...)
		p.client.send(messages...)
		for _, m := range messages {
			p.client.expectAmong(m)
			p.host.expectAmong(m)
		}
	})
}

func TestRelayConnectCarriesMessagesOf2MiB(t *testing.T) {
	skipIfShort(t, "it moves 4 MiB on every route")
	t.Parallel()
	onRoutes(t, true, func(t *testing.T, via route) {
		p, messages := start(t, setup{route: via, listener: "send_rate: 10MB/s"}).join(clean), series(3, 50, 2<<20)
		p.host.send(messages...)
		p.client.send(messages...)
		p.client.expect(messages...)
		p.host.expect(messages...)
	})
}

// expectTold checks that a game client behind relay connect is turned away, and that its player reads the reason.
func (r *rig) expectTold(via route, phrases ...string) {
	r.t.Helper()
	// On a busy machine a short timeout can end a handshake before the reason comes, so the player tries again.
	told := func() bool { return len(r.playerLog.Lines(append(phrases, `"level":"warn"`)...)) > 0 }
	await(r.t, fmt.Sprintf("the player reads %q", phrases), func() bool {
		r.expectTurnedAway(via)
		return happens(2*time.Second, told)
	})
}

func TestRelayConnectSaysThatTheRelayIsUnreachable(t *testing.T) {
	t.Parallel()
	onRoutes(t, true, func(t *testing.T, via route) {
		r := start(t, setup{route: via, connectTimeout: time.Second})
		must(t, r.relay.Close())
		r.expectTold(via, "cannot reach the relay", r.relay.Addrs()[0].String())
	})
}

func TestRelayConnectSaysThatTheRelayIsFull(t *testing.T) {
	t.Parallel()
	onRoutes(t, true, func(t *testing.T, via route) {
		r := start(t, setup{route: via, config: "limits: {players: 1}"})
		first := r.join(clean)
		r.expectTold(via, "the relay is full")
		expectServed(first)
	})
}

func TestRelayConnectSaysThatTheHostIsDown(t *testing.T) {
	t.Parallel()
	onRoutes(t, true, func(t *testing.T, via route) {
		r := start(t, setup{route: via, hostLink: &blackout, config: "limits: {connect_timeout: 1s}"})
		r.expectTold(via, "the game host is not answering")
	})
}

func TestRelayConnectSaysWhyATokenWasRefused(t *testing.T) {
	t.Parallel()
	const secret = "the secret of this test's relay"
	mint := func(secret string, lifetime time.Duration) string {
		token, err := webrtc.MintToken([]byte(secret), "ada", time.Now().Add(lifetime))
		must(t, err)
		return token
	}
	for name, c := range map[string]struct{ token, told string }{
		"none":           {"", "needs a join token"},
		"another secret": {mint("the secret of another relay", time.Hour), "is not valid"},
		"expired":        {mint(secret, -time.Hour), "expired"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			valid := route{transport: conf.WebRTC, connect: true, token: mint(secret, time.Hour)}
			r, refused := start(t, setup{route: valid, listener: "token_secret: " + secret}), valid
			refused.token = c.token
			r.expectTold(refused, c.told)
			expectServed(r.join(clean))
		})
	}
}
