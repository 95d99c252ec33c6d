package shipping

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/integration/internal/arena"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/sim"
)

const (
	checkout = "../../"
	patience = time.Minute
)

func TestMain(m *testing.M) { program.Main(m, 4) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	return string(text)
}

func write(t *testing.T, file, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(t, os.WriteFile(file, []byte(text), 0o644))
}

// tool finds a program on the PATH, or where scripts/ensure-test-tools.sh unpacks Prometheus.
func tool(t *testing.T, name string) string {
	t.Helper()
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("it needs Linux and " + name)
	}
	cache, _ := os.UserCacheDir() // without one, the PATH remains
	for _, place := range []string{name, filepath.Join(cache, "snaprelay-prometheus", name)} {
		if path, err := exec.LookPath(place); err == nil {
			return path
		}
	}
	arena.Missing(t, name+" is not installed: run scripts/ensure-test-tools.sh")
	return ""
}

// output runs a program that must succeed, and returns both of its outputs.
func output(t *testing.T, command ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, out)
	}
	return string(out)
}

// await fails with the last error of a check that never passes.
func await(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			must(t, err)
			return
		}
	}
}

func adminOf(relay *program.Process) netip.AddrPort {
	var line struct{ Address netip.AddrPort }
	relay.Read("serving the dashboard", &line)
	return line.Address
}

// startHost plays the stand-in game.
func startHost(t *testing.T, options sim.HostOptions) (*sim.Host, netip.AddrPort) {
	listener, err := enet.Listen("127.0.0.1:0", enet.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	options.Trace, options.Clients = sim.Scene{Props: 50, Players: 2, Duration: time.Second, Seed: 1}.Trace(), 1
	host := sim.StartHost(listener, options)
	t.Cleanup(host.Close)
	return host, listener.Addr()
}

func dial(t *testing.T, relay netip.AddrPort, options enet.Options) (adapters.Conn, error) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	return enet.Dialer(relay.String(), options)(ctx, adapters.Hello{Channels: 2})
}

// play joins as a stock client, until leave is called.
func play(t *testing.T, relay netip.AddrPort, options enet.Options) (client *sim.Client, leave func()) {
	t.Helper()
	conn, err := dial(t, relay, options)
	must(t, err)
	client = sim.NewClient()
	ctx, cancel := context.WithCancel(t.Context())
	var playing sync.WaitGroup
	playing.Go(func() { _ = client.Play(ctx, conn) }) // the test judges what it was shown
	leave = func() {
		cancel()
		playing.Wait()
	}
	t.Cleanup(leave)
	return client, leave
}

// expectWholeGame waits until the world is at rest, and the client has all of it.
func expectWholeGame(t *testing.T, host *sim.Host, client *sim.Client) {
	t.Helper()
	select {
	case <-host.Rested():
	case <-time.After(patience):
		t.Fatal("the game did not end")
	}
	await(t, func() error {
		if client.ID() == 0 {
			return errors.New("the client was not welcomed")
		}
		return client.Judge(host.Truth(client.ID())).Err()
	})
}

// freeTCPPort is for a program that cannot choose its own and say which.
func freeTCPPort(t *testing.T) string {
	socket, err := net.Listen("tcp4", "127.0.0.1:0")
	must(t, err)
	must(t, socket.Close())
	return socket.Addr().String()
}
