package soak

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"snaprelay/conf"
)

// route is a listener of the relay.
type route struct {
	transport, output string
	address           netip.AddrPort
}

func (r route) String() string { return r.output + " over " + r.transport }

// relay is the program under test, in a process of its own.
type relay struct {
	t      *testing.T
	routes []route
	admin  string

	mu  sync.Mutex
	log map[string]int // lines, by level and message
}

func launch(t *testing.T, host netip.AddrPort) *relay {
	r := &relay{t: t, log: map[string]int{}}
	config := fmt.Sprintf("game: tessera\nupstream: {address: '%v', separate_addresses: true}\nadmin: {address: '127.0.0.1:0'}\nlisten:\n", host)
	for _, transport := range []string{conf.ENet, conf.WebRTC, conf.Steam} {
		for _, output := range []string{conf.Native, conf.Frames} {
			config += fmt.Sprintf("  - {transport: %s, output: %s, address: '127.0.0.1:0'}\n", transport, output)
		}
	}
	folder := t.TempDir()
	program, file := filepath.Join(folder, "relay"), filepath.Join(folder, "relay.yaml")
	must(t, os.WriteFile(file, []byte(config), 0o600))
	if out, err := exec.Command("go", "build", "-o", program, "snaprelay/cmd/relay").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	process := exec.Command(program, "run", "--config", file)
	log, err := process.StderrPipe()
	must(t, err)
	must(t, process.Start())
	var reading sync.WaitGroup
	reading.Go(func() { r.read(log) })
	t.Cleanup(func() {
		_ = process.Process.Signal(syscall.SIGTERM) // Wait tells if it had already died
		reading.Wait()
		if err := process.Wait(); err != nil {
			t.Errorf("the relay ended with %v", err)
		}
	})
	if !eventually(func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return len(r.routes) == 6 && r.admin != ""
	}) {
		t.Fatal("the relay did not start")
	}
	return r
}

func (r *relay) read(log io.Reader) {
	for lines := bufio.NewScanner(log); lines.Scan(); {
		var line struct{ Level, Message, Transport, Output, Address string }
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil || line.Level == "error" {
			r.t.Errorf("the relay wrote %s", lines.Bytes())
		}
		r.mu.Lock()
		r.log[line.Level+": "+line.Message]++
		if address, err := netip.ParseAddrPort(line.Address); err == nil && line.Message == "listening" {
			r.routes = append(r.routes, route{line.Transport, line.Output, address})
		} else if strings.Contains(line.Message, "metrics") {
			r.admin = "http://" + line.Address
		}
		r.mu.Unlock()
	}
}

func (r *relay) get(path string) string {
	response, err := http.Get(r.admin + path)
	must(r.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	must(r.t, err)
	return string(body)
}

// figures holds the relay's metrics, each summed over its labels.
type figures map[string]float64

// saveHeap keeps a profile for go tool pprof, if the test runs with -artifacts.
func (r *relay) saveHeap(name string) {
	must(r.t, os.WriteFile(filepath.Join(r.t.ArtifactDir(), name), []byte(r.get("/debug/pprof/heap?gc=1")), 0o600))
}

func (r *relay) measure() figures {
	// What a pool holds survives one collection.
	r.get("/debug/pprof/heap?gc=1")
	r.get("/debug/pprof/heap?gc=1")
	f := figures{}
	for line := range strings.Lines(r.get("/metrics")) {
		if value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' ')+1:]), 64); err == nil {
			f[line[:strings.IndexAny(line, "{ ")]] += value
		}
	}
	// The metric includes the scrape's own workers, whose number varies.
	var goroutines float64
	_, err := fmt.Sscanf(r.get("/debug/pprof/goroutine?debug=1"), "goroutine profile: total %g", &goroutines)
	must(r.t, err)
	f["go_goroutines"] = goroutines
	return f
}
