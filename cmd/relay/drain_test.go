package main

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"syscall"
	"testing"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

func (r *rig) awaitAdmin() string {
	return fmt.Sprint("http://", r.awaitLog("serving the dashboard")["address"])
}

func (r *rig) expectStatus(method, url, token string, want int) {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.ctx, method, url, nil)
	r.must(err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	r.must(err)
	defer response.Body.Close()
	if response.StatusCode != want {
		r.t.Errorf("%s %s: %s, want %d", method, url, response.Status, want)
	}
}

func (r *rig) terminate() { r.must(r.process.Process.Signal(syscall.SIGTERM)) }

func TestSIGTERMAdmitsNobodyAndLetsPlayersFinish(t *testing.T) {
	r := newRig(t)
	r.runWith("limits: {drain_timeout: 1h}", "--admin", "127.0.0.1:0")
	address, admin := r.awaitAddress(), r.awaitAdmin()
	player, atHost := r.join(address)
	r.expectStatus("GET", admin+"/ready", "", http.StatusOK)

	r.terminate()
	r.awaitLog("draining")
	r.expectStatus("GET", admin+"/ready", "", http.StatusServiceUnavailable)
	r.expectStatus("GET", admin+"/live", "", http.StatusOK)
	if late, err := enet.Dialer(address, r.client)(r.ctx, adapters.Hello{Channels: 1}); err == nil {
		r.expectDisconnect(late)
		late.Close(r.ctx, 0)
	}
	r.awaitLog("refusing a player")

	r.must(player.Send(world.Message{Data: []byte("last move")}))
	player.Flush()
	if got, err := r.receive(atHost); err != nil || string(got[0].Data) != "last move" {
		t.Fatalf("during the drain the host got %v, %v", got, err)
	}
	player.Close(r.ctx, 0)
	r.awaitLog("every player has left")
	r.awaitLog("stopped")
	r.expectExit(exitOK)
}

func TestQueuedMessagesAreDeliveredAfterTheDeadline(t *testing.T) {
	const messages, size = 40, 1000 // a second's worth
	r := newRig(t)
	r.runWith("limits: {drain_timeout: 10ms, close_timeout: 1m}", "--rate", "40kB/s")
	player, atHost := r.join(r.awaitAddress())
	for i := range byte(messages) {
		r.must(atHost.Send(world.Message{Data: bytes.Repeat([]byte{i}, size)}))
	}
	for atHost.Flush(); atHost.Stats().Delivered <= messages; { // the welcome counts too
		select {
		case <-atHost.Ready():
		case <-r.ctx.Done():
			t.Fatal("the relay did not take the messages")
		}
	}
	r.terminate()
	r.awaitLog("the wait for players has reached limits.drain_timeout")

	for next := byte(0); next < messages; {
		got, err := r.receive(player)
		for _, m := range got {
			if m.Data[0] != next {
				t.Fatalf("got message %d, want %d", m.Data[0], next)
			}
			next++
		}
		if err != nil && next < messages {
			t.Fatalf("after %d messages: %v", next, err)
		}
	}
	r.expectExit(exitOK)
}

func TestASecondSignalEndsTheWaitAndAThirdExits(t *testing.T) {
	r := newRig(t)
	r.runWith("limits: {drain_timeout: 1h, close_timeout: 5m}", "--admin", "127.0.0.1:0")
	link, err := netem.NewProxy(netip.MustParseAddrPort(r.awaitAddress()), netem.Link{}, netem.Link{}, 1)
	r.must(err)
	defer link.Close()
	admin := r.awaitAdmin()
	r.join(link.Addr().String())
	link.Set(netem.Link{Loss: 1}, netem.Link{}) // so that the close waits

	r.terminate()
	r.awaitLog("draining")
	r.terminate()
	r.awaitLog("a signal ended the wait")
	r.awaitLog("closing")
	r.expectStatus("GET", admin+"/metrics", "", http.StatusOK)
	r.terminate()
	r.expectExit(exitFailure)
}

func TestVariablesSetUpTheAdminListener(t *testing.T) {
	const token = "a token for this test alone"
	t.Setenv("RELAY_ADMIN", "127.0.0.1:0")
	t.Setenv("RELAY_ADMIN_TOKEN", token)
	r := newRig(t)
	r.runWith("version: 1")
	admin := r.awaitAdmin()
	r.expectStatus("POST", admin+"/api/reload", "", http.StatusUnauthorized)
	r.expectStatus("POST", admin+"/api/reload", token, http.StatusOK)
	r.awaitLog("reloaded the config")
	r.terminate()
	r.expectExit(exitOK)
}

func TestAnAdminPortInUseIsAFailureAtRunTime(t *testing.T) {
	r := newRig(t)
	taken, err := net.Listen("tcp4", "127.0.0.1:0")
	r.must(err)
	defer taken.Close()
	r.runWith("version: 1", "--admin", taken.Addr().String())
	if cause := fmt.Sprint(r.awaitLog("cannot start")["error"]); !strings.Contains(cause, "admin.address") || !strings.Contains(cause, taken.Addr().String()) {
		t.Errorf("the error does not name the address: %q", cause)
	}
	r.expectExit(exitFailure)
}
