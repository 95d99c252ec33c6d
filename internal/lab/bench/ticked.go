package bench

import (
	"cmp"
	"context"
	"net"
	"net/netip"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/internal/lab/libenet"
	"snaprelay/world"
)

const (
	tickedPeers       = 32 // as in the real host
	enetSocketBuffer  = 256 << 10
	datagramsPerPoll  = 4096
	tickedBacklogSize = 32 << 20
)

// tickedListener is an ENet host that reads its socket only when polled, as a
// real game does once a tick. Acknowledgements wait until then, so at most one
// reliable window leaves per tick. It serves sim.Host, and offers no more than that needs.
type tickedListener struct {
	socket *net.UDPConn
	host   *libenet.Host
	conns  map[*libenet.Peer]*tickedConn
	hold   bool
}

func listenTicked(o enet.Options) (adapters.Listener, error) {
	socket, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.MustParseAddrPort(loopback)))
	if err != nil {
		return nil, err
	}
	config := libenet.Config{Peers: tickedPeers, MaxWaiting: libenet.MaxPacketSize, Checksum: o.Checksum}
	if o.Compression == "range" {
		config.Compression = libenet.Range
	}
	l := &tickedListener{socket: socket, conns: map[*libenet.Peer]*tickedConn{}, hold: o.HoldThrottle}
	raw, err := socket.SyscallConn()
	if err == nil {
		control := raw.Control(func(fd uintptr) { l.host, err = libenet.NewHost(fd, config) })
		err = cmp.Or(control, err)
	}
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	// Where the system refuses this size, libenet too goes on with the default.
	_, _ = socket.SetReadBuffer(enetSocketBuffer), socket.SetWriteBuffer(enetSocketBuffer)
	return l, nil
}

// Poll implements sim.Poller.
func (l *tickedListener) Poll() (joined []adapters.Conn) {
	service := func(due *libenet.Peer) (drained bool) {
		turn := l.host.Service(due)
		for event, more := turn.Event, true; more; event, more = l.host.NextEvent() {
			if conn := l.handle(event); conn != nil {
				joined = append(joined, conn)
			}
		}
		return turn.Drained
	}
	for range datagramsPerPoll {
		if service(nil) {
			break
		}
	}
	for slot := range tickedPeers {
		if peer := l.host.Peer(slot); !peer.Free() {
			service(peer)
		}
	}
	return joined
}

// handle applies an event, and returns the connection if it is new.
func (l *tickedListener) handle(event libenet.Event) *tickedConn {
	switch conn := l.conns[event.Peer]; {
	case event.Type == libenet.Connect:
		if l.hold {
			event.Peer.StopThrottleFalling()
		}
		l.conns[event.Peer] = &tickedConn{peer: event.Peer}
		return l.conns[event.Peer]
	case event.Type == libenet.Receive && conn != nil:
		conn.inbox = append(conn.inbox, world.Message{Data: event.Payload, Channel: event.Channel})
	case event.Type == libenet.Disconnect:
		if conn != nil {
			conn.ended = &adapters.Ended{Data: event.Data}
		}
		delete(l.conns, event.Peer)
		event.Peer.Reset()
	}
	return nil
}

func (l *tickedListener) Accept(ctx context.Context) (adapters.Conn, error) {
	<-ctx.Done() // connections come from Poll
	return nil, ctx.Err()
}

func (l *tickedListener) Addr() netip.AddrPort {
	return netip.MustParseAddrPort(l.socket.LocalAddr().String())
}

func (l *tickedListener) Close() error {
	l.host.Destroy()
	return l.socket.Close()
}

type tickedConn struct {
	adapters.Conn // the methods that the host never calls

	peer  *libenet.Peer
	inbox []world.Message
	ended error
}

func (c *tickedConn) Receive(into []world.Message) ([]world.Message, error) {
	into, c.inbox = append(into, c.inbox...), nil
	return into, c.ended
}

func (c *tickedConn) Send(m world.Message) error {
	if c.ended != nil {
		return c.ended
	}
	if c.peer.Traffic().HeldBytes > tickedBacklogSize {
		return adapters.ErrFull
	}
	var flags libenet.Flags
	if m.Delivery == world.Reliable {
		flags = libenet.Reliable
	}
	if packet, ok := libenet.NewPacket(m.Data, flags); !ok || !c.peer.Send(m.Channel, packet) {
		return adapters.ErrUnsendable
	}
	return nil
}

func (c *tickedConn) Flush() {
	if c.ended == nil {
		c.peer.Flush()
	}
}

// Close sends one unacknowledged notice, as the real host does.
func (c *tickedConn) Close(_ context.Context, data uint32) {
	if c.ended == nil {
		c.peer.DisconnectNow(data)
		c.ended = &adapters.Ended{}
	}
}
