package webrtc

import (
	"net"
	"net/netip"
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

func newSocket(opened *udp.Socket) *socket {
	s := &socket{port: &port{Socket: opened}, bound: opened.Addr()}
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
	candidates []netip.AddrPort
	wire       atomic.Uint64
	pacer      pacer
}

func (s *share) GetListenAddresses() (addresses []net.Addr) {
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
	return paced{meter{conn, &s.wire}, &s.pacer}, nil
}

func (s *share) RemoveConnByUfrag(ufrag string) { s.mux.RemoveConnByUfrag(ufrag) }

// Close leaves the socket to its owner.
func (*share) Close() error { return nil }

type meter struct {
	net.PacketConn
	wire *atomic.Uint64
}

func (m meter) WriteTo(datagram []byte, to net.Addr) (int, error) {
	m.wire.Add(uint64(len(datagram) + udpAndIPHeaders(addrPortOf(to))))
	return m.PacketConn.WriteTo(datagram, to)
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
