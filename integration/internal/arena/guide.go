package arena

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"snaprelay/conf"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/bench"
	"snaprelay/internal/lab/netem"
)

// Game is a real engine's game that judges itself. Its server prints "began" once the players have joined,
// "warmed up" two seconds later and "stopped" when its world has come to rest. Then each client prints a Verdict.
type Game interface {
	// Serve returns once the server is listening. Its world moves for so many seconds.
	Serve(t testing.TB, players, seconds int) (*program.Process, netip.AddrPort)
	// Join starts a client. split tells its script that a snapshot may be only a part of the world.
	Join(t testing.TB, door netip.AddrPort, split bool) *program.Process
	// Visit starts a client that leaves after a few seconds.
	Visit(t testing.TB, door netip.AddrPort) *program.Process
}

// Verdict is what a client says of a match.
type Verdict struct {
	Failed         string
	Samples        int
	Age            float64 `json:"age_ms"`
	Echo           float64 `json:"echo_ms"`
	Echoes         int
	Players        int `json:"players_seen"`
	WrongAtRest    int `json:"wrong_at_rest"`
	EventsMissing  int `json:"events_missing"`
	EventsMisorder int `json:"events_out_of_order"`
	Flickers       int
	BeaconWrong    bool    `json:"beacon_wrong"`
	InputsAltered  int     `json:"inputs_altered"`
	InputAge       float64 `json:"others_input_age_ms"` // of what other players send through the server
}

// Right reports whether the client played with so many players, and nothing went wrong.
func (v Verdict) Right(players int) bool {
	played := v.Failed == "" && v.Samples > 0 && v.Echoes > 0 && v.Players == players
	return played && !v.BeaconWrong && v.WrongAtRest+v.EventsMissing+v.EventsMisorder+v.Flickers+v.InputsAltered == 0
}

// Draft records a player and a visitor, and returns the config file that relay inspect drafts.
func Draft(t testing.TB, game Game) string {
	t.Helper()
	binary := program.Go(t, "cmd/relay") // before any engine's patience starts to run
	recording, config := filepath.Join(t.TempDir(), "game.rec"), filepath.Join(t.TempDir(), "relay.yaml")
	server, host := game.Serve(t, 1, 600)
	relay := Relay(t, "record", "--upstream", host.String(), "--listen", anyPort, "--out", recording)
	player := game.Join(t, relay.Address(), false)
	server.Await("began")
	game.Visit(t, relay.Address()).Wait()
	time.Sleep(time.Second / 2) // for the player to hear of it
	Stop(t, relay)
	player.Wait()
	server.Signal(os.Kill)
	// It only computes, so a busy machine may take any time over it.
	if report, err := exec.CommandContext(t.Context(), binary, "inspect", recording, "--draft", config).CombinedOutput(); err != nil {
		t.Fatalf("relay inspect: %v\n%s", err, report)
	}
	return config
}

var optIn = regexp.MustCompile(`(?m)# (.* # opt-in.*)$`)

// WithOptIns returns a copy of a draft that has all of them switched on.
func WithOptIns(t testing.TB, draft string) string {
	t.Helper()
	config := filepath.Join(t.TempDir(), "relay.yaml")
	must(t, os.WriteFile(config, []byte(optIn.ReplaceAllString(read(t, draft), "$1")), 0o600))
	return config
}

func read(t testing.TB, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	return string(text)
}

// Side is one client's match.
type Side struct {
	Verdict
	Wire float64 // bytes a second that were offered to its link while the world moved, with IP and UDP headers
}

// Contest is a match with a direct client and a relayed one, each on a link of its own, so that both meet the same machine.
type Contest struct {
	Config, Output string
	Link           bench.Link
	Seconds        int
	Seed           uint64
}

var splits = regexp.MustCompile(`(?m)^[^#]*split: true`)

// Play runs the match, and checks that the relay did no harm. Only the config's addresses are changed, and the link's rate is given.
func (c Contest) Play(t testing.TB, game Game) (direct, relayed Side) {
	t.Helper()
	config := read(t, c.Config)
	log := program.NewLog(t)
	fmt.Fprint(log, config)
	server, host := game.Serve(t, 2, c.Seconds)
	args := []string{"run", "--config", OnLoopback(t, c.Config), "--upstream", host.String()}
	if c.Link.Rate > 0 {
		args = append(args, fmt.Sprintf("--rate=%dB/s", c.Link.Rate))
	}
	relay := Relay(t, args...)
	var clients [2]*program.Process
	var links [2]*netem.Proxy
	for i, route := range []string{Direct, c.Output} {
		var door netip.AddrPort
		door, links[i] = Door(t, route, host, relay, c.Link, c.Seed)
		clients[i] = game.Join(t, door, route == conf.Native && splits.MatchString(config))
	}

	var sides [2]Side
	server.Await("warmed up")
	began, before := time.Now(), [2]float64{Offered(links[0]), Offered(links[1])}
	server.Await("stopped")
	for i, link := range links {
		sides[i].Wire = (Offered(link) - before[i]) / time.Since(began).Seconds()
	}
	for i, client := range clients {
		client.Read(`"wrong_at_rest"`, &sides[i].Verdict)
	}
	ExpectNoErrors(t, "the server", server)
	ExpectNoErrors(t, "the relayed client", clients[1])
	if !sides[1].Right(len(clients)) {
		t.Errorf("%s: %+v\nbeside direct: %+v\n%s", c.Output, sides[1], sides[0], strings.Join(clients[1].Lines("wrong:"), ""))
	}
	Stop(t, relay)
	return sides[0], sides[1]
}

// Offered returns the bytes so far toward the client.
func Offered(link *netem.Proxy) float64 {
	_, bytes := link.Offered()
	return float64(bytes)
}
