package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"snaprelay/adapters/enet"
)

// behindConnect starts relay connect, and returns a rig that joins through it to r's host.
func (r *rig) behindConnect(flags ...string) *rig {
	player := &rig{t: r.t, ctx: r.ctx, host: r.host}
	player.start(append([]string{"connect", "--listen", "127.0.0.1:0"}, flags...)...)
	return player
}

func (r *rig) runWithListener(keys string) (config, address string) {
	config = filepath.Join(r.t.TempDir(), "relay.yaml")
	r.must(os.WriteFile(config, []byte("listen: {address: '127.0.0.1:0', "+keys+"}"), 0o600))
	r.run("--config", config, "--upstream", r.upstream)
	return config, r.awaitAddress()
}

func (r *rig) interrupt() {
	r.must(r.process.Process.Signal(os.Interrupt))
	r.awaitLog("stopped")
	r.expectExit(exitOK)
}

func TestConnectKeepsTheGamesSettingsApartFromTheRelays(t *testing.T) {
	relay := newRig(t)
	_, address := relay.runWithListener("transport: steam, checksum: true")
	player := relay.behindConnect("--relay", "steam://"+address+"?checksum=true", "--compression", "range")
	player.client = enet.Options{Compression: "range"}
	player.join(player.awaitAddress())
	player.interrupt()
	relay.interrupt()
}

func TestAMintedTokenAdmitsItsPlayer(t *testing.T) {
	relay := newRig(t)
	config, address := relay.runWithListener("transport: webrtc, token_secret: the secret of this relay")
	token, err := exec.CommandContext(relay.ctx, "relay", "token", "--config", config).Output()
	relay.must(err)
	player := relay.behindConnect("--relay", "http://"+address, "--token", strings.TrimSpace(string(token)))
	player.join(player.awaitAddress())
	player.interrupt()
	relay.interrupt()
}
