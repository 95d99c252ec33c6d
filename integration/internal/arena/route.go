package arena

import (
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"snaprelay/conf"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/bench"
	"snaprelay/internal/lab/netem"
)

const anyPort = "127.0.0.1:0"

// Direct is the route without a relay. The others are named after their outputs.
const Direct = "direct"

// Routes are the ways from a client to its server.
var Routes = []string{Direct, conf.Native, conf.Frames}

// Relay runs the built binary.
func Relay(t testing.TB, args ...string) *program.Process {
	t.Helper()
	return program.Start(t, program.Go(t, "cmd/relay"), args...)
}

// Stop ends a relay, which must have understood all that its host sent.
func Stop(t testing.TB, relay *program.Process) {
	t.Helper()
	if relay.Stop(os.Interrupt); len(relay.Lines("cannot be decoded")) > 0 {
		t.Error("the relay could not decode a message")
	}
}

// Connect runs relay connect, and returns the address for the game's client.
func Connect(t testing.TB, remote netip.AddrPort) netip.AddrPort {
	t.Helper()
	return Relay(t, "connect", "--relay", "enet://"+remote.String(), "--listen", anyPort).Address()
}

// Link puts an emulated link in front of an address.
func Link(t testing.TB, to netip.AddrPort, up, down netem.Link, seed uint64) *netem.Proxy {
	t.Helper()
	proxy, err := netem.NewProxy(to, up, down, seed)
	must(t, err)
	t.Cleanup(proxy.Close)
	return proxy
}

// OnLoopback returns a copy of a config file whose listeners take any free port, with pairs of old and new text replaced.
func OnLoopback(t testing.TB, config string, replacements ...string) string {
	t.Helper()
	text := regexp.MustCompile(`(0\.0\.0\.0|127\.0\.0\.1):\d+`).ReplaceAllString(read(t, config), anyPort)
	file := filepath.Join(t.TempDir(), "relay.yaml")
	must(t, os.WriteFile(file, []byte(strings.NewReplacer(replacements...).Replace(text)), 0o600))
	return file
}

// Door lays a route over a link, and returns the address for the client. Direct needs no relay, and the others no host.
func Door(t testing.TB, route string, host netip.AddrPort, relay *program.Process, l bench.Link, seed uint64) (netip.AddrPort, *netem.Proxy) {
	t.Helper()
	listener := struct{ Address netip.AddrPort }{host}
	if route != Direct {
		relay.Read(`"output":"`+route, &listener)
	}
	proxy := Link(t, listener.Address, l.Up, l.Down, seed)
	if route == conf.Frames {
		return Connect(t, proxy.Addr()), proxy
	}
	return proxy.Addr(), proxy
}
