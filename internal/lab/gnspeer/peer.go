// Package gnspeer runs the real GameNetworkingSockets as a stock client or host on loopback, for tests.
// Its functions skip the test under -short, and where the library cannot be had.
package gnspeer

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"io"
	"net"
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

	"snaprelay/world"
)

const patience = time.Minute

// Peer is a process that ends with its test. Its connections are numbered from 0, so a client's is 0.
type Peer struct {
	t     testing.TB
	stdin io.WriteCloser

	mu       sync.Mutex
	events   []Event
	messages []Message
}

// Event is a request, a connect, a disconnect, or a refused send.
type Event struct {
	Kind string
	Conn int
	// Text is a request's identity, or a disconnect's reason and its text.
	Text string
}

// Message is one that has arrived. Its channel is the lane, and an unreliable one is Unsequenced.
type Message struct {
	world.Message
	Conn int
	At   time.Time
}

// Start runs a peer that has no connection yet.
func Start(t testing.TB) *Peer {
	t.Helper()
	path := filepath.Join(t.TempDir(), "peer")
	words := Command(t, path)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	program, err := compiled()
	check(err)
	check(os.WriteFile(path, program, 0o700))
	cmd, p := exec.CommandContext(t.Context(), words[0], words[1:]...), &Peer{t: t}
	cmd.Stderr = os.Stderr
	p.stdin, err = cmd.StdinPipe()
	check(err)
	stdout, err := cmd.StdoutPipe()
	check(err)
	check(cmd.Start())
	var reading sync.WaitGroup
	reading.Go(func() { p.read(stdout) })
	t.Cleanup(func() {
		reading.Wait()
		_ = cmd.Wait() // it was killed
	})
	p.Await("ready", 0)
	return p
}

// Join runs a client, and returns once it has connected.
func Join(t testing.TB, to netip.AddrPort) *Peer {
	t.Helper()
	p := Start(t)
	p.Do("connect %v", to)
	p.Await("connect", 0)
	return p
}

// Listen opens a free port, on which every request is accepted.
func (p *Peer) Listen() netip.AddrPort {
	p.t.Helper()
	free, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		p.t.Fatal(err)
	}
	address := netip.MustParseAddrPort(free.LocalAddr().String())
	free.Close()
	p.Do("listen %v", address)
	p.Await("listening", 1)
	return address
}

// Do gives a command: "connect ADDRESS", "hold" to leave requests unanswered, "accept CONN",
// "close CONN REASON TEXT", or "set KEY VALUE" for one of the library's global options.
func (p *Peer) Do(format string, args ...any) {
	if _, err := fmt.Fprintf(p.stdin, format+"\n", args...); err != nil {
		p.t.Errorf("the GameNetworkingSockets peer has gone: %v", err)
	}
}

// SetRate replaces the library's 256 KiB/s.
func (p *Peer) SetRate(bytesPerSecond int) { p.Do("set 10 %d\nset 11 %[1]d", bytesPerSecond) }

// Send sends a message at once, on the lane of its channel.
func (p *Peer) Send(conn int, m world.Message) {
	mode := 'u'
	if m.Delivery == world.Reliable {
		mode = 'r'
	}
	p.Do("send %d %d %c %x", conn, m.Channel, mode, m.Data)
}

// Messages returns all that have arrived.
func (p *Peer) Messages() []Message {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clip(p.messages)
}

// Find returns the first event of a kind on a connection.
func (p *Peer) Find(kind string, conn int) (Event, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.events {
		if e.Kind == kind && e.Conn == conn {
			return e, true
		}
	}
	return Event{}, false
}

// Await waits for what Find returns.
func (p *Peer) Await(kind string, conn int) (e Event) {
	p.t.Helper()
	p.Until(kind, func() (found bool) { e, found = p.Find(kind, conn); return found })
	return e
}

// AwaitMessages waits until at least so many have arrived, and returns all.
func (p *Peer) AwaitMessages(count int) []Message {
	p.t.Helper()
	p.Until(fmt.Sprint(count, " messages"), func() bool { return len(p.Messages()) >= count })
	return p.Messages()
}

// Until fails the test if something does not come about.
func (p *Peer) Until(what string, done func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.t.Fatalf("gave up waiting for %s, after %d messages and %v", what, len(p.messages), p.events[:min(len(p.events), 20)])
		}
	}
}

func (p *Peer) read(stdout io.Reader) {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 2<<20)
	for lines.Scan() {
		words := append(strings.SplitN(lines.Text(), " ", 3), "", "")
		conn, _ := strconv.Atoi(words[1])
		p.mu.Lock()
		if rest := strings.Split(words[2], " "); words[0] == "message" && len(rest) == 3 {
			lane, _ := strconv.Atoi(rest[0])
			m := world.Message{Channel: uint8(lane)}
			if m.Data, _ = hex.DecodeString(rest[2]); rest[1] == "u" {
				m.Delivery = world.Unsequenced
			}
			p.messages = append(p.messages, Message{m, conn, time.Now()})
		} else {
			p.events = append(p.events, Event{words[0], conn, words[2]})
		}
		p.mu.Unlock()
	}
}
