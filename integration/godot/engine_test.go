package godot

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	project = "../../testdata/godot3"
	// patience is how long a test waits for something that must happen.
	patience = 60 * time.Second
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// transcript is output that may be read while it is being written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// engine is one running Godot.
type engine struct {
	t              testing.TB
	stdout, stderr transcript
	stop           context.CancelFunc
	wait           func() error
}

func launch(t testing.TB, args ...string) *engine {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("GODOT3"), "godot3-server"))
	if err != nil {
		const advice = "Godot 3 is missing: install Debian's godot3-server, or name a headless build in $GODOT3"
		if os.Getenv("CI") != "" {
			t.Fatal(advice)
		}
		t.Skip(advice)
	}
	ctx, stop := context.WithTimeout(context.Background(), 2*patience)
	e, cmd := &engine{t: t, stop: stop}, exec.CommandContext(ctx, program, append([]string{"--path", project}, args...)...)
	cmd.Stdout, cmd.Stderr, cmd.Env = &e.stdout, &e.stderr, append(os.Environ(), "HOME="+t.TempDir(), "LANG=en_US.UTF-8") // or the engine logs errors as it starts
	must(t, cmd.Start())
	e.wait = sync.OnceValue(cmd.Wait)
	t.Cleanup(e.kill)
	return e
}

func (e *engine) kill() {
	e.stop()
	_ = e.wait() // it reports the signal
}

// expectNoErrors looks at what the engine has logged so far.
func (e *engine) expectNoErrors(who string) {
	e.t.Helper()
	if text := e.stderr.String() + e.stdout.String(); strings.Contains(text, "ERROR") {
		e.t.Errorf("the %s logged an error:\n%.600s", who, text)
	}
}

func freePort(t testing.TB) netip.AddrPort {
	t.Helper()
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	must(t, socket.Close())
	return socket.LocalAddr().(*net.UDPAddr).AddrPort()
}

// serve starts the game's server, and waits until its port is open.
func serve(t testing.TB, args ...string) (*engine, netip.AddrPort) {
	t.Helper()
	address := freePort(t)
	e := launch(t, append(args, "--role=server", "--seconds=600", fmt.Sprint("--port=", address.Port()))...)
	socket, err := net.DialUDP("udp4", nil, net.UDPAddrFromAddrPort(address))
	must(t, err)
	defer func() { must(t, socket.Close()) }()
	eventually(t, "the server listens", func() bool {
		_, _ = socket.Write([]byte{0}) // ENet ignores it, and a closed port refuses it
		must(t, socket.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
		_, err := socket.Read(make([]byte, 1))
		return os.IsTimeout(err)
	})
	return e, address
}

func play(t testing.TB, address netip.AddrPort, seconds int, args ...string) *engine {
	t.Helper()
	return launch(t, append(args, "--role=client", fmt.Sprint("--port=", address.Port()), fmt.Sprint("--seconds=", seconds))...)
}

// result is the line that a client prints as it leaves.
type result struct {
	Joined       bool
	ServerClosed bool `json:"server_closed"`
	InOrder      bool `json:"reliable_in_order"`
	Updates      int
	Unknown      int `json:"unknown_updates"`
	Seen         int `json:"objects_seen"`
	Chats, Pongs int
	Age          float64 `json:"age_mean_ms"`
	AgeP99       float64 `json:"age_p99_ms"`
	Echo         float64 `json:"echo_mean_ms"`
}

func (e *engine) result() (r result) {
	e.t.Helper()
	_ = e.wait() // the line says more than the status
	for line := range strings.Lines(e.stdout.String()) {
		if strings.HasPrefix(line, "{") {
			must(e.t, json.Unmarshal([]byte(line), &r))
			return r
		}
	}
	e.t.Fatalf("the client printed no result:\n%s%s", &e.stdout, &e.stderr)
	return r
}

// expectPlayed checks a client that should have seen a number of objects.
func (e *engine) expectPlayed(objects int) result {
	e.t.Helper()
	r := e.result()
	if !r.Joined || r.ServerClosed || !r.InOrder || r.Unknown > 0 || r.Seen != objects || r.Updates <= objects || r.Chats == 0 || r.Pongs == 0 {
		e.t.Errorf("with %d objects the client reports %+v", objects, r)
	}
	e.expectNoErrors("client")
	return r
}
