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
	rate  = flag.Int("rate", 50_000, "the budget of the native run in bytes a second, or 0 for none")
)

var optIn = regexp.MustCompile(`(?m)# (.* # opt-in)$`)

func godot(t *testing.T, role string, address netip.AddrPort, args ...string) *process {
	return launch(t, engine, append([]string{"--path", "../../testdata/godot3", "--role=" + role, fmt.Sprint("--port=", address.Port())}, args...)...)
}

// stock is the way in for a client that installs nothing.
func stock(address netip.AddrPort) netip.AddrPort { return address }

// complains reports whether an engine logged an error, other than the one that this project always gets at startup.
func complains(engine *process) bool {
	log := engine.String()
	return strings.Count(log, "ERROR") > strings.Count(log, "ERROR: make_dir_recursive")
}

// play runs a client while a second comes and goes, and then stops the relay. It returns the first one's wire bytes a second.
func play(t *testing.T, relay *process, wayIn func(netip.AddrPort) netip.AddrPort) int {
	t.Helper()
	delay := netem.Link{Delay: 40 * time.Millisecond}
	proxy, err := netem.NewProxy(relay.address(), delay, delay, 1)
	must(t, err)
	defer proxy.Close()
	client := func(to netip.AddrPort, seconds string) *process {
		return godot(t, "client", wayIn(to), "--seconds="+seconds, fmt.Sprint("--local-port=", freePort(t).Port()))
	}
	sent := func() float64 {
		_, bytes := proxy.Offered()
		return float64(bytes)
	}
	first := client(proxy.Addr(), "600")
	for deadline := time.Now().Add(patience); sent() < 20_000 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	began, before := time.Now(), sent()
	second := client(relay.address(), "3").finish()
	time.Sleep(time.Second) // the game goes on without it
	rate := (sent() - before) / time.Since(began).Seconds()
	relay.interrupt()

	for _, c := range []*process{second, first.finish()} {
		var result struct {
			Seen  int `json:"objects_seen"`
			Pongs int
		}
		// While recording, ENet's throttle may starve objects, as it does without a relay.
		shaped := relay.cmd.Args[1] == "run"
		if c.await(`"objects_seen"`, &result); shaped && result.Seen <= *boxes || result.Pongs == 0 || complains(c) {
			t.Errorf("a client missed objects, or its engine complained:\n%s", c)
		}
	}
	if strings.Contains(relay.String(), "cannot be decoded") {
		t.Error(relay)
	}
	return int(rate)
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

			unshaped := play(t, launch(t, relay, "record", "--upstream", host.String(), "--listen", "127.0.0.1:0", "--out", file), stock)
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

			run := []string{"run", "--config", config}
			if *rate > 0 {
				run = append(run, fmt.Sprintf("--rate=%dB/s", *rate))
			}
			native := play(t, launch(t, relay, run...), stock)

			must(t, os.WriteFile(config, []byte(strings.Replace(string(edited), "output: native", "output: frames", 1)), 0o600))
			frames := play(t, launch(t, relay, "run", "--config", config), func(to netip.AddrPort) netip.AddrPort {
				return launch(t, relay, "connect", "--relay", "enet://"+to.String(), "--listen", "127.0.0.1:0").address()
			})

			trial := report.Trials[len(report.Trials)-1]
			e := trial.Estimate
			t.Logf("B/s estimated, measured: unshaped %d, %d; native %d, %d (at rate %d); frames %d, %d",
				e.Direct, unshaped, e.Native, native, *rate, e.Frames, frames)
			if trial.Fit.State.Bytes < 9*trial.Fit.Passed.Bytes || frames > e.Direct/3 || *rate > 0 && native > *rate*5/4 {
				t.Errorf("the game is not shaped:\n%s", report.Text())
			}
			if complains(server) {
				t.Error(server)
			}
		})
	}
}
