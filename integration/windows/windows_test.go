package windows

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"snaprelay/integration/internal/arena"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/sim"
)

// The cases share one machine, which takes seconds to make.
func TestUnderWine(t *testing.T) {
	m := newMachine(t)
	t.Run("ConnectCarriesFramesOverENet", func(t *testing.T) { m.connectCarriesFrames(t, "enet", "enet") })
	t.Run("ConnectCarriesFramesOverWebRTC", func(t *testing.T) { m.connectCarriesFrames(t, "webrtc", "http") })
	t.Run("ConnectEndsAsItsGameDoes", m.connectEndsAsItsGameDoes)
	t.Run("RunServesAndFollowsItsFiles", m.runServesAndFollowsItsFiles)
	t.Run("RecordSavesAtCtrlC", m.recordSavesAtCtrlC)
}

func startHost(t *testing.T) (*program.Process, netip.AddrPort) {
	host := program.Start(t, program.Go(t, "internal/lab/sim/standin"), "host", "--listen", "127.0.0.1:0", "--replay", "2s", "--rest", "2s")
	var bound struct{ Listening netip.AddrPort }
	host.Read(`"listening"`, &bound)
	return host, bound.Listening
}

// expectFaultless reads the verdict of a stand-in client.
func expectFaultless(t *testing.T, client *program.Process) {
	t.Helper()
	if state := client.Wait(); !state.Success() {
		t.Fatalf("the client ended with %v", state)
	}
	var verdict sim.Verdict
	client.Read(`"events"`, &verdict)
	must(t, verdict.Err())
	if verdict.Events == 0 || verdict.OwnRecords == 0 {
		t.Errorf("verdict %+v, want events and own records", verdict)
	}
}

func (m machine) connectCarriesFrames(t *testing.T, transport, scheme string) {
	host, upstream := startHost(t)
	relay, address := program.Relay(t, program.Go(t, "cmd/relay"), fmt.Sprintf(
		"{game: tessera, upstream: {address: '%s'}, listen: {address: '127.0.0.1:0', transport: %s, output: frames}}", upstream, transport))
	local := arena.FreePort(t).String()
	player := m.relay(t, "connect", "--relay", scheme+"://"+address.String(), "--listen", local,
		"--", gameFiles+"standin.exe", "client", "--connect", local)
	expectFaultless(t, player)
	player.Await(`"connected"`, `"game":"tessera"`)
	relay.Await(`"listening`, `"output":"frames"`)
	host.ExpectSuccess()
	relay.Stop(os.Interrupt)
	if lines := append(relay.Lines(`"level":"warn"`, `"player":`), player.Lines(`"level":"warn"`)...); len(lines) > 0 {
		t.Errorf("the logs have %q", lines)
	}
}

func (m machine) connectEndsAsItsGameDoes(t *testing.T) {
	t.Chdir(m.folder)
	launch := func(game ...string) *program.Process {
		return m.relay(t, append([]string{"connect", "--relay", "enet://" + arena.FreePort(t).String(), "--listen", "127.0.0.1:0", "--"}, game...)...)
	}
	// As a shortcut names it: in the folder that it starts in, and without .exe.
	player := launch("relay", "check", `no "such" file\`)
	if status := player.Wait().ExitCode(); status != 2 {
		t.Errorf("exit status %d, want the game's 2", status)
	}
	player.Await(`no "such" file\`)

	player = launch(gameFiles + "missing.exe")
	if status := player.Wait().ExitCode(); status != 1 {
		t.Errorf("exit status %d, want 1", status)
	}
	player.Await("cannot start the game", "missing.exe")
}

func (m machine) runServesAndFollowsItsFiles(t *testing.T) {
	host, upstream := startHost(t)
	config := func(tokenFile string) string {
		return fmt.Sprintf("game: tessera\nupstream: {address: '%s'}\nlisten: {address: '127.0.0.1:0'}\nadmin:\n  address: 127.0.0.1:0\n  token_file: %s\n", upstream, tokenFile)
	}
	m.save(t, "token.txt", strings.Repeat("t", 32)+"\n")
	m.save(t, "relay.yaml", config(gameFiles+"token.txt"))
	relay := m.relay(t, "run", "--config", gameFiles+"relay.yaml")
	expectFaultless(t, program.Start(t, program.Go(t, "internal/lab/sim/standin"), "client", "--connect", relay.Address().String()))
	host.ExpectSuccess()

	m.save(t, "relay.yaml", config(`..\Game Files\token.txt`))
	relay.Await("reloaded the config")
	m.save(t, "token.txt", "short\n")
	relay.Await("refused the config")
	relay.Stop(os.Interrupt)
	relay.Await("stopped")
}

func (m machine) recordSavesAtCtrlC(t *testing.T) {
	record := func() *program.Process {
		return m.relay(t, "record", "--out", gameFiles+"game.rec", "--upstream", arena.FreePort(t).String(), "--listen", "127.0.0.1:0")
	}
	recorder := record()
	recorder.Await("recording;")
	recorder.Stop(os.Interrupt)
	recorder.Await("saved")

	// Wine shows an access list as the nearest mode, in which it gives the user's rights to the user's group too.
	info, err := os.Stat(filepath.Join(m.folder, "game.rec"))
	must(t, err)
	if info.Size() == 0 || info.Mode()&0o007 != 0 {
		t.Errorf("the recording has %d bytes and mode %v, want some that others cannot read", info.Size(), info.Mode())
	}
	record().Await("exists; choose another name")
}
