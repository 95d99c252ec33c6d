package operations

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/internal/serve/server"
	"snaprelay/internal/serve/transports"
	"snaprelay/world"
)

const (
	// patience outlasts the half minute in which ENet gives up on a silent peer.
	patience = 45 * time.Second
	anyPort  = "127.0.0.1:0"
)

var (
	everyTransport = []string{conf.ENet, conf.WebRTC, conf.Steam}
	twoChannels    = adapters.Hello{Channels: 2}
)

func TestMain(m *testing.M) {
	// These tests spend their time waiting, so more of them fit than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

// rig is a relay with a listener of every transport, and a libenet host behind it.
type rig struct {
	*server.Server
	t    *testing.T
	host adapters.Listener
	log  logBook
}

func start(t *testing.T, config string) *rig {
	t.Helper()
	host := hostOn(t, anyPort)
	r := relayTo(t, "{address: '"+host.Addr().String()+"'}", config)
	r.host = host
	return r
}

func relayTo(t *testing.T, upstream, config string) *rig {
	t.Helper()
	r := &rig{t: t}
	var err error
	r.Server, err = server.Start(configFor(t, upstream, config, everyTransport...), zerolog.New(&r.log))
	must(t, err)
	t.Cleanup(r.stop)
	return r
}

func configFor(t *testing.T, upstream, config string, listeners ...string) *conf.Config {
	t.Helper()
	text := fmt.Appendf(nil, "%s\nupstream: %s\nlisten:\n", config, upstream)
	for _, transport := range listeners {
		text = fmt.Appendf(text, "  - {transport: %s, address: '%s'}\n", transport, anyPort)
	}
	cfg, err := conf.Parse("rig.yaml", text)
	must(t, err)
	return cfg
}

func (r *rig) stop() {
	if err := r.Close(); err != nil {
		r.t.Error(err)
	}
	if r.t.Failed() {
		r.t.Log("log:\n" + strings.Join(r.log.lines(), ""))
	}
}

func hostOn(t *testing.T, address string) adapters.Listener {
	t.Helper()
	host, err := enet.Listen(address, enet.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, host.Close()) })
	return host
}

// endpoint returns how a game's own client reaches one of the listeners.
func (r *rig) endpoint(transport string) conf.Endpoint {
	e := conf.DefaultEndpoint()
	for i, l := range r.Config().Listen {
		if l.Transport == transport {
			e.Transport, e.Address = l.Carrier(), r.Addrs()[i].String()
		}
	}
	return e
}

func (r *rig) dial(transport string, o transports.Options) *peer {
	r.t.Helper()
	conn, err := transports.Dialer(r.endpoint(transport), o)(patient(r.t), twoChannels)
	must(r.t, err)
	return newPeer(r.t, conn)
}

// expectTurnedAway checks that a client is refused: in its handshake, unless that cannot be held.
func (r *rig) expectTurnedAway(transport string, o transports.Options) {
	r.t.Helper()
	if transport == conf.WebRTC {
		r.dial(transport, o).awaitEnd()
	} else if r.knock(transport, o) != nil {
		r.t.Error("the client was told that it had connected")
	}
}

// knock returns nil if the relay refuses the handshake.
func (r *rig) knock(transport string, o transports.Options) *peer {
	r.t.Helper()
	conn, err := transports.Dialer(r.endpoint(transport), o)(patient(r.t), twoChannels)
	if errors.As(err, new(*adapters.Ended)) {
		return nil
	}
	must(r.t, err)
	return newPeer(r.t, conn)
}

// from makes an ENet client come from an address of its own.
func from(t *testing.T, address string) transports.Options {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has all of 127.0.0.0/8")
	}
	return transports.Options{Source: netip.MustParseAddr(address)}
}

// player is both ends of one relayed connection.
type player struct{ client, host *peer }

func (r *rig) join(transport string) player { return r.joinWith(transport, transports.Options{}) }

