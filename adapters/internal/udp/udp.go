// Package udp is the socket under the transports. It reads and writes in batches where the system can,
// and answers from the address that was dialled.
package udp

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// MaxDatagram is the longest datagram that is handed over whole. A longer one is cut to one byte more.
	// It is the largest of ENet, inside a DTLS record.
	MaxDatagram = 4096 + 37

	// socketBuffer is asked for in each direction. The system may grant less.
	socketBuffer = 4 << 20
	// errorPause keeps a read error that repeats from taking a core.
	errorPause = time.Millisecond
)

// Path is the two ends of a datagram. An IPv4 address is never mapped into IPv6.
type Path struct {
	Remote netip.AddrPort
	// Local is the address that was dialled. It is invalid where the system does not tell.
	Local netip.Addr

	scope uint32 // the interface of a link-local Remote
}

// Datagram is what arrived, and how.
type Datagram struct {
	Data []byte
	Path Path
}

// Socket is a UDP port.
type Socket struct {
	conn   *net.UDPConn
	raw    syscall.RawConn
	bound  netip.AddrPort
	remote netip.AddrPort // valid if dialed
	closed atomic.Bool
	// tellsLocal says that the system reports where each datagram was sent.
	tellsLocal bool
	controls   []byte // for readOne
	system
}

// Listen binds HOST:PORT. 0.0.0.0 is IPv4 only, and [::] or an empty host is both IPv4 and IPv6.
func Listen(address string) (*Socket, error) {
	local, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return nil, err
	}
	network := "udp"
	if local.IP.To4() != nil { // or 0.0.0.0 would mean IPv6 too
		network = "udp4"
	}
	conn, err := net.ListenUDP(network, local)
	if err != nil {
		return nil, err
	}
	return open(conn, netip.AddrPort{})
}

// Dial opens a socket that talks to remote alone. It sends from source, if that is valid.
func Dial(remote netip.AddrPort, source netip.Addr) (*Socket, error) {
	remote = Unmapped(remote)
	var local *net.UDPAddr
	if source.IsValid() {
		local = net.UDPAddrFromAddrPort(netip.AddrPortFrom(source.Unmap(), 0))
	}
	conn, err := net.DialUDP("udp", local, net.UDPAddrFromAddrPort(remote))
	if err != nil {
		return nil, err
	}
	return open(conn, remote)
}

func open(conn *net.UDPConn, remote netip.AddrPort) (*Socket, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	_ = conn.SetReadBuffer(socketBuffer)
	_ = conn.SetWriteBuffer(socketBuffer)
	s := &Socket{conn: conn, raw: raw, remote: remote}
	if local, ok := conn.LocalAddr().(*net.UDPAddr); ok {
		s.bound = Unmapped(local.AddrPort())
	}
	if s.prepare(); s.tellsLocal {
		s.controls = make([]byte, 128)
	}
	return s, nil
}

// Resolve returns every address of HOST:PORT, IPv4 first. An empty or unspecified host means loopback.
func Resolve(ctx context.Context, address string) ([]netip.AddrPort, error) {
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "udp", service)
	if err != nil {
		return nil, err
	}
	ips, err := lookUp(ctx, host)
	if err != nil {
		return nil, err
	}
	var all []netip.AddrPort
	for _, ip := range ips {
		if one := netip.AddrPortFrom(dialable(ip.Unmap()), uint16(port)); !slices.Contains(all, one) {
			all = append(all, one)
		}
	}
	slices.SortStableFunc(all, func(a, b netip.AddrPort) int { return a.Addr().BitLen() - b.Addr().BitLen() })
	return all, nil
}

func lookUp(ctx context.Context, host string) ([]netip.Addr, error) {
	if host == "" {
		host = "0.0.0.0"
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}, nil
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

func dialable(ip netip.Addr) netip.Addr {
	switch ip {
	case netip.IPv4Unspecified():
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	case netip.IPv6Unspecified():
		return netip.IPv6Loopback()
	}
	return ip
}

// Unmapped writes an IPv4 address as such, however a dual-stack socket gave it.
func Unmapped(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }

// Replier returns a function that writes one datagram along a path.
func (s *Socket) Replier(to Path) func([]byte) {
	return func(datagram []byte) { s.Write(to, [][]byte{datagram}) }
}

// Addr returns the address that the socket is bound to.
func (s *Socket) Addr() netip.AddrPort { return s.bound }

// Close frees the port and ends Serve. It waits for a handler that is running, so no handler may call it.
func (s *Socket) Close() error {
	s.closed.Store(true)
	return s.conn.Close()
}

func (s *Socket) dialed() bool { return s.remote.IsValid() }

func (s *Socket) wildcard() bool { return s.bound.Addr().IsUnspecified() }
