package webrtc

import (
	"net"
	"net/netip"
	"sync"
	"sync/atomic"

	"snaprelay/adapters/internal/udp"

	"github.com/pion/ice/v4"
	"github.com/pion/logging"
)

// silent keeps pion from writing to standard error whenever a peer sends something odd.
var silent = &logging.DefaultLoggerFactory{DefaultLogLevel: logging.LogLevelDisabled}

// socket is a UDP port that connections share.
type socket struct {
	port  *port
	mux   ice.UDPMux
	bound netip.AddrPort
	junk  atomic.Uint64 // datagrams that belong to no connection
}

func newSocket(p *port) *socket {
	s := &socket{port: p, bound: p.Addr()}
	s.mux = ice.NewUDPMuxDefault(ice.UDPMuxParams{
		UDPConn:           s.port,
		Logger:            badSTUN{silent.NewLogger("mux"), &s.junk},
		OnUnhandledPacket: func([]byte, netip.AddrPort) { s.junk.Add(1) },
	})
	return s
}

// share is one connection's view of a socket. It decides which candidates pion
// gathers, and counts the bytes that the connection puts on the wire.
type share struct {
	*socket
	wire  atomic.Uint64
	heard atomic.Uint64 // as wire, for what arrives
	pacer pacer
	route route

	mu         sync.Mutex
	candidates []netip.AddrPort
}

// advertise sets the candidates that the next restart of ICE gathers.
func (s *share) advertise(candidates []netip.AddrPort) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.candidates = candidates
}

func (s *share) GetListenAddresses() (addresses []net.Addr) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, candidate := range s.candidates {
		addresses = append(addresses, net.UDPAddrFromAddrPort(candidate))
	}
	return addresses
}

func (s *share) GetConn(ufrag string, candidate net.Addr) (net.PacketConn, error) {
	if !s.bound.Addr().IsUnspecified() { // such a mux answers only to its own address
		candidate = net.UDPAddrFromAddrPort(s.bound)
	}
	conn, err := s.mux.GetConn(ufrag, candidate)
	if err != nil {
		return nil, err
	}
	return paced{routed{conn, s}, &s.pacer}, nil
}

func (s *share) RemoveConnByUfrag(ufrag string) { s.mux.RemoveConnByUfrag(ufrag) }

// Close leaves the socket to its owner.
func (*share) Close() error { return nil }

func (s *share) count(datagram []byte, to netip.AddrPort) {
	s.wire.Add(uint64(len(datagram) + udpAndIPHeaders(to)))
}

func (s *share) write(datagram []byte, to netip.AddrPort) {
	s.count(datagram, to)
	_, _ = s.port.WriteToAddrPort(datagram, to) // a failure is one more lost datagram
}

func udpAndIPHeaders(to netip.AddrPort) int {
	if to.Addr().Is6() {
		return 8 + 40
	}
	return 8 + 20
}

func addrPortOf(address net.Addr) netip.AddrPort {
	if a, ok := address.(interface{ AddrPort() netip.AddrPort }); ok {
		return udp.Unmapped(a.AddrPort())
	}
	return netip.AddrPort{}
}
