package webrtc

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	pion "github.com/pion/webrtc/v4"
	"golang.org/x/net/netutil"

	"snaprelay/adapters"
	"snaprelay/adapters/internal/arrivals"
	"snaprelay/adapters/internal/certs"
	"snaprelay/adapters/internal/udp"
)

const (
	requestTimeout = 10 * time.Second
	// pageTimeout is long enough for a game's download on a slow line.
	pageTimeout = 2 * time.Minute
	// spareSockets is how many TCP connections are served beyond one for each peer and two for each pending handshake.
	spareSockets = 1024
)

type listener struct {
	arrivals.Refusals
	options  Options
	public   netip.AddrPort
	servers  []pion.ICEServer
	socket   *socket
	http     *http.Server
	accepted chan adapters.Conn
	warnings warnings
	junk     junkRequests
	pair     *certs.Pair // nil without HTTPS
	sessions sync.Map    // of *session, by its secret
	attempts sync.Map    // of *reservation, by name

	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu            sync.Mutex
	peers, visits int
	pending       []*reservation // oldest first
}

// Listen takes offers on a TCP port, and carries all connections over the UDP port of the same number.
func Listen(address string, o Options) (adapters.Listener, error) {
	l, err := newListener(o)
	if err != nil {
		return nil, err
	}
	tcp, opened, err := bind(address)
	if err != nil {
		return nil, err
	}
	l.socket = newSocket(&port{Socket: opened})
	if bound := l.socket.bound.Addr(); l.public.IsValid() && l.public.Addr().Is4() != bound.Is4() && bound != netip.IPv6Unspecified() {
		return nil, errors.Join(fmt.Errorf("public address %s and %s are of different IP versions", o.PublicAddress, address), tcp.Close(), l.socket.mux.Close())
	}
	tcp = netutil.LimitListener(tcp, spareSockets+2*l.options.MaxPending+l.options.MaxPeers)
	if l.http.TLSConfig != nil {
		tcp = tls.NewListener(tcp, l.http.TLSConfig)
	}
	l.life, l.stop = context.WithCancel(context.Background())
	l.workers.Go(func() { _ = l.http.Serve(tcp) })
	if l.pair != nil {
		l.workers.Go(func() { l.pair.Follow(l.life, nil) })
	}
	return l, nil
}

func newListener(o Options) (l *listener, err error) {
	l = &listener{accepted: make(chan adapters.Conn), warnings: warnings{log: o.Log}}
	if l.options, err = o.complete(); err != nil {
		return nil, err
	}
	if l.public, err = o.publicAddress(); err != nil {
		return nil, err
	}
	if l.servers, err = o.iceServers(); err != nil {
		return nil, err
	}
	if err = o.checkOrigins(); err != nil {
		return nil, err
	}
	if l.options.Dialects, err = o.allDialects(); err != nil {
		return nil, err
	}
	if err = checkDialects(l.options.Dialects); err != nil {
		return nil, err
	}
	l.http = &http.Server{
		ReadTimeout:    requestTimeout,
		WriteTimeout:   pageTimeout,
		IdleTimeout:    requestTimeout,
		MaxHeaderBytes: 16 << 10,
	}
	l.junk.watch(l.http, l.routes(), &l.warnings)
	if o.CertFile != "" || o.KeyFile != "" {
		if l.pair, err = certs.Load(o.CertFile, o.KeyFile, o.Log); err != nil {
			return nil, err
		}
		l.http.TLSConfig = &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return l.pair.Current(), nil }}
	}
	return l, nil
}

// bind opens both ports. Given port 0, it looks for a number that is free for both.
func bind(address string) (net.Listener, *udp.Socket, error) {
	wanted, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, nil, err
	}
	version := ""
	if wanted.IP.To4() != nil { // or 0.0.0.0 would mean IPv6 too
		version = "4"
	}
	for attempt := 0; ; attempt++ {
		tcp, err := net.ListenTCP("tcp"+version, wanted)
		if err != nil {
			return nil, nil, err
		}
		opened, err := udp.Listen(tcp.Addr().String())
		if err == nil {
			limitUnsent(tcp)
			return tcp, opened, nil
		}
		tcp.Close()
		if wanted.Port != 0 || attempt == 16 { // Windows has several errors for a port that is taken
			return nil, nil, err
		}
	}
}

func (l *listener) Addr() netip.AddrPort { return l.socket.bound }

func (l *listener) Junk() uint64 { return l.socket.junk.Load() + l.junk.Load() }

func (l *listener) Accept(ctx context.Context) (adapters.Conn, error) {
	select {
	case c := <-l.accepted:
		return c, nil
	case <-l.life.Done():
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *listener) Close() error {
	l.mu.Lock() // no worker starts after this
	l.stop()
	l.mu.Unlock()
	err := l.http.Close()
	l.workers.Wait()
	return errors.Join(err, l.socket.mux.Close())
}

// candidates returns the addresses to advertise to the sender of a request.
func (l *listener) candidates(r *http.Request) []netip.AddrPort {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	reached := addrPortOf(local)
	if l.public.IsValid() {
		public := netip.AddrPortFrom(l.public.Addr(), cmp.Or(l.public.Port(), l.socket.bound.Port()))
		if reached.Addr().Is4() != public.Addr().Is4() { // the client may have no other IP version
			return []netip.AddrPort{public, reached}
		}
		return []netip.AddrPort{public}
	}
	candidates := []netip.AddrPort{reached}
	if !reached.Addr().IsLoopback() || !l.socket.bound.Addr().IsUnspecified() {
		return candidates
	}
	// The request came from a local browser, which may ignore loopback candidates, or through a reverse proxy.
	for _, other := range l.socket.mux.GetListenAddresses() {
		if address := addrPortOf(other); address.Addr().IsGlobalUnicast() {
			candidates = append(candidates, address)
		}
	}
	return candidates
}
