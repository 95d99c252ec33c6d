package godot

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"snaprelay/conf"
	"snaprelay/integration/internal/arena"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/survey/inspect"
)

var draftModes = flag.String("draft-modes", "array,rset", "the modes to draft a config for, of array, dict, pernode and rset")

var optIn = regexp.MustCompile(`(?m)# (.* # opt-in)$`)

// stock is the way in for a client that installs nothing.
func stock(_ testing.TB, address netip.AddrPort) netip.AddrPort { return address }

// playThrough runs a client while a second comes and goes, and then stops the relay. It returns the first one's wire bytes a second.
func playThrough(t *testing.T, p *program.Process, wayIn func(testing.TB, netip.AddrPort) netip.AddrPort) int {
	t.Helper()
	proxy := arena.Link(t, p.Address(), netem.Link{}, netem.Link{}, 1)
	door := wayIn(t, proxy.Addr())
	first := join(t, door)
	first.playOn()
	second := visit(t, door)
	wire := traffic(t, proxy, 0)
	first.playOn()
	rate := wire()
	arena.Stop(t, p)

	// While recording, ENet's throttle may starve objects, as it does without a relay.
	shaped := len(p.Lines("recording")) == 0
	for _, client := range []engine{first.engine, second} {
		if r := client.result(); shaped && r.Seen <= boxes || r.Pongs == 0 || !r.InOrder {
			t.Errorf("a client reports %+v", r)
		}
		client.expectNoErrors()
	}
	return int(rate)
}

func TestRecordInspectAndRunTheDraft(t *testing.T) {
	t.Parallel()
	const offered = (boxes + 1) * 60 * 20 // bytes a second, at the least
	const budget = offered * 2 / 3
	for mode := range strings.SplitSeq(*draftModes, ",") {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			file, config := filepath.Join(t.TempDir(), "game.rec"), filepath.Join(t.TempDir(), "relay.yaml")
			server, host := serve(t, boxesOption, "--mode="+mode)

			unshaped := playThrough(t, arena.Relay(t, "record", "--upstream", host.String(), "--listen", anyPort, "--out", file), stock)
			if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
				t.Errorf("the recording is not private: %v, %v", info, err)
			}

			var report inspect.Report
			inspecting := arena.Relay(t, "inspect", file, "--json", "--draft", config)
			inspecting.ExpectSuccess()
			printed := inspecting.String() // after the progress, on a slow machine
			must(t, json.Unmarshal([]byte(printed[max(strings.Index(printed, "{"), 0):]), &report))
			if report.Recognised != "godot3" || len(report.Notes) > 0 || len(report.Down.Objects) < boxes {
				t.Fatal(report.Text())
			}
			draft, err := os.ReadFile(config)
			must(t, err)
			for _, call := range []string{`"welcome(own, [id, ...], _)"`, `"spawn(id)"`, `"despawn(id)"`} {
				if !strings.Contains(string(draft), call) {
					t.Errorf("the draft lacks %s:\n%s", call, draft)
				}
			}
			edited := optIn.ReplaceAll(draft, []byte("$1"))
			must(t, os.WriteFile(config, edited, 0o600))

			native := playThrough(t, arena.Relay(t, "run", "--config", config, fmt.Sprintf("--rate=%dB/s", budget)), stock)

			must(t, os.WriteFile(config, []byte(strings.Replace(string(edited), "output: native", "output: frames", 1)), 0o600))
			frames := playThrough(t, arena.Relay(t, "run", "--config", config), arena.Connect)

			trial := report.Trials[len(report.Trials)-1]
			e := trial.Estimate
			t.Logf("B/s estimated, measured: unshaped %d, %d; native %d, %d (at rate %d); frames %d, %d",
				e.Direct, unshaped, e.Native, native, budget, e.Frames, frames)
			if trial.Fit.State.Bytes < 9*trial.Fit.Passed.Bytes || e.Frames > e.Direct/2 || frames > offered/2 || native > budget*5/4 {
				t.Errorf("the game is not shaped:\n%s", report.Text())
			}
			server.expectNoErrors()
		})
	}
}

func TestTheDraftHasTheEnginesCompression(t *testing.T) {
	t.Parallel()
	for _, codec := range []string{"none", "range", "fastlz", "zlib", "zstd"} {
		t.Run(codec, func(t *testing.T) {
			t.Parallel()
			file, config := filepath.Join(t.TempDir(), "game.rec"), filepath.Join(t.TempDir(), "relay.yaml")
			server, host := serve(t, boxesOption, "--compress="+codec)
			playOnce := func(args ...string) {
				relay := arena.Relay(t, args...)
				client := join(t, relay.Address(), "--compress="+codec)
				client.playOn()
				arena.Stop(t, relay)
				client.expectPlayed(boxes + 1)
				if lines := append(relay.Lines("mismatch"), relay.Lines("differ")...); len(lines) > 0 {
					t.Errorf("relay %s logged %q", args[0], lines)
				}
			}
			playOnce("record", "--upstream", host.String(), "--listen", anyPort, "--out", file)
			arena.Relay(t, "inspect", file, "--draft", config).ExpectSuccess()
			cfg, err := conf.Load(config, conf.Overrides{})
			must(t, err)
			for _, e := range []conf.Endpoint{cfg.Upstream, cfg.Listen[0].Endpoint} {
				if e.Compression != codec || e.Checksum {
					t.Fatalf("the draft's %s has compression %s and checksum %v", e.Address, e.Compression, e.Checksum)
				}
			}
			playOnce("run", "--config", config)
			server.expectNoErrors()
		})
	}
}
