package layout

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/edge/connect"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/serve/server"
	"snaprelay/shaping"
	"snaprelay/world"
)

const (
	objects, players, seconds = 120, 2, 4
	patience                  = time.Minute
	anyPort                   = "127.0.0.1:0"

	// What testdata/cgame/host.c makes of those.
	ticks, sparks = 30 * seconds, 4
	snapshotBytes = 12 + 36*(objects+players+sparks)
)

var lossy = netem.Link{Delay: 20 * time.Millisecond, Loss: 0.05}

// verdict is what a player prints once its picture of the stopped world is right.
type verdict struct {
	Spawns, Despawns, Events           int
	Misordered, Malformed, Early, Late int
	Records, Inexact, Largest          int
	OwnRecords                         int `json:"own_records"`
	OwnInexact                         int `json:"own_inexact"`
	LastInput                          int `json:"last_input"`
}

type programs struct{ host, client string }

func TestTheCGame(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles a game and plays it in real time")
	}
	programs := programs{program.C(t, "../../testdata/cgame/host.c"), program.C(t, "../../testdata/cgame/client.c")}
	cases := map[string]struct {
		output string
		client string // replaces the example's tolerances
		check  func(verdict) bool
	}{
		"native": {conf.Native, "", func(v verdict) bool { return v.Inexact == 0 && v.Largest <= shaping.DefaultPacketBytes }},
		"frames": {conf.Frames, "", func(v verdict) bool { return v.Inexact > 0 }},
		"one message a tick": {conf.Native, "{omission: true}", func(v verdict) bool {
			return v.Inexact == 0 && v.Largest <= shaping.DefaultPacketBytes
		}},
		"whole snapshots":           {conf.Native, "{}", func(v verdict) bool { return v.Inexact == 0 && v.Largest == snapshotBytes }},
		"whole snapshots in frames": {conf.Frames, "{}", func(v verdict) bool { return v.Inexact > 0 && v.Largest == snapshotBytes }},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, v := range play(t, programs, c.output, c.client) {
				if !c.check(v) || v.Misordered+v.Malformed+v.Late+v.OwnInexact > 0 || v.OwnRecords == 0 || v.LastInput == 0 {
					t.Errorf("a player saw %+v", v)
				}
				// A whole snapshot overtakes a spawn that was lost on another channel, as it would on a direct link.
				if v.Early > 0 && c.client != "{}" && c.output == conf.Native {
					t.Errorf("%d records came before their spawn", v.Early)
				}
				if v.Spawns != objects+players+sparks+ticks/10 || v.Despawns != ticks/10 || v.Events != ticks/5 {
					t.Errorf("a player missed reliable messages: %+v", v)
				}
			}
		})
	}
}

func play(t *testing.T, programs programs, output, client string) (verdicts []verdict) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	log := zerolog.New(t.Output()).Level(zerolog.WarnLevel)
	relay, err := server.Start(configure(t, startHost(t, programs), output, client), log)
	must(t, err)
	defer func() { must(t, relay.Close()) }()
	link, err := netem.NewProxy(relay.Addrs()[0], lossy, lossy, 1)
	must(t, err)
	defer link.Close()
	address := link.Addr()
	if output == conf.Frames {
		listener, err := enet.Listen(anyPort, enet.Options{})
		must(t, err)
		beside := connect.Start(connect.Options{Listener: listener, Relay: enet.Dialer(address.String(), enet.Options{}), Log: log})
		defer func() { must(t, beside.Close()) }()
		address = listener.Addr()
	}

	cmd := exec.CommandContext(ctx, programs.client, fmt.Sprint(address.Port()), fmt.Sprint(players))
	cmd.Stderr = t.Output()
	printed, err := cmd.Output()
	_, wire := link.Offered()
	t.Logf("%d bytes on the wire\n%s", wire, printed)
	must(t, err)
	for line := range bytes.Lines(printed) {
		verdicts = append(verdicts, verdict{})
		must(t, json.Unmarshal(line, &verdicts[len(verdicts)-1]))
	}
	if undecodable := relay.Stats().Lifetime.Counters[world.Undecodable]; len(verdicts) != players || undecodable > 0 {
		t.Errorf("%d players finished, and %d messages could not be decoded", len(verdicts), undecodable)
	}
	return verdicts
}

// configure returns the example config with one listener.
func configure(t *testing.T, host netip.AddrPort, output, client string) *conf.Config {
	text, err := os.ReadFile("../../conf/layout-cgame.yaml")
	must(t, err)
	example := string(text)
	replace := func(from, until, with string) {
		example = example[:strings.Index(example, from)] + with + "\n" + example[strings.Index(example, until):]
	}
	replace("upstream:", "shaping:", fmt.Sprintf("upstream: {address: %q}\nlisten: {address: %q, output: %s}", host, anyPort, output))
	if client != "" {
		replace("client:", "    snapshot:", "client: "+client)
	}
	cfg, err := conf.Parse("layout-cgame.yaml", []byte(example))
	must(t, err)
	return cfg
}

func startHost(t *testing.T, programs programs) netip.AddrPort {
	host := program.Start(t, programs.host, "0", fmt.Sprint(objects), fmt.Sprint(players), fmt.Sprint(seconds))
	address, err := netip.ParseAddrPort("127.0.0.1:" + strings.TrimSpace(host.Await()))
	must(t, err)
	return address
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
