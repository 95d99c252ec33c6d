package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

// rig is a relay process between a real ENet host and player.
type rig struct {
	t        *testing.T
	ctx      context.Context
	process  *exec.Cmd
	log      *bufio.Scanner
	host     adapters.Listener
	upstream string
	client   enet.Options
}

func newRig(t *testing.T) *rig {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	r := &rig{t: t, ctx: ctx}
	var err error
	r.host, err = enet.Listen("127.0.0.1:0", enet.Options{})
	r.must(err)
	t.Cleanup(func() { r.must(r.host.Close()) })
	r.upstream = r.host.Addr().String()
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) run(flags ...string) { r.start(append([]string{"run"}, flags...)...) }

// runWith runs a config that lacks only its addresses.
func (r *rig) runWith(settings string, flags ...string) {
	config := filepath.Join(r.t.TempDir(), "relay.yaml")
	r.must(os.WriteFile(config, []byte(settings), 0o600))
	r.run(append(flags, "--config", config, "--upstream", r.upstream, "--listen", "127.0.0.1:0")...)
}

func (r *rig) start(args ...string) {
	r.process = exec.CommandContext(r.ctx, "relay", args...)
	r.startProcess()
}

func (r *rig) startProcess() {
	stderr, err := r.process.StderrPipe()
	r.must(err)
	r.log = bufio.NewScanner(stderr)
	r.must(r.process.Start())
}

// awaitLog returns the next line whose message starts with prefix. Every line must be JSON.
func (r *rig) awaitLog(prefix string) map[string]any {
	r.t.Helper()
	for r.log.Scan() {
		var line map[string]any
		if err := json.Unmarshal(r.log.Bytes(), &line); err != nil {
			r.t.Fatalf("not JSON: %s", r.log.Text())
		}
		if message, _ := line["message"].(string); strings.HasPrefix(message, prefix) {
			return line
		}
	}
	r.t.Fatalf("the log ended without %q", prefix)
	return nil
}

func (r *rig) awaitAddress() string {
	address, _ := r.awaitLog("listening")["address"].(string)
	return address
}

func (r *rig) expectExit(want int) {
	r.t.Helper()
	if err := r.process.Wait(); exitStatus(err) != want {
		r.t.Fatalf("exit: %v, want status %d", err, want)
	}
}

// join connects a player, and returns both ends once a message has crossed the relay.
func (r *rig) join(address string) (player, atHost adapters.Conn) {
	player, err := enet.Dialer(address, r.client)(r.ctx, adapters.Hello{Channels: 1})
	r.must(err)
	r.t.Cleanup(func() { player.Close(r.ctx, 0) })
	atHost, err = r.host.Accept(r.ctx)
	r.must(err)
	r.t.Cleanup(func() { atHost.Close(r.ctx, 0) })
	r.must(atHost.Send(world.Message{Data: []byte("welcome")}))
	atHost.Flush()
	got, err := r.receive(player)
	if err != nil || string(got[0].Data) != "welcome" {
		r.t.Fatalf("the player got %v, %v", got, err)
	}
	return player, atHost
}

func (r *rig) receive(c adapters.Conn) ([]world.Message, error) {
	for {
		if got, err := c.Receive(nil); len(got) > 0 || err != nil {
			return got, err
		}
		select {
		case <-c.Ready():
		case <-r.ctx.Done():
			return nil, r.ctx.Err()
		}
	}
}

func (r *rig) expectDisconnect(c adapters.Conn) {
	r.t.Helper()
	_, err := r.receive(c)
	if ended, ok := errors.AsType[*adapters.Ended](err); !ok || ended.Cause != nil {
		r.t.Errorf("want a disconnect, got %v", err)
	}
}

func TestASignalDisconnectsBothEndsCleanly(t *testing.T) {
	// SIGINT does not wait for players, however long SIGTERM would.
	for signal, drainTimeout := range map[os.Signal]string{os.Interrupt: "1h", syscall.SIGTERM: "50ms"} {
		t.Run(signal.String(), func(t *testing.T) {
			r := newRig(t)
			r.runWith("limits: {drain_timeout: " + drainTimeout + "}")
			player, atHost := r.join(r.awaitAddress())
			r.must(r.process.Process.Signal(signal))
			r.expectDisconnect(player)
			r.expectDisconnect(atHost)
			r.awaitLog("stopped")
			r.expectExit(exitOK)
		})
	}
}

func TestASecondSignalExitsAtOnce(t *testing.T) {
	r := newRig(t)
	r.runWith("limits: {close_timeout: 5m}")
	link, err := netem.NewProxy(netip.MustParseAddrPort(r.awaitAddress()), netem.Link{}, netem.Link{}, 1)
	r.must(err)
	defer link.Close()
	r.join(link.Addr().String())

	// A clean close waits for a player who has stopped acknowledging.
	link.Set(netem.Link{Loss: 1}, netem.Link{})
	r.must(r.process.Process.Signal(os.Interrupt))
	r.awaitLog("closing")
	r.must(r.process.Process.Signal(os.Interrupt))
	r.expectExit(exitFailure)
}

func TestAPortInUseIsAFailureAtRunTime(t *testing.T) {
	taken, r := newRig(t).upstream, newRig(t)
	r.run("--upstream", r.upstream, "--listen", taken)
	if cause, _ := r.awaitLog("cannot start")["error"].(string); !strings.Contains(cause, taken) {
		t.Errorf("the error does not name the address: %q", cause)
	}
	r.expectExit(exitFailure)
}
