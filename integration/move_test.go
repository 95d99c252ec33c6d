package integration

import (
	"net/netip"
	"runtime"
	"testing"
	"time"

	"snaprelay/conf"
	"snaprelay/internal/lab/netem"
)

var firstHome, secondHome = netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("127.0.0.2")

func skipWithoutSecondHome(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("it needs a second loopback address")
	}
}

func TestAWebRTCPlayerOutlivesAChangeOfAddress(t *testing.T) {
	skipIfShort(t, "each change takes up to two seconds")
	skipWithoutSecondHome(t)
	t.Parallel()
	on(t, func(t *testing.T, via route) {
		r := start(t, setup{route: via})
		p := r.join(netem.Link{Delay: 10 * time.Millisecond})
		messages := series(60, 50, 3000)
		for n, m := range messages {
			if n%20 == 10 {
				must(t, p.link.Rebind([]netip.Addr{firstHome, secondHome, firstHome}[n/20]))
			}
			p.host.send(m)
			p.client.send(m)
			if n%20 == 19 {
				p.host.expect(messages[:n+1]...)
				p.client.expect(messages[:n+1]...)
			}
			time.Sleep(5 * time.Millisecond)
		}

		must(t, p.link.Rebind(secondHome)) // with the player silent
		last := reliable([]byte("last"))
		p.host.send(last)
		p.client.expect(append(messages, last)...)
		if joined := r.relay.Stats().Joined; joined != 1 || p.host.end() != nil {
			t.Errorf("%d players have joined, and the host saw the end %v", joined, p.host.end())
		}
	}, route{transport: conf.WebRTC}, route{transport: conf.WebRTC, connect: true}, route{transport: conf.WebRTC, connect: true, frames: true})
}

func TestTheLimitOnAnAddressFollowsAPlayerWhoMoves(t *testing.T) {
	skipIfShort(t, "each change takes up to two seconds")
	skipWithoutSecondHome(t)
	t.Parallel()
	r := start(t, setup{route: route{transport: conf.WebRTC, connect: true}, config: "limits: {players_per_address: 1, connection_rate: 100}"})
	first := r.join(clean)
	expectServed(first)
	must(t, first.link.Rebind(secondHome))
	expectServed(first)
	await(t, "the player is listed at its new address", func() bool { return r.relay.Players()[0].Remote.Addr() == secondHome })

	second := r.join(clean)
	expectServed(second)
	must(t, second.link.Rebind(secondHome))
	second.host.awaitEnd()
	r.log.Await("moved", "limits.players_per_address")
	expectServed(first)
}
