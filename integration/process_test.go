package integration

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"snaprelay/adapters/enet"
	"snaprelay/internal/sim"
	"snaprelay/shaping"
)

// programs is the folder that the relay and the stand-in game are built into.
var programs string

func TestMain(m *testing.M) {
	// These tests spend their time waiting, so more of them fit than there are cores.
	err := flag.Set("test.parallel", "6")
	if err == nil {
		programs, err = os.MkdirTemp("", "snaprelay-integration")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(programs)
	m.Run()
}

var build = sync.OnceValue(func() error {
	if out, err := exec.Command("go", "build", "-o", programs, "../cmd/relay", "../internal/sim/standin").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
})

// process is one of the programs. It is killed if it outlives its test.
type process struct {
	t      testing.TB
	cmd    *exec.Cmd
	output *logBuffer
	exited chan struct{}
}

func launch(t testing.TB, program string, args ...string) *process {
	t.Helper()
	must(t, build())
	p := &process{t, exec.CommandContext(t.Context(), filepath.Join(programs, program), args...), newLog(t), make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = p.output, p.output
	must(t, p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // the outcome is in ProcessState
	}()
	t.Cleanup(func() { <-p.exited })
	return p
}

func launchRelay(t testing.TB, game string, upstream netip.AddrPort) (*process, netip.AddrPort) {
	t.Helper()
	p := launch(t, "relay", "run", "--game", game, "--upstream", upstream.String(), "--listen", anyPort)
	var line struct{ Address netip.AddrPort }
	p.read(`"listening"`, &line)
	return p, line.Address
}

// read decodes the first line of JSON that contains a phrase.
func (p *process) read(phrase string, into any) {
	p.t.Helper()
	must(p.t, json.Unmarshal([]byte(p.output.await(phrase)), into))
}

func (p *process) expectSuccess() {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(2 * patience):
		p.t.Fatalf("%v did not exit", p.cmd)
	}
	if !p.cmd.ProcessState.Success() {
		p.t.Errorf("%v: %v", p.cmd, p.cmd.ProcessState)
	}
}

func (p *process) stop(signal os.Signal) {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(signal))
	p.expectSuccess()
}

func TestASignalClosesEveryPlayerCleanly(t *testing.T) {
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
				must(t, relay.cmd.Process.Signal(signal))
				relay.output.await("draining")
			}
			relay.stop(signal)
			for _, p := range players {
				p.client.expectGoodbye(0)
				p.host.expectGoodbye(0)
			}
			relay.output.await("stopped")
		})
	}
}

func TestARecordedGameIsRelayedBetweenProcesses(t *testing.T) {
	t.Parallel()
	const players = 4
	host := launch(t, "standin", "host", "--listen", anyPort, "--trace", "../testdata/traces/room.phyt.gz", "--clients", fmt.Sprint(players))
	var bound struct{ Listening netip.AddrPort }
	host.read(`"listening"`, &bound)
	relay, address := launchRelay(t, "tessera", bound.Listening)
	var clients []*process
	for range players {
		clients = append(clients, launch(t, "standin", "client", "--connect", address.String()))
	}

	for _, client := range clients {
		client.expectSuccess()
		var verdict sim.Verdict
		client.read(`"events"`, &verdict)
		must(t, verdict.Err())
		if verdict.Events == 0 || verdict.OwnRecords == 0 || verdict.LargestState > shaping.DefaultPacketBytes {
			t.Errorf("verdict %+v, want events, own records and only small parts", verdict)
		}
	}
	host.expectSuccess()
	relay.stop(syscall.SIGTERM)
	for _, level := range []string{"warn", "error"} {
		if lines := relay.output.lines(`"level":"`+level, `"player":`); len(lines) > 0 {
			t.Errorf("the relay logged %q", lines)
		}
	}
}
