package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// expectCommand runs the relay with extra variables, and checks its status and a phrase of its output.
func expectCommand(t *testing.T, env []string, status int, phrase string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "relay", args...)
	command.Env = append(os.Environ(), env...)
	if out, err := command.CombinedOutput(); exitStatus(err) != status || !strings.Contains(string(out), phrase) {
		t.Errorf("relay %v: %v: %q, want status %d and %q", args, err, out, status, phrase)
	}
}

func configFile(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "relay.yaml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestHealthFollowsARelayThroughItsDrain(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("relay drain needs /proc")
	}
	r := newRig(t)
	r.runWith("{limits: {drain_timeout: 1h}, admin: {address: '127.0.0.1:0', token: a-token-that-probes-lack}}")
	address, admin := r.awaitAddress(), strings.TrimPrefix(r.awaitAdmin(), "http://")
	player, _ := r.join(address)
	env := []string{"RELAY_CONFIG=" + configFile(t, fmt.Sprintf("admin: {address: '%s'}", admin))}
	expectCommand(t, env, exitOK, "live", "health")
	expectCommand(t, env, exitOK, "ready", "health", "--ready")

	expectCommand(t, nil, exitOK, "", "drain", strconv.Itoa(r.process.Process.Pid))
	r.awaitLog("draining")
	expectCommand(t, []string{"RELAY_ADMIN=" + admin}, exitOK, "live", "health")
	expectCommand(t, env, exitFailure, "not ready", "health", "--ready")

	player.Close(r.ctx, 0)
	r.awaitLog("stopped")
	r.expectExit(exitOK)
}

func TestHealthFailsUnlessTheAnswerIsYes(t *testing.T) {
	for phrase, answer := range map[string]http.HandlerFunc{
		"answered 503": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"answered 302": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
		"no answer":    func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		server, timeout := httptest.NewServer(answer), "1m"
		if phrase == "no answer" {
			timeout = "50ms"
		}
		expectCommand(t, nil, exitFailure, phrase, "health", "--if-configured", "--timeout", timeout, "--admin", server.Listener.Addr().String())
		server.Close()
	}
	expectCommand(t, nil, exitFailure, "no admin listener", "health")
	expectCommand(t, nil, exitOK, "no admin listener", "health", "--if-configured")
}

func TestHealthFindsTheAdminAddress(t *testing.T) {
	for _, c := range []struct{ config, flag, want, problem string }{
		{config: "admin: {address: '0.0.0.0:9090'}", want: "127.0.0.1:9090"},
		{config: "admin: {address: ':9090'}", want: "127.0.0.1:9090"},
		{config: "admin: {address: '[::]:9090'}", want: "[::1]:9090"},
		{config: "\ufeffAdmin:\r\n  Address: LocalHost:9090\r\n", want: "localhost:9090"},
		{config: "admin: {address: '127.0.0.2:1', token_file: absent}\nshapign: 3", want: "127.0.0.2:1"},
		{config: "admin: {address: None}"},
		{config: "admin: {address: off}"},
		{config: "log: {level: info}"},
		{config: ""},
		{config: "admin: {address: '127.0.0.1:1'}", flag: "none"},
		{config: "admin: [", flag: "127.0.0.1:2", want: "127.0.0.1:2"},
		{config: "admin: [", problem: "relay.yaml:1"},
		{config: "admin: {address: [1]}", problem: "admin.address: expected HOST:PORT"},
		{config: "admin: {address: 9090}", problem: "HOST:PORT"},
		{config: "admin: {address: 'a/b:1'}", problem: "neither"},
		{flag: "127.0.0.1:0", problem: "leaves the port to chance"},
	} {
		got, err := (&healthCommand{Config: configFile(t, c.config), Admin: c.flag}).adminAddress()
		if got != c.want || (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestDrainLeavesAnotherProgramAlone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("relay drain needs /proc")
	}
	other := exec.Command("sleep", "60")
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	expectCommand(t, nil, exitFailure, "left alone", "drain", strconv.Itoa(other.Process.Pid))
	_ = other.Process.Kill() // how it ended is checked below
	if err := other.Wait(); other.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		t.Errorf("it ended with %v", err)
	}
}
