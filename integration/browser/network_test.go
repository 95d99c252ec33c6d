package browser

import (
	"fmt"
	"net"
	"net/netip"
	"testing"
	"time"

	"snaprelay/internal/lab/headless"
	"snaprelay/internal/lab/netem"
)

// blockUDP sends a page's UDP for a listener to a socket that never answers.
func blockUDP(t *testing.T, page *headless.Page, relay netip.AddrPort) {
	silent := must(net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	t.Cleanup(func() { silent.Close() })
	port := silent.LocalAddr().(*net.UDPAddr).Port
	succeed(t, page, "detour", relay.Port(), port)
}

func expectTransport(t *testing.T, page *headless.Page, want string) {
	t.Helper()
	if got := headless.Call[string](page, "() => connection.transport"); got != want {
		t.Errorf("the page is on %s, want %s", got, want)
	}
}

func TestBlockedUDPFallsBackToAWebSocket(t *testing.T) { headless.Each(t, blockedUDPFallsBack) }

func blockedUDPFallsBack(t *testing.T, b headless.Browser) {
	listener := listenAsHost(t)
	relay := startRelay(t, listener.Addr(), passThrough)
	page := openPlayer(t, b, relay)
	blockUDP(t, page, relay.Addrs()[0])
	began := time.Now()
	succeed(t, page, "join", urlOf(relay), options{"transport": "auto", "channels": 3})
	t.Logf("joining took %v", time.Since(began))
	expectTransport(t, page, "websocket")
	exchange(t, page, listener.script(t), 20, 0.5)
	if players := relay.Players(); len(players) != 1 || players[0].Transport != "websocket" {
		t.Errorf("the relay has the players %+v", players)
	}
}

func TestIdlePlayerStays(t *testing.T) { headless.Each(t, idlePlayerStays) }

// Firefox leaves 4 to 6 s between its own checks, which is more than the timeout.
func idlePlayerStays(t *testing.T, b headless.Browser) {
	listener := listenAsHost(t)
	relay := startRelay(t, listener.Addr(), "listen: [{transport: webrtc, address: '127.0.0.1:0', origins: '*', timeout: 3500ms}]")
	page := openPlayer(t, b, relay)
	var hosts []scriptedHost
	for _, transport := range []string{"webrtc", "websocket"} {
		succeed(t, page, "join", urlOf(relay), options{"transport": transport})
		succeed(t, page, "() => { (window.kept ??= []).push(connection); return ''; }")
		hosts = append(hosts, listener.script(t))
	}
	time.Sleep(9 * time.Second)
	m := message{noise(10), 0, "reliable"}
	for _, host := range hosts {
		host.send(m)
		expectMessages(t, "the page", pageReceives(page, 1), m)
	}
}

func TestPlayerSurvivesAChangeOfAddress(t *testing.T) {
	headless.Each(t, playerSurvivesAChangeOfAddress)
}

// One connection's path dies, so that only a restart of ICE finds the next. The other's NAT gives it a new port.
func playerSurvivesAChangeOfAddress(t *testing.T, b headless.Browser) {
	needModule(t)
	listener := listenAsHost(t)
	relay := startRelay(t, listener.Addr(), framesAndNative)
	page := openPlayer(t, b, relay)
	var hosts []scriptedHost
	var old []*netem.Proxy
	for _, address := range relay.Addrs() {
		old = append(old, joinOver(t, page, address, options{"channels": 3}))
		succeed(t, page, "() => { (window.kept ??= []).push(connection); return ''; }")
		hosts = append(hosts, listener.script(t))
	}
	next := must(netem.NewProxy(relay.Addrs()[0], distant, distant, 1))
	t.Cleanup(next.Close)
	succeed(t, page, "detour", relay.Addrs()[0].Port(), next.Addr().Port())
	old[0].Set(netem.Link{Loss: 1}, netem.Link{Loss: 1})
	if err := old[1].Rebind(netip.MustParseAddr("127.0.0.1")); err != nil {
		t.Fatal(err)
	}
	began := time.Now()
	var up, down [2][]message
	for i, host := range hosts {
		for n := range 20 {
			up[i] = append(up[i], message{fmt.Appendf(nil, "up %d", n), uint8(i), "reliable"})
			down[i] = append(down[i], message{fmt.Appendf(nil, "down %d", n), uint8(i), "reliable"})
		}
		succeed(t, page, "(i, messages) => { connection = kept[i]; return send(messages); }", i, up[i])
		host.send(down[i]...)
	}
	atPage := pageReceives(page, len(down[0])+len(down[1]))
	for i, host := range hosts {
		expectMessages(t, "the page", onChannel(atPage, uint8(i)), down[i]...)
		got, _ := host.receive(len(up[i]))
		expectMessages(t, "the host", got, up[i]...)
	}
	t.Logf("all had crossed after %v", time.Since(began))
	if joined := relay.Stats().Joined; joined != 2 {
		t.Errorf("%d players joined, want 2", joined)
	}
}
