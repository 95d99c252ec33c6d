package secure

import (
	"context"
	"crypto/tls"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/dtls/v3"

	"snaprelay/adapters/internal/certs"
	"snaprelay/adapters/internal/udp"
)

// ServerConfig describes a listening socket.
type ServerConfig struct {
	Certificate *certs.Pair
	// MaxAssociations counts those whose handshake is finished.
	MaxAssociations int
	// Patience is how long a handshake may take, and then how long its client may take to connect.
	Patience time.Duration
	// Linger is how long an association outlasts its connections.
	Linger time.Duration
	// InUse returns the addresses that have a connection. It must take no lock that a writer holds.
	InUse func() map[netip.AddrPort]bool
	// Stray sees each datagram that no association takes.
	Stray func(udp.Datagram)
	// Failed hears why a handshake failed, if its address was verified.
	Failed func(netip.AddrPort, error)
}

// Server is a listening socket with DTLS.
type Server struct {
	config  ServerConfig
	socket  *udp.Socket
	options []dtls.ServerOption
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	started time.Time

	open sync.Map // of *visitor by address: read without a lock, and changed under mu

	mu      sync.Mutex
	pending map[netip.AddrPort]*visitor // an address keeps its open association until a new one is finished
	opened  int
}

// visitor is a server's association.
type visitor struct {
	association
	random  [randomSize]byte
	arrived time.Duration
	expires atomic.Int64 // a time.Duration, after which it needs a connection to stay
	dismiss context.CancelFunc
	gone    chan struct{}
}

// NewServer takes over a socket.
func NewServer(socket *udp.Socket, config ServerConfig) (*Server, error) {
	s := &Server{config: config, socket: socket, started: time.Now(), pending: map[netip.AddrPort]*visitor{}}
	for _, o := range commonOptions() {
		s.options = append(s.options, o)
	}
	if err := s.try(config.Certificate.Current()); err != nil {
		return nil, err
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s, nil
}

// try finds out whether pion can use a certificate.
func (s *Server) try(certificate *tls.Certificate) error {
	trial, err := s.associate(udp.Path{}, certificate)
	if err == nil {
		trial.end()
	}
	return err
}

func (s *Server) associate(path udp.Path, certificate *tls.Certificate) (association, error) {
	p := newPipe(s.socket, path)
	conn, err := dtls.ServerWithOptions(p, p.remote, append(slices.Clip(s.options), dtls.WithCertificates(*certificate))...)
	return association{p, conn}, err
}

func (s *Server) now() time.Duration { return time.Since(s.started) }

func (s *Server) find(remote netip.AddrPort) *visitor {
	found, _ := s.open.Load(remote)
	v, _ := found.(*visitor)
	return v
}

// Serve is that of udp.Socket, but each association calls handle on a goroutine of its own.
func (s *Server) Serve(handle func([]udp.Datagram), _ func()) {
	var sweeper sync.WaitGroup
	defer sweeper.Wait()
	sweeper.Go(s.sweep)
	sweeper.Go(func() { s.config.Certificate.Follow(s.ctx, s.try) })
	s.socket.Serve(func(datagrams []udp.Datagram) {
		for _, d := range datagrams {
			if !isRecord(d.Data) || !s.route(d, handle) {
				s.config.Stray(d)
			}
		}
	}, nil)
}

// route reports whether an association took the record.
func (s *Server) route(d udp.Datagram, handle func([]udp.Datagram)) bool {
	remote := d.Path.Remote
	if v := s.find(remote); v != nil && isEncrypted(d.Data) && d.Data[0] != handshake {
		v.put(d.Data)
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.pending[remote]
	if v == nil {
		v = s.find(remote)
	}
	if IsHello(d.Data) && (v == nil || v.random != randomOf(d.Data)) {
		v = s.admit(d, handle)
	}
	if v != nil {
		v.put(d.Data)
	}
	return v != nil
}

// admit starts a handshake, if there is room.
func (s *Server) admit(d udp.Datagram, handle func([]udp.Datagram)) *visitor {
	if s.ctx.Err() != nil || !s.roomForHandshake(d.Path.Remote) {
		return nil
	}
	a, err := s.associate(d.Path, s.config.Certificate.Current())
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(s.ctx)
	v := &visitor{association: a, random: randomOf(d.Data), arrived: s.now(), dismiss: cancel, gone: make(chan struct{})}
	s.pending[d.Path.Remote] = v
	s.workers.Go(func() { s.attend(ctx, v, handle) })
	return v
}

// attend is an association's whole life.
func (s *Server) attend(ctx context.Context, v *visitor, handle func([]udp.Datagram)) {
	defer close(v.gone)
	defer s.remove(v)
	defer v.end()
	limited, cancel := context.WithTimeout(ctx, s.config.Patience)
	err := v.shakeHands(limited)
	if cancel(); err != nil {
		if v.verified.Load() && ctx.Err() == nil {
			s.config.Failed(v.path.Remote, err)
		}
		return
	}
	replaced, ok := s.promote(v)
	if !ok {
		return
	}
	if replaced != nil {
		<-replaced.gone // handle takes one call at a time for a path
	}
	ended := make(chan struct{})
	context.AfterFunc(ctx, func() {
		v.end()
		close(ended)
	})
	v.deliver(handle)
	v.dismiss()
	<-ended // Close must keep the socket open for close_notify
}

func (s *Server) promote(v *visitor) (replaced *visitor, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	remote := v.path.Remote
	if s.pending[remote] != v {
		return nil, false
	}
	if replaced = s.find(remote); replaced != nil {
		s.drop(replaced)
	}
	if !s.roomForAssociation() {
		return nil, false
	}
	delete(s.pending, remote)
	v.expires.Store(int64(s.now() + s.config.Patience))
	s.open.Store(remote, v)
	s.opened++
	return replaced, true
}

func (s *Server) remove(v *visitor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop(v)
}

func (s *Server) drop(v *visitor) {
	if v.dismiss(); s.pending[v.path.Remote] == v {
		delete(s.pending, v.path.Remote)
	} else if s.open.CompareAndDelete(v.path.Remote, v) {
		s.opened--
	}
}

// Write never blocks. It drops what is for an address without an association.
func (s *Server) Write(to udp.Path, datagrams [][]byte) {
	if v := s.find(to.Remote); v != nil {
		v.expires.Store(int64(s.now() + s.config.Linger))
		v.write(datagrams)
	}
}

// Addr returns the local address.
func (s *Server) Addr() netip.AddrPort { return s.socket.Addr() }

// Close tells every client, and ends Serve.
func (s *Server) Close() error {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.workers.Wait()
	return s.socket.Close()
}
