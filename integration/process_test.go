package integration

import (
	"fmt"
	"net/netip"
	"os"
	"syscall"
	"testing"

	"snaprelay/adapters/enet"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/sim"
	"snaprelay/shaping"
)

func TestMain(m *testing.M) { program.Main(m, 6) }

func launchRelay(t testing.TB, game string, upstream netip.AddrPort) (*program.Process, netip.AddrPort) {
	t.Helper()
	p := program.Start(t, program.Go(t, "cmd/relay"), "run", "--game", game, "--upstream", upstream.String(), "--listen", anyPort)
	return p, p.Address()
}

func TestASignalClosesEveryPlayerCleanly(t *testing.T) {
	skipIfShort(t, "it builds the relay")
	t.Parallel()
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Interrupt} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			host := listen(t, enet.Options{})
			relay, address := launchRelay(t, "tessera", host.Addr())
			var players []player
			for range 3 {
				p := joinAt(t, address, host)
				expectServed(p)
				players = append(players, p)
			}
			if signal == syscall.SIGTERM { // the first starts the wait for players, and the second ends it
				relay.Signal(signal)
				relay.Await("draining")
			}
			relay.Stop(signal)
			for _, p := range players {
				p.client.expectGoodbye(0)
				p.host.expectGoodbye(0)
			}
			relay.Await("stopped")
		})
	}
}

func TestARecordedGameIsRelayedBetweenProcesses(t *testing.T) {
	skipIfShort(t, "it plays a whole recording in real time")
	t.Parallel()
	const players = 4
	standIn := program.Go(t, "internal/lab/sim/standin")
	host := program.Start(t, standIn, "host", "--listen", anyPort, "--trace", "../testdata/traces/room.phyt.gz", "--clients", fmt.Sprint(players))
	var bound struct{ Listening netip.AddrPort }
	host.Read(`"listening"`, &bound)
	relay, address := launchRelay(t, "tessera", bound.Listening)
	var clients []*program.Process
	for range players {
		clients = append(clients, program.Start(t, standIn, "client", "--connect", address.String()))
	}

	for _, client := range clients {
		client.ExpectSuccess()
		var verdict sim.Verdict
		client.Read(`"events"`, &verdict)
		must(t, verdict.Err())
		if verdict.Events == 0 || verdict.OwnRecords == 0 || verdict.LargestState > shaping.DefaultPacketBytes {
			t.Errorf("verdict %+v, want events, own records and only small parts", verdict)
		}
	}
	host.ExpectSuccess()
	relay.Stop(syscall.SIGTERM)
	for _, level := range []string{"warn", "error"} {
		if lines := relay.Lines(`"level":"`+level, `"player":`); len(lines) > 0 {
			t.Errorf("the relay logged %q", lines)
		}
	}
}
