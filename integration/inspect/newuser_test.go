package inspect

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
	"time"

	"snaprelay/internal/inspect"
	"snaprelay/internal/netem"
)

var (
	modes = flag.String("modes", "array,rset", "the game's modes to try, of array, dict, pernode and rset")
	boxes = flag.Int("boxes", 64, "the size of the game's world")
)

const playSeconds = 5

var optIn = regexp.MustCompile(`(?m)# (.* # opt-in)$`)

func godot(t *testing.T, role string, address netip.AddrPort, args ...string) *process {
	return launch(t, engine, append([]string{"--path", "../../testdata/godot3", "--role=" + role, fmt.Sprint("--port=", address.Port())}, args...)...)
}

// stock is the way in for a client that installs nothing.
func stock(address netip.AddrPort) netip.AddrPort { return address }

// play runs a client, and a second that comes and goes meanwhile. It returns the first one's wire bytes a second.
func play(t *testing.T, address netip.AddrPort, wayIn func(netip.AddrPort) netip.AddrPort) int {
	t.Helper()
	delay := netem.Link{Delay: 40 * time.Millisecond}
	proxy, err := netem.NewProxy(address, delay, delay, 1)
	must(t, err)
	defer proxy.Close()
	client := func(to netip.AddrPort, seconds int) *process {
		return godot(t, "client", wayIn(to), fmt.Sprint("--seconds=", seconds), fmt.Sprint("--local-port=", freePort(t).Port()))
	}
	first := client(proxy.Addr(), playSeconds)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, sent := proxy.Offered(); sent > 20_000 {
			break // the first is playing
		}
	}
	for _, c := range []*process{client(address, 2), first} {
		var result struct {
			Seen int `json:"objects_seen"`
		}
		c.finish().await(`"objects_seen"`, &result)
		if result.Seen <= *boxes || strings.Contains(c.String(), "ERROR") {
			t.Errorf("a client missed objects, or its engine complained:\n%s", c)
		}
	}
	_, sent := proxy.Offered()
	return int(sent / playSeconds)
}

func TestRecordInspectAndRunTheDraft(t *testing.T) {
	needGodot(t)
	relay := filepath.Join(t.TempDir(), "relay")
	launch(t, "go", "build", "-o", relay, "../../cmd/relay").finish()
	for mode := range strings.SplitSeq(*modes, ",") {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			host, dir := freePort(t), t.TempDir()
			file, config := filepath.Join(dir, "game.rec"), filepath.Join(dir, "relay.yaml")
			server := godot(t, "server", host, "--mode="+mode, fmt.Sprint("--boxes=", *boxes), "--seconds=600")

			recorder := launch(t, relay, "record", "--upstream", host.String(), "--listen", "127.0.0.1:0", "--out", file)
			unshaped := play(t, recorder.address(), stock)
			recorder.interrupt()
			if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
				t.Errorf("the recording is not private: %v, %v", info, err)
			}

			var report inspect.Report
			must(t, json.Unmarshal([]byte(launch(t, relay, "inspect", file, "--json", "--draft", config).finish().String()), &report))
			if report.Recognised != "godot3" || len(report.Notes) > 0 || len(report.Down.Objects) < *boxes {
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

			native := launch(t, relay, "run", "--config", config)
			shaped := play(t, native.address(), stock)
			native.interrupt()

			must(t, os.WriteFile(config, []byte(strings.Replace(string(edited), "output: native", "output: frames", 1)), 0o600))
			framed := launch(t, relay, "run", "--config", config)
			frames := play(t, framed.address(), func(to netip.AddrPort) netip.AddrPort {
				return launch(t, relay, "connect", "--relay", "enet://"+to.String(), "--listen", "127.0.0.1:0").address()
			})
			framed.interrupt()

			e := report.Trials[len(report.Trials)-1].Estimate
			t.Logf("B/s estimated and measured: direct %d, %d (through record: %d); native %d, %d; frames %d, %d",
				e.Direct, play(t, host, stock), unshaped, e.Native, shaped, e.Frames, frames)
			if frames > unshaped/3 {
				t.Error("the game is not shaped")
			}
			if logs := server.String() + native.String() + framed.String(); strings.Contains(logs, "ERROR") || strings.Contains(logs, "cannot be decoded") {
				t.Error(logs)
			}
		})
	}
}
