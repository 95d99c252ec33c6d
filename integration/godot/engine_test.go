package godot

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"testing"
	"time"

	"snaprelay/integration/internal/arena"
	"snaprelay/integration/internal/program"
)

// engine is one running Godot.
type engine struct {
	*program.Process
	t testing.TB
}

func startEngine(t testing.TB, args ...string) engine {
	t.Helper()
	if testing.Short() {
		t.Skip("it starts Godot 3")
	}
	path, err := exec.LookPath(cmp.Or(os.Getenv("GODOT3"), "godot3-server"))
	if err != nil {
		arena.Missing(t, "Godot 3 is missing: install Debian's godot3-server, or name a headless build in $GODOT3")
	}
	return engine{program.Start(t, path, append([]string{"--path", "../../testdata/godot3"}, args...)...), t}
}

// expectNoErrors looks at what the engine has logged so far.
func (e engine) expectNoErrors() {
	e.t.Helper()
	arena.ExpectNoErrors(e.t, "the engine", e.Process)
}

// serve starts the game's server, and waits until its port is open.
func serve(t testing.TB, args ...string) (engine, netip.AddrPort) {
	t.Helper()
	address := arena.FreePort(t)
	e := startEngine(t, append(args, "--role=server", "--seconds=600", fmt.Sprint("--port=", address.Port()))...)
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

func play(t testing.TB, address netip.AddrPort, seconds int, args ...string) engine {
	t.Helper()
	return startEngine(t, append(args, "--role=client", fmt.Sprint("--port=", address.Port()), fmt.Sprint("--seconds=", seconds))...)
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

func (e engine) result() (r result) {
	e.t.Helper()
	e.Wait() // the line says more than the status
	e.Read(`"objects_seen"`, &r)
	return r
}

// expectPlayed checks a client that should have seen a number of objects.
func (e engine) expectPlayed(objects int) result {
	e.t.Helper()
	r := e.result()
	if !r.Joined || !r.InOrder || r.Unknown > 0 || r.Seen != objects || r.Updates <= objects || r.Chats == 0 || r.Pongs == 0 {
		e.t.Errorf("with %d objects the client reports %+v", objects, r)
	}
	e.expectNoErrors()
	return r
}
