// Package arena is the rig for tests that have a real game engine at both ends:
// the engine's processes, and the ways from its client to its server.
package arena

import (
	"net"
	"net/netip"
	"os"
	"testing"

	"snaprelay/integration/internal/program"
)

// Missing ends a test whose engine is not installed. It fails in CI, and skips elsewhere.
func Missing(t testing.TB, advice string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(advice)
	}
	t.Skip(advice)
}

// ExpectNoErrors looks at what Godot has logged so far.
func ExpectNoErrors(t testing.TB, who string, p *program.Process) {
	t.Helper()
	if lines := p.Lines("ERROR"); len(lines) > 0 {
		t.Errorf("%s logged %d errors, from %q", who, len(lines), lines[0])
	}
}

// FreePort returns an address for a program that cannot choose its own and say which.
func FreePort(t testing.TB) netip.AddrPort {
	t.Helper()
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	must(t, socket.Close())
	return socket.LocalAddr().(*net.UDPAddr).AddrPort()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
