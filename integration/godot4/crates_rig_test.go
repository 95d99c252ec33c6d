package godot4

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"snaprelay/integration/internal/arena"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/bench"
	"snaprelay/internal/lab/netem"
)

const (
	project = "../../testdata/godot4"
	// At the server's 30, a client would keep one phase against it, and that would decide the age.
	clientFPS = "--fps=47"
)

func TestMain(m *testing.M) { program.Main(m, 2) }

// findGodot returns the command that runs the real engine.
func findGodot(t testing.TB) []string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs real Godot 4")
	}
	if path := os.Getenv("GODOT4"); path != "" {
		return []string{path}
	}
	const unavailable = 69
	words, err := exec.Command("../../scripts/unstable.sh", "--command", "godot").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == unavailable {
		fmt.Fprintf(os.Stderr, "%s", exit.Stderr)
		t.Skipf("%s", exit.Stderr)
	}
	if err != nil {
		arena.Missing(t, "Godot 4 is missing: run scripts/unstable.sh --fetch, or name the engine in $GODOT4")
	}
	return strings.Split(strings.TrimSpace(string(words)), "\n")
}

func startGodot(t testing.TB, scene string, args ...string) *program.Process {
	t.Helper()
	command := findGodot(t)
	return program.Start(t, command[0], slices.Concat(command[1:], []string{"--headless", "--path", project, scene + ".tscn", "--", "--stay=1"}, args)...)
}

// match is one run of the crates game, with a client on each route at the same time, so that all meet the same machine.
type match struct {
	link            bench.Link
	style, mover    string
	crates, seconds int
	level           bool
	undescribed     bool // game: none
	seed            uint64
}

// verdict is the line that a client prints. The game's README explains it.
type verdict struct {
	arena.Verdict
	AgeMedian  float64 `json:"age_median_ms"`
	AgeP99     float64 `json:"age_p99_ms"`
	Crates     int     `json:"crates_seen"`
	LevelFreed bool    `json:"level_freed"`
	Push       float64 `json:"push_median_ms"`
	Pushes     int

	wire float64 // bytes a second that were offered to the link, over the whole match
}

// play runs a match, checks that the relay did no harm, and returns the verdicts by route.
func (m match) play(t testing.TB) map[string]verdict {
	findGodot(t)
	program.Go(t, "cmd/relay") // before any engine's patience starts to run
	truth := filepath.Join(t.TempDir(), "truth")
	godot := func(args ...string) *program.Process {
		return startGodot(t, "main", append(args, "--style="+m.style, "--mover="+m.mover, fmt.Sprint("--level=", m.level), "--truth="+truth)...)
	}
	host := arena.FreePort(t)
	server := godot("--role=server", fmt.Sprint("--port=", host.Port()), fmt.Sprint("--players=", len(arena.Routes)),
		fmt.Sprint("--crates=", m.crates), fmt.Sprint("--seconds=", m.seconds))
	relay := arena.Relay(t, m.relayArgs(t, host.String())...)
	server.Await("listening")

	clients, links := map[string]*program.Process{}, map[string]*netem.Proxy{}
	for _, route := range arena.Routes {
		door, link := arena.Door(t, route, host, relay, m.link, m.seed)
		clients[route], links[route] = godot("--role=client", fmt.Sprint("--port=", door.Port()), clientFPS), link
	}
	server.Await("began")
	began, before := time.Now(), map[string]float64{}
	for route, link := range links {
		before[route] = arena.Offered(link)
	}
	verdicts := map[string]verdict{}
	for route, client := range clients {
		var v verdict
		client.Read(`{"`, &v)
		v.wire = (arena.Offered(links[route]) - before[route]) / time.Since(began).Seconds()
		verdicts[route] = v
	}

	arena.ExpectNoErrors(t, "the server", server)
	for _, route := range arena.Routes[1:] {
		arena.ExpectNoErrors(t, "the client of "+route, clients[route])
		if v := verdicts[route]; !m.wentWell(v) {
			t.Errorf("%s: %+v\nbeside direct: %+v", route, v, verdicts[arena.Direct])
		}
	}
	arena.Stop(t, relay)
	return verdicts
}

func (m match) relayArgs(t testing.TB, host string) []string {
	var changes []string
	if m.style == "2d" {
		changes = []string{"units_per_metre: 1", "units_per_metre: 32"}
	}
	args := []string{"run", "--config", arena.OnLoopback(t, project+"/relay.yaml", changes...), "--upstream", host}
	if m.undescribed {
		args = append(args, "--game=none")
	}
	if m.link.Rate > 0 {
		args = append(args, fmt.Sprintf("--rate=%dB/s", m.link.Rate))
	}
	return args
}

func (m match) wentWell(v verdict) bool {
	return v.Right(len(arena.Routes)) && v.Crates == m.crates && v.LevelFreed == m.level
}
