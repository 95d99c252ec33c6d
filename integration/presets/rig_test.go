package presets

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/conf"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/serve/server"
)

// rig is a relay with one listener, on the in-memory transport.
type rig struct {
	t            *testing.T
	game, output string
	host, front  *memory.Listener
	relay        *server.Server
}

func startRelay(t *testing.T, game, output, config string) *rig {
	r := &rig{t: t, game: game, output: output, host: memory.Listen(memory.Options{}), front: memory.Listen(memory.Options{Seed: 1, Probe: true})}
	var err error
	r.relay, err = server.StartOn(r.config(config), zerolog.New(zerolog.NewTestWriter(t)), r.host.Dial, r.front)
	must(t, err)
	t.Cleanup(func() {
		must(t, r.relay.Close())
		must(t, r.host.Close())
	})
	return r
}

func (r *rig) config(text string) *conf.Config {
	r.t.Helper()
	const addresses = "upstream: {address: '127.0.0.1:7777'}\nlisten: [{address: '127.0.0.1:7778', output: %s}]\n"
	cfg, err := conf.Parse("relay.yaml", fmt.Appendf(nil, addresses+"game: %s\n%s", r.output, r.game, text))
	must(r.t, err)
	return cfg
}

func (r *rig) reload(config string) {
	r.t.Helper()
	_, err := r.relay.Reload(r.config(config))
	must(r.t, err)
}

// dial returns a connection that carries the game's own messages, whichever the output.
func (r *rig) dial() adapters.Conn {
	r.t.Helper()
	hello := adapters.Hello{Channels: 2}
	if r.output == conf.Native {
		conn, err := r.front.Dial(r.t.Context(), hello)
		must(r.t, err)
		return conn
	}
	carrier, welcome, err := tunnel.Dial(r.t.Context(), r.front.Dial, hello, 1<<20)
	must(r.t, err)
	conn, err := rebuild.Wrap(carrier, welcome, func(err error) { r.t.Errorf("a frame was dropped: %v", err) })
	must(r.t, err)
	return conn
}

func onEachOutput(t *testing.T, test func(t *testing.T, output string)) {
	for _, output := range []string{conf.Native, conf.Frames} {
		t.Run(output, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, output) })
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectAbout allows for a count that starts or ends between two updates.
func expectAbout(t *testing.T, what string, got, want int) {
	t.Helper()
	if got < want-1 || got > want+1 {
		t.Errorf("%s: %d, want %d", what, got, want)
	}
}
