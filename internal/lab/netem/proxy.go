package netem

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"

	"snaprelay/adapters/memory"
)

const (
	socketBuffer = 4 << 20
	maxDatagram  = 1 << 16
)

// Proxy forwards UDP between clients and one target over emulated links. Each
// client has its own links, and its own address as the target sees it.
type Proxy struct {
	front              *net.UDPConn
	target             netip.AddrPort
	seed               uint64
	toTarget, toClient direction
	running            sync.WaitGroup
	deliver            delivery

	clientsMu sync.Mutex
	clients   map[netip.AddrPort]*client

	filterMu sync.Mutex
	filter   func(toClient bool, datagram []byte) bool
}

// delivery has a datagram that has crossed the link written to the target, at once or later.
type delivery func(datagram []byte, write func([]byte))

// direction is what the clients' lanes have in common.
type direction struct {
	link    atomic.Pointer[Link]
	offered atomic.Uint64
}

type client struct {
	upstream           atomic.Pointer[net.UDPConn]
	toTarget, toClient lane
}

// NewProxy starts a proxy on a free port of 127.0.0.1.
func NewProxy(target netip.AddrPort, toTarget, toClient Link, seed uint64) (*Proxy, error) {
	return newProxy(target, toTarget, toClient, seed, func(datagram []byte, write func([]byte)) { write(datagram) })
}

func newProxy(target netip.AddrPort, toTarget, toClient Link, seed uint64, deliver delivery) (*Proxy, error) {
	if !target.IsValid() || target.Port() == 0 {
		return nil, fmt.Errorf("link proxy: target %v needs an address and a port", target)
	}
	front, err := enlarged(net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	if err != nil {
		return nil, fmt.Errorf("link proxy: %w", err)
	}
	p := &Proxy{front: front, target: target, seed: seed, deliver: deliver, clients: map[netip.AddrPort]*client{}}
	p.Set(toTarget, toClient)
	p.running.Go(p.serveClients)
	return p, nil
}

// Addr returns the address that clients send to.
func (p *Proxy) Addr() netip.AddrPort {
	return p.front.LocalAddr().(*net.UDPAddr).AddrPort()
}

// Set changes the links of all clients, present and future.
func (p *Proxy) Set(toTarget, toClient Link) {
	p.toTarget.link.Store(&toTarget)
	p.toClient.link.Store(&toClient)
}

// Offered returns the wire bytes of all clients so far, headers included,
// before the filter and the link dropped any.
func (p *Proxy) Offered() (toTarget, toClient uint64) {
	return p.toTarget.offered.Load(), p.toClient.offered.Load()
}

// Filter shows each datagram to keep before it enters the link, one call at a
// time. keep must not retain the datagram or call Filter. Nil keeps everything.
func (p *Proxy) Filter(keep func(toClient bool, datagram []byte) bool) {
	p.filterMu.Lock()
	defer p.filterMu.Unlock()
	p.filter = keep
}

// Close discards the datagrams under way, and waits for the proxy's goroutines.
func (p *Proxy) Close() {
	_ = p.front.Close()
	p.running.Wait()
}

func (p *Proxy) serveClients() {
	buffer := make([]byte, maxDatagram)
	for {
		n, from, err := p.front.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			break
		}
		if err != nil {
			continue
		}
		// An unreachable target looks like loss, and the next datagram tries again.
		if c, err := p.clientAt(from); err == nil {
			p.offer(&p.toTarget, &c.toTarget, buffer[:n])
		}
	}
	p.clientsMu.Lock()
	defer p.clientsMu.Unlock()
	for _, c := range p.clients {
		c.toTarget.discard()
		_ = c.upstream.Load().Close()
	}
	clear(p.clients)
}

func (p *Proxy) clientAt(from netip.AddrPort) (c *client, err error) {
	p.clientsMu.Lock()
	defer p.clientsMu.Unlock()
	if c = p.clients[from]; c == nil {
		if c, err = p.connect(from, uint64(len(p.clients))); err == nil {
			p.clients[from] = c
		}
	}
	return c, err
}

// Rebind gives each present client a new port on a local address, as a NAT may. What is sent to the old one is lost.
func (p *Proxy) Rebind(local netip.Addr) error {
	p.clientsMu.Lock()
	defer p.clientsMu.Unlock()
	for _, c := range p.clients {
		fresh, err := enlarged(net.DialUDP("udp", &net.UDPAddr{IP: local.AsSlice()}, net.UDPAddrFromAddrPort(p.target)))
		if err != nil {
			return fmt.Errorf("link proxy: %w", err)
		}
		_ = c.upstream.Swap(fresh).Close()
	}
	return nil
}

func (p *Proxy) connect(from netip.AddrPort, index uint64) (*client, error) {
	upstream, err := enlarged(net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(p.target)))
	if err != nil {
		return nil, err
	}
	var c *client
	// A failed write is one more lost datagram.
	write := func(datagram []byte) { _, _ = c.upstream.Load().Write(datagram) }
	c = &client{
		toTarget: lane{
			model: memory.NewModel(Link{}, p.seed, 2*index),
			write: func(datagram []byte) { p.deliver(datagram, write) },
		},
		toClient: lane{
			model: memory.NewModel(Link{}, p.seed, 2*index+1),
			write: func(datagram []byte) { _, _ = p.front.WriteToUDPAddrPort(datagram, from) },
		},
	}
	c.upstream.Store(upstream)
	p.running.Go(func() { p.serveTarget(c) })
	return c, nil
}

func (p *Proxy) serveTarget(c *client) {
	defer c.toClient.discard()
	buffer := make([]byte, maxDatagram)
	for {
		upstream := c.upstream.Load()
		n, err := upstream.Read(buffer)
		if errors.Is(err, net.ErrClosed) && upstream == c.upstream.Load() {
			return
		}
		if err == nil { // a target that is down is reported as an error, and may come back
			p.offer(&p.toClient, &c.toClient, buffer[:n])
		}
	}
}

func (p *Proxy) offer(d *direction, l *lane, datagram []byte) {
	link := *d.link.Load() // first, so that a Set cannot affect what Offered has counted
	d.offered.Add(uint64(len(datagram) + memory.HeaderBytes))
	if p.keeps(d == &p.toClient, datagram) {
		l.carry(link, datagram)
	}
}

func (p *Proxy) keeps(toClient bool, datagram []byte) bool {
	p.filterMu.Lock()
	defer p.filterMu.Unlock()
	return p.filter == nil || p.filter(toClient, datagram)
}

// enlarged raises a new socket's buffers, so that a burst waits rather than being lost.
func enlarged(socket *net.UDPConn, err error) (*net.UDPConn, error) {
	if err != nil {
		return nil, err
	}
	// A system that refuses the size keeps its default, which still works.
	_ = socket.SetReadBuffer(socketBuffer)
	_ = socket.SetWriteBuffer(socketBuffer)
	return socket, nil
}
