// Package program runs the relay and its peers as processes of their own, for tests.
package program

import (
	"flag"
	"fmt"
	"log"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience is long enough for a loaded machine with the race detector on.
const patience = time.Minute

var (
	builtInto string
	builds    sync.Map // of functions that build once, by path
)

// Main runs a package's tests, so many at a time: those that wait for sockets need no core each.
func Main(m *testing.M, parallel int) {
	var err error
	if builtInto, err = os.MkdirTemp("", "snaprelay-test"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(builtInto)
	if err := flag.Set("test.parallel", strconv.Itoa(parallel)); err != nil {
		log.Panic(err)
	}
	m.Run()
}

// Go builds a command of this module, such as cmd/relay, without cgo as a release is, and returns its path. It needs Main.
func Go(t testing.TB, folder string, tags ...string) string {
	t.Helper()
	path := filepath.Join(builtInto, strings.Join(append([]string{filepath.Base(folder)}, tags...), "-"))
	build, _ := builds.LoadOrStore(path, sync.OnceValue(func() error {
		return run("env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-tags="+strings.Join(tags, ","), "-ldflags=-w", "-o", path, "snaprelay/"+folder)
	}))
	if err := build.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return path
}

// C compiles one source file against libenet, and returns the program's path.
func C(t testing.TB, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(source), ".c"))
	flags := strings.Fields(os.Getenv("CGO_CFLAGS") + " " + os.Getenv("CGO_LDFLAGS"))
	if err := run("cc", slices.Concat([]string{"-O2", "-o", path, source}, flags, []string{"-lenet", "-lm"})...); err != nil {
		t.Fatal(err)
	}
	return path
}

func run(name string, args ...string) error {
	if out, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, out)
	}
	return nil
}

// Process is a running program. It is killed if it outlives its test.
type Process struct {
	*Log
	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start runs a program, and collects both of its outputs.
func Start(t testing.TB, path string, args ...string) *Process {
	t.Helper()
	p := &Process{NewLog(t), t, exec.CommandContext(t.Context(), path, args...), make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = p.Log, p.Log
	p.cmd.Env = append(os.Environ(), "HOME="+t.TempDir(), "LANG=en") // Godot keeps files there, and rejects the C locale
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // the outcome is in ProcessState
	}()
	t.Cleanup(func() { <-p.exited })
	return p
}

// Relay starts relay run with a config, and returns the address of its first listener.
func Relay(t testing.TB, binary, config string) (*Process, netip.AddrPort) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "relay.yaml")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	p := Start(t, binary, "run", "--config", file)
	return p, p.Address()
}

// Address waits until a relay is listening, and returns where.
func (p *Process) Address() netip.AddrPort {
	p.t.Helper()
	var line struct{ Address netip.AddrPort }
	p.Read(`"listening`, &line)
	return line.Address
}

// ID returns the process id.
func (p *Process) ID() int { return p.cmd.Process.Pid }

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

// Wait returns how the process ended.
func (p *Process) Wait() *os.ProcessState {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%v did not exit", p.cmd)
	}
	return p.cmd.ProcessState
}

// ExpectSuccess waits for the process to exit with status 0.
func (p *Process) ExpectSuccess() {
	p.t.Helper()
	if state := p.Wait(); !state.Success() {
		p.t.Errorf("%v: %v", p.cmd, state)
	}
}

// Stop sends a signal, and expects success.
func (p *Process) Stop(signal os.Signal) {
	p.t.Helper()
	p.Signal(signal)
	p.ExpectSuccess()
}
