package inspect

import (
	"bytes"
	"context"
	"encoding/json"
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
	engine   = "godot3-server"
	patience = time.Minute
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needGodot(t *testing.T) {
	if _, err := exec.LookPath(engine); err != nil {
		stop := t.Skip
		if os.Getenv("CI") != "" {
			stop = t.Fatal
		}
		stop("Godot 3 is missing: apt-get install " + engine)
	}
}

// freePort returns an address for a program that cannot choose its own and say which.
func freePort(t *testing.T) netip.AddrPort {
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer socket.Close()
	return socket.LocalAddr().(*net.UDPAddr).AddrPort()
}

// process is a running program, with all that it prints. It is killed if it outlives its test.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	exited chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

func launch(t *testing.T, program string, args ...string) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	p := &process{t: t, cmd: exec.CommandContext(ctx, program, args...), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = p, p
	if program == engine { // it reports an error at startup unless it knows the locale
		p.cmd.Env = []string{"HOME=" + t.TempDir(), "LANG=en_US.UTF-8"}
	}
	go func(started error) {
		defer cancel()
		defer close(p.exited)
		if started != nil {
			t.Error(started)
		}
		_ = p.cmd.Wait() // the outcome is in ProcessState
	}(p.cmd.Start())
	t.Cleanup(func() { <-p.exited })
	return p
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

func (p *process) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// await decodes the first line of JSON that contains a phrase.
func (p *process) await(phrase string, into any) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		for line := range strings.Lines(p.String()) {
			if strings.Contains(line, phrase) && json.Unmarshal([]byte(line), into) == nil {
				return
			}
		}
	}
	p.t.Fatalf("%v never printed %s:\n%s", p.cmd, phrase, p)
}

// address returns the address that a relay's first listener has bound.
func (p *process) address() netip.AddrPort {
	var line struct{ Address netip.AddrPort }
	p.await(`"listening`, &line)
	return line.Address
}

// finish waits for a clean exit.
func (p *process) finish() *process {
	p.t.Helper()
	if <-p.exited; p.cmd.ProcessState == nil || !p.cmd.ProcessState.Success() {
		p.t.Fatalf("%v: %v\n%s", p.cmd, p.cmd.ProcessState, p)
	}
	return p
}

func (p *process) interrupt() *process {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(os.Interrupt))
	return p.finish()
}
