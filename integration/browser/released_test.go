package browser

import (
	"fmt"
	"net/netip"
	"testing"

	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/headless"
	"snaprelay/internal/lab/sim"
)

// A page takes its JavaScript and its module from one relay, as a bundled client would have them, and joins the other.
func TestTheReleasedClientAndRelayWorkWithThese(t *testing.T) {
	t.Parallel()
	needModule(t)
	binary := program.Released(t)
	released := func(t *testing.T, host netip.AddrPort, config string) netip.AddrPort {
		_, address := program.Relay(t, binary, fmt.Sprintf("upstream: {address: %q}\n%s", host, config))
		return address
	}
	current := func(t *testing.T, host netip.AddrPort, config string) netip.AddrPort {
		return startRelay(t, host, config).Addrs()[0]
	}
	config := func(game, output string) string {
		return fmt.Sprintf("game: %s\nlisten: [{transport: webrtc, address: '127.0.0.1:0', origins: '*', output: %s}]", game, output)
	}
	for name, pair := range map[string]struct {
		client, relay func(*testing.T, netip.AddrPort, string) netip.AddrPort
	}{"released client": {released, current}, "released relay": {current, released}} {
		t.Run(name, func(t *testing.T) {
			page := openSite(t, headless.Chromium, "player.html")
			source := pair.client(t, listenAsHost(t).Addr(), config("none", conf.Frames))
			headless.Call[bool](page, "load", fmt.Sprintf("http://%s/", source))

			for _, output := range []string{conf.Native, conf.Frames} {
				t.Logf("messages of no game cross under loss, with output %s", output)
				listener := listenAsHost(t)
				path := joinOver(t, page, pair.relay(t, listener.Addr(), config("none", output)), options{"channels": 3})
				host := listener.script(t)
				path.Set(lossy, lossy)
				exchange(t, page, host, 80, 0.7)
				path.Set(distant, distant)
				last := message{noise(200_000), 0, "reliable"}
				succeed(t, page, "(messages) => send(messages) || connection.close(7).then(() => '')", []message{last})
				got, ended := host.receive(1 << 10)
				if expectMessages(t, "the host", onChannel(got, 0), last); ended.Data != 7 {
					t.Errorf("the host saw the end as %v", ended)
				}
			}

			t.Log("a game's state arrives in frames under loss")
			m := startHost(t, 2)
			path := joinOver(t, page, pair.relay(t, m.listener.Addr(), config("tessera", conf.Frames)), options{"channels": sim.Channels})
			await(t, "the page to reach the host", m.listener.hellos)
			browser := m.spectate(page)
			m.awaitInput()
			path.Set(lossy, lossy)
			m.play(enet.Dialer(m.listener.Addr().String(), enet.Options{}), 102)
			m.expectSameWorld(browser, nil)
			path.Set(distant, distant)
			succeed(t, page, "() => connection.close().then(() => '')")
		})
	}
}
