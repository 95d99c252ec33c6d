package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/internal/lab/sim"
	"snaprelay/internal/serve/admin"
	"snaprelay/internal/serve/reload"
	"snaprelay/internal/serve/server"
)

const (
	patience = time.Minute
	token    = "a token for these tests alone"
	tessera  = "game: {name: tessera, quantized_body: true}\n"
	locked   = "admin: {token: " + token + "}\n"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// rig is a relay and its admin listener, in front of an ENet port for a host.
type rig struct {
	t      *testing.T
	host   adapters.Listener
	file   string
	relay  *server.Server
	admin  *admin.Listener
	reload *reload.Reloader
	url    string
}

// newRig runs a config that lacks only its addresses.
func newRig(t *testing.T, config string) *rig {
	return newRigVia(t, config, func(host netip.AddrPort) netip.AddrPort { return host })
}

// newRigVia is newRig with something between the relay and the host.
func newRigVia(t *testing.T, config string, via func(host netip.AddrPort) netip.AddrPort) *rig {
	r := &rig{t: t, file: filepath.Join(t.TempDir(), "relay.yaml"), host: must(enet.Listen("127.0.0.1:0", enet.Options{HoldThrottle: true, Timeout: 5 * time.Minute}))}
	t.Cleanup(func() { r.host.Close() })
	r.write(config)
	source := reload.NewSource(r.file, conf.Overrides{Upstream: via(r.host.Addr()).String(), Listen: "127.0.0.1:0", Admin: "127.0.0.1:0"})
	log := zerolog.New(zerolog.NewTestWriter(t))
	r.relay = must(server.Start(must(source.Load()), log))
	r.reload = reload.New(source, r.relay, log)
	r.openAdmin("127.0.0.1:0")
	t.Cleanup(func() {
		r.must(r.relay.Close())
		r.must(r.admin.Close())
	})
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) write(config string) { r.must(os.WriteFile(r.file, []byte(config), 0o600)) }

func (r *rig) openAdmin(address string) {
	r.admin = must(admin.Start(conf.Admin{Address: address, Token: r.relay.Config().Admin.Token},
		admin.Options{Relay: r.relay, Reload: r.reload.Reload, Version: "test", Log: zerolog.New(zerolog.NewTestWriter(r.t))}))
	r.url = fmt.Sprint("http://", r.admin.Addr())
}

// startGame plays a scene for ever.
func (r *rig) startGame(props, players int) {
	trace := sim.Scene{Props: props, Players: players, Duration: 20 * time.Second, Seed: 1}.Trace()
	r.t.Cleanup(sim.StartHost(r.host, sim.HostOptions{Trace: trace, Clients: 1, Endless: true}).Close)
}

func (r *rig) dial(address netip.AddrPort, options enet.Options) adapters.Conn {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	joined := r.relay.Stats().Joined
	conn := must(enet.Dialer(address.String(), options)(ctx, adapters.Hello{Channels: 2}))
	eventually(r.t, "the player is admitted", func() bool { return r.relay.Stats().Joined > joined })
	return conn
}

// play joins as a stock client. The channel is closed once that is disconnected.
func (r *rig) play(address netip.AddrPort) <-chan struct{} {
	conn, ended := r.dial(address, enet.Options{}), make(chan struct{})
	go func() {
		defer close(ended)
		_ = sim.NewClient().Play(r.t.Context(), conn) // how it ends is for the test to judge
	}()
	r.t.Cleanup(func() { <-ended })
	return ended
}

func (r *rig) join() <-chan struct{} { return r.play(r.relay.Addrs()[0]) }

func (r *rig) awaitEnd(ended <-chan struct{}) {
	r.t.Helper()
	select {
	case <-ended:
	case <-time.After(patience):
		r.t.Fatal("the player is still connected")
	}
}

type answer struct {
	status int
	header http.Header
	body   string
}

// call takes a request such as "PUT /path body", and headers such as "Name: value".
func (r *rig) call(line string, headers ...string) answer {
	method, rest, _ := strings.Cut(line, " ")
	path, body, _ := strings.Cut(rest, " ")
	request := must(http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(body)))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host, request.Close = request.Header.Get("Host"), true
	response, err := http.DefaultClient.Do(request)
	r.must(err)
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func (r *rig) expect(line string, status int, phrase string, headers ...string) answer {
	r.t.Helper()
	got := r.call(line, headers...)
	if got.status != status || !strings.Contains(got.body, phrase) {
		r.t.Errorf("%.80s %q: got %d %.300s, want %d and %q", line, headers, got.status, got.body, status, phrase)
	}
	return got
}

func get[T any](r *rig, path string) (value T) {
	r.t.Helper()
	r.must(json.Unmarshal([]byte(r.expect("GET "+path, http.StatusOK, "").body), &value))
	return value
}
