// Package arena is the rig for tests that have a real game engine at both ends:
// the engine's processes, and the ways from its client to its server.
package arena

import (
	"errors"
	"math/rand/v2"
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

// FreePort returns an address for a program that cannot choose its own and say which. It is free for UDP and TCP,
// since WebRTC needs both, and lies below the ports that the system may hand to another test meanwhile.
func FreePort(t testing.TB) netip.AddrPort {
	t.Helper()
	const lowest, firstEphemeral = 10_000, 32_768
	var err error
	for range 100 {
		address := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(lowest+rand.IntN(firstEphemeral-lowest)))
		if err = tryBinding(address); err == nil {
			return address
		}
	}
	t.Fatalf("no port is free: %v", err)
	return netip.AddrPort{}
}

func tryBinding(address netip.AddrPort) error {
	socket, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(address))
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(address))
	if err == nil {
		err = listener.Close()
	}
	return errors.Join(err, socket.Close())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
