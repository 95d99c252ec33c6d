package godot

import (
	"net/netip"
	"os"
	"testing"
	"time"

	"snaprelay/integration/internal/program"
)

// patience is how long a test waits for something that must happen.
const patience = 60 * time.Second

func TestMain(m *testing.M) { program.Main(m, 3) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// relay runs the built binary.
func relay(t testing.TB, args ...string) *program.Process {
	t.Helper()
	return program.Start(t, program.Go(t, "cmd/relay"), args...)
}

// connectTo runs relay connect, and returns the address for the game's client.
func connectTo(t testing.TB, remote netip.AddrPort) netip.AddrPort {
	return relay(t, "connect", "--relay", "enet://"+remote.String(), "--listen", anyPort).Address()
}

// stop ends a relay, which must have understood all that its host sent.
func stop(t testing.TB, p *program.Process) {
	t.Helper()
	if p.Stop(os.Interrupt); len(p.Lines("cannot be decoded")) > 0 {
		t.Error("the relay could not decode a message")
	}
}
