package integration

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/adapters/memory"
	"snaprelay/conf"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/serve/server"
	"snaprelay/internal/serve/transports"
	"snaprelay/world"
)

const (
	// patience is how long a test waits for something that must happen.
	patience = time.Minute
	// transferPatience allows for pion under the race detector, which takes about a millisecond for each datagram.
	transferPatience = 3 * time.Minute
	anyPort          = "127.0.0.1:0"
)

var (
	twoChannels = adapters.Hello{Channels: 2}
	clean       = netem.Link{}
	blackout    = netem.Link{Loss: 1}
)

// setup says how a rig differs from a pass-through relay between stock ENet peers.
type setup struct {
	game               string
	config             string // top-level YAML
	upstream, listener string // further keys of those two sections, as in "checksum: true"
	host, client       enet.Options
	hostLink           *netem.Link   // nil: the relay reaches the host with no proxy between
	connectTimeout     time.Duration // of relay connect

	hostTransport string         // ENet by default
	route         route          // of the players who join, and with it the first listener's transport
	beside        []string       // the transports of further listeners
	hello         adapters.Hello // of the players who join; two channels by default
}

// rig is a relay with a host behind it. Each player reaches it over a link of its own.
type rig struct {
	setup
	t         testing.TB
	host      adapters.Listener
	hostProxy *link
	front     *memory.Listener // the relay's, on a virtual route
	relay     *server.Server
	cfg       *conf.Config
	log       *program.Log
	playerLog *program.Log // of every relay connect
	joined    uint64
}

func start(t testing.TB, s setup) *rig {
	t.Helper()
	r := &rig{setup: s, t: t, host: s.listenAsHost(t), log: program.NewLog(t), playerLog: program.NewLog(t)}
	upstream := r.host.Addr()
	if s.hostLink != nil {
		r.hostProxy = newLink(t, upstream, *s.hostLink, 0)
		upstream = r.hostProxy.Addr()
	}
	var err error
	r.cfg, err = conf.Parse("rig.yaml", s.yaml(upstream))
	must(t, err)
	if s.route.virtual {
		r.relay, err = r.startInMemory()
	} else {
		r.relay, err = server.Start(r.cfg, zerolog.New(r.log))
	}
	must(t, err)
	t.Cleanup(func() {
		must(t, r.relay.Close())
		for counter, n := range r.relay.Stats().Lifetime.Counters {
			if t.Failed() && n > 0 {
				t.Logf("%v: %d", world.Counter(counter), n)
			}
		}
	})
	return r
}

func (s setup) yaml(upstream netip.AddrPort) []byte {
	text := fmt.Appendf(nil, "game: %s\n%s\nupstream:\n  transport: %s\n  address: %s\n  %s\nlisten:\n",
		cmp.Or(s.game, "none"), s.config, cmp.Or(s.hostTransport, conf.ENet), upstream, s.upstream)
	for _, transport := range append([]string{cmp.Or(s.route.transport, conf.ENet)}, s.beside...) {
		text = fmt.Appendf(text, "  - transport: %s\n    address: %s\n    output: %s\n    %s\n", transport, anyPort, s.route.output(), s.listener)
	}
	return text
}

