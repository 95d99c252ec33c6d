package gns

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/gnspeer"
	"snaprelay/world"
)

func TestMain(m *testing.M) {
	gnspeer.Enter()
	program.Main(m, 3)
}

// start runs relay-gns, and returns where it listens.
func start(t *testing.T, args ...string) (*program.Process, netip.AddrPort) {
	t.Helper()
	gnspeer.Require(t)
	words := gnspeer.Command(t, program.Go(t, "cmd/relay", "gns"))
	p := program.Start(t, words[0], append(words[1:], args...)...)
	return p, p.Address()
}

// config writes a config. Its listener's keys start with the transport.
func config(t *testing.T, hostTransport string, host netip.AddrPort, listener, rest string) string {
	path := filepath.Join(t.TempDir(), "relay.yaml")
	text := fmt.Sprintf("upstream: {transport: %s, address: '%v'}\nlisten: [{address: '127.0.0.1:0', transport: %s}]\n%s", hostTransport, host, listener, rest)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func relay(t *testing.T, hostTransport string, host netip.AddrPort, listener, rest string) netip.AddrPort {
	_, address := start(t, "run", "--config", config(t, hostTransport, host, listener, rest))
	return address
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// end is a game's end of a connection, on either transport.
type end interface {
	send(world.Message)
	next() world.Message
	close(reason uint32)
	// reason waits for the other end to close.
	reason() uint32
}

type gnsEnd struct {
	*gnspeer.Peer
	read int
}

func (e *gnsEnd) send(m world.Message) { e.Send(0, m) }
func (e *gnsEnd) close(reason uint32)  { e.Do("close 0 %d goodbye", reason) }

func (e *gnsEnd) next() world.Message {
	e.read++
	return e.AwaitMessages(e.read)[e.read-1].Message
}

func (e *gnsEnd) reason() (reason uint32) {
	_, _ = fmt.Sscan(e.Await("disconnect", 0).Text, &reason) // zero is no reason that a test expects
	return reason
}

type enetEnd struct {
	t *testing.T
	adapters.Conn
	inbox []world.Message
	ended error
}

func enetHost(t *testing.T) (netip.AddrPort, func() *enetEnd) {
	l, err := enet.Listen("127.0.0.1:0", enet.Options{HoldThrottle: true})
	check(t, err)
	t.Cleanup(func() { l.Close() })
	return l.Addr(), func() *enetEnd {
		conn, err := l.Accept(patiently(t))
		check(t, err)
		return &enetEnd{t: t, Conn: conn}
	}
}

func enetClient(t *testing.T, to netip.AddrPort, hello adapters.Hello) *enetEnd {
	conn, err := enet.Dialer(to.String(), enet.Options{HoldThrottle: true})(patiently(t), hello)
	check(t, err)
	t.Cleanup(func() { conn.Close(t.Context(), 0) })
	return &enetEnd{t: t, Conn: conn}
}

func (e *enetEnd) send(m world.Message) {
	check(e.t, e.Send(m))
	e.Flush()
}

func (e *enetEnd) close(reason uint32) { e.Close(patiently(e.t), reason) }

func (e *enetEnd) receiveUntil(done func() bool) {
	for ctx := patiently(e.t); !done(); {
		check(e.t, e.ended)
		select {
		case <-e.Ready():
			e.inbox, e.ended = e.Receive(e.inbox)
		case <-ctx.Done():
			e.t.Fatal("nothing more arrives")
		}
	}
}

func (e *enetEnd) next() (m world.Message) {
	e.receiveUntil(func() bool { return len(e.inbox) > 0 })
	m, e.inbox = e.inbox[0], e.inbox[1:]
	return m
}

func (e *enetEnd) reason() uint32 {
	e.receiveUntil(func() bool { return e.ended != nil })
	ended, _ := errors.AsType[*adapters.Ended](e.ended)
	return ended.Data
}
