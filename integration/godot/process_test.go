package godot

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience is how long a test waits for something that must happen.
const patience = 60 * time.Second

// binary is where the relay is built.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "snaprelay-godot")
	if err == nil {
		defer os.RemoveAll(dir)
		err = flag.Set("test.parallel", "6") // the games run in real time, and mostly wait
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	binary = filepath.Join(dir, "relay")
	m.Run()
}

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", binary, "../../cmd/relay").CombinedOutput()
})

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

// process is a running program, with all that it prints. It is killed if it outlives its test.
type process struct {
	transcript
	t    testing.TB
	cmd  *exec.Cmd
	wait func() error
}

func launch(t testing.TB, program string, args ...string) *process {
	t.Helper()
	home := t.TempDir()
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	p := &process{t: t, cmd: exec.CommandContext(ctx, program, args...)}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.Env = p, p, []string{"HOME=" + home}
	p.wait = sync.OnceValue(p.cmd.Wait)
	t.Cleanup(func() {
		cancel()
		_ = p.wait() // it reports the signal
	})
	must(t, p.cmd.Start())
	return p
}

// relay runs the built binary.
func relay(t testing.TB, args ...string) *process {
	t.Helper()
	if out, err := build(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return launch(t, binary, args...)
}

// connectTo runs relay connect, and returns the address for the game's client.
func connectTo(t testing.TB, remote netip.AddrPort) netip.AddrPort {
	return relay(t, "connect", "--relay", "enet://"+remote.String(), "--listen", anyPort).address()
}

// find decodes the first line of JSON that contains a phrase.
func (p *process) find(phrase string, into any) bool {
	for line := range strings.Lines(p.String()) {
		if strings.Contains(line, phrase) && json.Unmarshal([]byte(line), into) == nil {
			return true
		}
	}
	return false
}

// address returns the address that a relay's first listener has bound.
func (p *process) address() netip.AddrPort { return p.logged(`"listening`) }

// logged waits for a line of the log that has a phrase, and returns its address.
func (p *process) logged(phrase string) netip.AddrPort {
	p.t.Helper()
	var line struct{ Address netip.AddrPort }
	eventually(p.t, fmt.Sprint(p.cmd, " logs ", phrase), func() bool { return p.find(phrase, &line) })
	return line.Address
}

// finish waits for a clean exit.
func (p *process) finish() *process {
	p.t.Helper()
	if err := p.wait(); err != nil {
		p.t.Fatalf("%v: %v\n%s", p.cmd, err, p)
	}
	return p
}

// stop ends a relay, which must have understood all that its host sent.
func (p *process) stop() {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(os.Interrupt))
	if log := p.finish().String(); strings.Contains(log, "cannot be decoded") {
		p.t.Error(log)
	}
}