func (r *rig) joinWith(transport string, o transports.Options) player {
	r.t.Helper()
	return player{r.dial(transport, o), r.accept()}
}

func (r *rig) accept() *peer {
	r.t.Helper()
	conn, err := r.host.Accept(patient(r.t))
	must(r.t, err)
	return newPeer(r.t, conn)
}

func (p player) expectServed() {
	p.client.t.Helper()
	p.client.send(events(1, 20)...)
	p.host.expect(events(1, 20)...)
	p.host.send(events(2, 30)...)
	p.client.expect(events(2, 30)...)
}

func (r *rig) awaitPlayers(n int) {
	r.t.Helper()
	await(r.t, fmt.Sprintf("the relay has %d players", n), func() bool { return len(r.Players()) == n })
}

func (r *rig) expectRefused(why server.Refusal, n uint64) {
	r.t.Helper()
	if refused := r.Stats().Refused; refused[why] != n {
		r.t.Errorf("refused %v, want %d for %s", refused, n, why)
	}
}

func (r *rig) awaitLog(phrases ...string) {
	r.t.Helper()
	await(r.t, fmt.Sprintf("a line of the log has %q", phrases), func() bool { return len(r.log.lines(phrases...)) > 0 })
}

// peer is a host's or a client's end of a connection.
type peer struct {
	adapters.Conn
	t     *testing.T
	inbox []world.Message
	ended error
	close sync.Once
}

func newPeer(t *testing.T, conn adapters.Conn) *peer {
	p := &peer{Conn: conn, t: t}
	t.Cleanup(func() { p.leave(100 * time.Millisecond) })
	return p
}

func (p *peer) leave(timeout time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	p.close.Do(func() { p.Close(ctx, 0) })
}

func (p *peer) send(messages ...world.Message) {
	p.t.Helper()
	for _, m := range messages {
		must(p.t, p.Send(m))
	}
	p.Flush()
}

func (p *peer) poll() (open bool) {
	p.inbox, p.ended = p.Receive(p.inbox)
	return p.ended == nil
}

// expect takes exactly these messages, in this order, as the next to arrive.
func (p *peer) expect(want ...world.Message) {
	p.t.Helper()
	await(p.t, fmt.Sprintf("%d messages arrive", len(want)), func() bool { return !p.poll() || len(p.inbox) >= len(want) })
	if len(p.inbox) != len(want) {
		p.t.Fatalf("%d messages arrived, want %d (%v)", len(p.inbox), len(want), p.ended)
	}
	for i, m := range p.inbox {
		if !bytes.Equal(m.Data, want[i].Data) {
			p.t.Fatalf("message %d starts with %.8x, want %.8x", i, m.Data, want[i].Data)
		}
	}
	p.inbox = nil
}

func (p *peer) awaitEnd() {
	p.t.Helper()
	await(p.t, "the connection ends", func() bool { return !p.poll() })
}

// events returns n different reliable messages. To Tessera they are a game's Custom messages.
func events(n, size int) []world.Message {
	messages := make([]world.Message, n)
	for i := range messages {
		messages[i].Data = append(binary.LittleEndian.AppendUint32([]byte{6, 10}, uint32(i)), make([]byte, size-6)...)
	}
	return messages
}

type logBook struct {
	mu      sync.Mutex
	entries []string
}

func (b *logBook) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.entries = append(b.entries, string(line))
	return len(line), nil
}

// lines returns those that contain all the phrases.
func (b *logBook) lines(phrases ...string) (found []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
entries:
	for _, line := range b.entries {
		for _, phrase := range phrases {
			if !strings.Contains(line, phrase) {
				continue entries
			}
		}
		found = append(found, line)
	}
	return found
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for ctx := patient(t); !done(); time.Sleep(2 * time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onEveryTransport(t *testing.T, test func(t *testing.T, transport string)) {
	for _, transport := range everyTransport {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			test(t, transport)
		})
	}
}
