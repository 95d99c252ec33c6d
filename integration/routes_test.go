package integration

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/edge/connect"
	"snaprelay/internal/serve/transports"
)

var (
	everyTransport = []string{conf.ENet, conf.WebRTC, conf.Steam}
	framesOverENet = route{transport: conf.ENet, connect: true, frames: true}
	noProxy        = netip.AddrPort{}
)

// route is how a player reaches the relay. The zero route is a stock ENet client's.
type route struct {
	transport string
	connect   bool // a stock ENet client behind relay connect
	frames    bool // which needs connect
	virtual   bool // on the in-memory transport, inside a synctest bubble
	token     string
}

func (via route) String() string {
	switch {
	case via.virtual:
		return via.output() + " on virtual time"
	case via.frames:
		return "frames over " + via.transport
	case via.connect:
		return "relay connect over " + via.transport
	}
	return via.transport
}

func (via route) output() string {
	if via.frames {
		return conf.Frames
	}
	return conf.Native
}

func onRoutes(t *testing.T, connect bool, test func(*testing.T, route)) {
	for _, transport := range everyTransport {
		on(t, test, route{transport: transport, connect: connect})
	}
}

func onFrameRoutes(t *testing.T, test func(*testing.T, route)) {
	for _, transport := range everyTransport {
		on(t, test, route{transport: transport, connect: true, frames: true})
	}
}

// onEachOutput runs a test over ENet, with a stock client on its own and with one that is sent frames.
func onEachOutput(t *testing.T, test func(*testing.T, route)) {
	on(t, test, route{transport: conf.ENet}, framesOverENet)
}

func on(t *testing.T, test func(*testing.T, route), routes ...route) {
	for _, via := range routes {
		t.Run(via.String(), func(t *testing.T) {
			t.Parallel()
			test(t, via)
		})
	}
}

// onEveryRoute runs a test over each transport, directly and through relay connect, and with frames.
// The quick suite has each transport and each of those once.
func onEveryRoute(t *testing.T, test func(*testing.T, route)) {
	if testing.Short() {
		on(t, test, route{transport: conf.WebRTC}, route{transport: conf.Steam, connect: true}, framesOverENet)
		return
	}
	onRoutes(t, false, test)
	onRoutes(t, true, test)
	onFrameRoutes(t, test)
}

// listenerFor returns the settings with which to dial the route's listener.
func (r *rig) listenerFor(via route) conf.Endpoint {
	e := conf.DefaultEndpoint()
	e.Transport, e.WebRTC.Token.Value = cmp.Or(via.transport, conf.ENet), via.token
	e.Compression, e.Checksum = cmp.Or(r.client.Compression, e.Compression), r.client.Checksum
	i := slices.IndexFunc(r.cfg.Listen, func(l conf.Listener) bool { return l.Transport == e.Transport })
	e.Address, e.Steam = r.relay.Addrs()[i].String(), r.cfg.Listen[i].Steam
	return e
}

// dialBy connects a game client to the relay, through a proxy if one is given.
func (r *rig) dialBy(via route, proxy netip.AddrPort, hello adapters.Hello) adapters.Conn {
	r.t.Helper()
	conn, err := r.tryDial(via, proxy, hello)
	must(r.t, err)
	return conn
}

// expectTurnedAway checks that a game client is told that it has failed, and never that it has connected.
func (r *rig) expectTurnedAway(via route) {
	r.t.Helper()
	began := time.Now()
	if conn, err := r.tryDial(via, noProxy, twoChannels); err == nil {
		newPeer(r.t, conn)
		r.t.Error("the client was told that it had connected")
	} else if time.Since(began) >= patience {
		r.t.Errorf("the client was told nothing: %v", err)
	}
}

func (r *rig) tryDial(via route, proxy netip.AddrPort, hello adapters.Hello) (adapters.Conn, error) {
	r.t.Helper()
	e, options := r.listenerFor(via), transports.Options{Via: proxy, HoldThrottle: r.client.HoldThrottle}
	if via.connect {
		e, options = r.startConnect(e, proxy), transports.Options{}
	}
	options.MaxMessageBytes = r.client.MaxMessageBytes
	e.Transport = e.Carrier() // a game's own sending does not follow Steam's rules
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	return transports.Dialer(e, options)(ctx, hello)
}

// startConnect returns the local port of a new relay connect, which writes to playerLog.
func (r *rig) startConnect(relay conf.Endpoint, proxy netip.AddrPort) conf.Endpoint {
	r.t.Helper()
	log, local := zerolog.New(r.playerLog), conf.DefaultEndpoint()
	local.Address = anyPort
	listener, err := transports.Listen(local, transports.ForGame(log))
	must(r.t, err)
	options := transports.ForUpstream(log)
	options.Via = proxy
	client := connect.Start(connect.Options{
		Listener: listener, Relay: transports.Dialer(relay, options), Name: transports.URL(relay), ConnectTimeout: r.connectTimeout, Log: log,
	})
	r.t.Cleanup(func() { must(r.t, client.Close()) })
	local.Address = listener.Addr().String()
	return local
}

// withholdLarge loses every datagram above a size, until release is called. It works where the bytes are encrypted.
func (l *link) withholdLarge(size int) (release func()) {
	l.Filter(func(_ bool, datagram []byte) bool { return len(datagram) <= size })
	return func() { l.Filter(nil) }
}