func (s setup) listenAsHost(t testing.TB) adapters.Listener {
	t.Helper()
	if s.route.virtual {
		return listenInMemory(t, memory.Options{})
	}
	if s.hostTransport == "" {
		return listen(t, s.host)
	}
	e := conf.DefaultEndpoint()
	e.Transport, e.Address = s.hostTransport, anyPort
	listener, err := transports.Listen(e, transports.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	return listener
}

func listen(t testing.TB, o enet.Options) adapters.Listener {
	t.Helper()
	listener, err := enet.Listen(anyPort, o)
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	return listener
}

func dial(address netip.AddrPort, o enet.Options, hello adapters.Hello) (adapters.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return enet.Dialer(address.String(), o)(ctx, hello)
}

func accept(t testing.TB, listener adapters.Listener) adapters.Conn {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	conn, err := listener.Accept(ctx)
	must(t, err)
	return conn
}

// connect opens a client's connection to the relay. The link loses nothing until the handshake is over.
func (r *rig) connect(l netem.Link, hello adapters.Hello) (adapters.Conn, *link) {
	r.t.Helper()
	if r.route.virtual {
		return r.connectInMemory(l, hello)
	}
	r.joined++
	path := newLink(r.t, netip.MustParseAddrPort(r.listenerFor(r.route).Address), netem.Link{Delay: l.Delay}, r.joined)
	conn := r.dialBy(r.route, path.Addr(), hello)
	if r.route.connect && l.Loss > 0 {
		r.playerLog.Await(`"connected"`)
	}
	path.become(l)
	return conn, path
}

// player is both ends of one relayed connection.
type player struct {
	client, host *peer
	link         *link
}

func (r *rig) join(l netem.Link) player { return r.joinWith(l, cmp.Or(r.hello, twoChannels)) }

func (r *rig) joinWith(l netem.Link, hello adapters.Hello) player {
	r.t.Helper()
	conn, path := r.connect(l, hello)
	p := player{client: newPeer(r.t, conn), host: newPeer(r.t, accept(r.t, r.host)), link: path}
	r.t.Cleanup(func() { path.become(clean) }) // so that nobody's goodbye has to time out
	return p
}

// joinAt connects a player with no emulated link, to a host or to a relay in front of it.
func joinAt(t testing.TB, address netip.AddrPort, host adapters.Listener) player {
	t.Helper()
	conn, err := dial(address, enet.Options{}, twoChannels)
	must(t, err)
	return player{client: newPeer(t, conn), host: newPeer(t, accept(t, host))}
}

func (r *rig) count(c world.Counter) int { return int(r.relay.Stats().Lifetime.Counters[c]) }

func (r *rig) awaitPlayers(n int) {
	r.t.Helper()
	await(r.t, fmt.Sprintf("the relay has %d players", n), func() bool { return len(r.relay.Stats().Players) == n })
}

// downstream returns the relay's figures for the link to its only player.
func (r *rig) downstream() adapters.Stats {
	r.t.Helper()
	players := r.relay.Stats().Players
	if len(players) != 1 {
		r.t.Fatalf("the relay has %d players, want 1", len(players))
	}
	return players[0].Downstream
}

// link is an emulated path that is the same in both directions.
type link struct {
	*netem.Proxy // nil on a virtual route
	set          func(up, down netem.Link)
	offered      func() (up, down uint64)
}

func newLink(t testing.TB, target netip.AddrPort, l netem.Link, seed uint64) *link {
	t.Helper()
	proxy, err := netem.NewProxy(target, l, l, seed)
	must(t, err)
	t.Cleanup(proxy.Close)
	return &link{proxy, proxy.Set, proxy.Offered}
}

func (l *link) become(to netem.Link) { l.set(to, to) }

// downBytes returns the wire bytes that have entered the link on their way from the host's side.
func (l *link) downBytes() int {
	_, n := l.offered()
	return int(n)
}

// withhold loses every datagram that contains the marker, until release is called.
func (l *link) withhold(marker string) (release func()) {
	l.Filter(func(_ bool, datagram []byte) bool { return !bytes.Contains(datagram, []byte(marker)) })
	return func() { l.Filter(nil) }
}

// skipIfShort leaves a test to the whole suite.
func skipIfShort(t *testing.T, why string) {
	t.Helper()
	if testing.Short() {
		t.Skip(why)
	}
}

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	awaitWithin(t, patience, what, done)
}

func awaitWithin(t testing.TB, limit time.Duration, what string, done func() bool) {
	t.Helper()
	if !happens(limit, done) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func happens(within time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(within); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inBackground runs a job until the test ends.
func inBackground(t testing.TB, job func(ctx context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { job(t.Context()) })
	t.Cleanup(running.Wait)
}
