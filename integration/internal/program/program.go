// Package program runs the relay and its peers as processes of their own, for tests.
package program

import (
	"encoding/json"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience is long enough for a loaded machine with the race detector on.
const patience = time.Minute

// Go builds a command of this module, such as cmd/relay, and returns its path.
func Go(t testing.TB, folder string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), filepath.Base(folder))
	run(t, "go", "build", "-trimpath", "-o", path, "snaprelay/"+folder)
	return path
}

// C compiles one source file against libenet, and returns the program's path.
func C(t testing.TB, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(source), ".c"))
	flags := strings.Fields(os.Getenv("CGO_CFLAGS") + " " + os.Getenv("CGO_LDFLAGS"))
	run(t, "cc", slices.Concat([]string{"-O2", "-o", path, source}, flags, []string{"-lenet", "-lm"})...)
	return path
}

func run(t testing.TB, name string, args ...string) {
	t.Helper()
	if out, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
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

// ExpectSuccess waits for the process to exit with status 0.
func (p *Process) ExpectSuccess() {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%v did not exit", p.cmd)
	}
	if !p.cmd.ProcessState.Success() {
		p.t.Errorf("%v: %v", p.cmd, p.cmd.ProcessState)
	}
}

// Stop sends a signal, and expects success.
func (p *Process) Stop(signal os.Signal) {
	p.t.Helper()
	p.Signal(signal)
	p.ExpectSuccess()
}

// Log collects a log, and prints it if the test fails.
type Log struct {
	t    testing.TB
	mu   sync.Mutex
	text []byte
}

// NewLog returns an empty log.
func NewLog(t testing.TB) *Log {
	l := &Log{t: t}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("log:\n" + strings.Join(l.Lines(), ""))
		}
	})
	return l
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	return len(p), nil
}

// Lines returns the whole lines that contain every phrase.
func (l *Log) Lines(phrases ...string) (found []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for line := range strings.Lines(string(l.text)) {
		lacks := func(phrase string) bool { return !strings.Contains(line, phrase) }
		if !lacks("\n") && !slices.ContainsFunc(phrases, lacks) {
			found = append(found, line)
		}
	}
	return found
}

// Await returns the first line that contains every phrase, once there is one.
func (l *Log) Await(phrases ...string) string {
	l.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if lines := l.Lines(phrases...); len(lines) > 0 {
			return lines[0]
		}
	}
	l.t.Fatalf("no line of the log has %q", phrases)
	return ""
}

// Read decodes the first line of JSON that contains a phrase.
func (l *Log) Read(phrase string, into any) {
	l.t.Helper()
	if err := json.Unmarshal([]byte(l.Await(phrase)), into); err != nil {
		l.t.Fatal(err)
	}
}
