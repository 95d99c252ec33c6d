package enet

import (
	"bytes"
	"cmp"
	"errors"
	"net/netip"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/adapters/internal/udp"
)

// Rehearsal is a connection on virtual time, over a link that loses nothing. Its ends send the
// very datagrams that they would send on a socket. One goroutine uses it all, and the ends need no Close.
type Rehearsal struct {
	now              time.Duration
	caller, listener lane
}

// Part is how one end of a Rehearsal behaves. Its TLS is left out.
type Part struct {
	Options
	// Stock makes it ping as libenet does.
	Stock bool
}

// lane is one end, and the socket on which it sends.
type lane struct {
	conn     *conn
	now      *time.Duration
	delay    time.Duration
	underWay []flying
	sent     int64
}

type flying struct {
	arrival time.Duration
	data    []byte
}

// Rehearse returns a connection whose handshake is over.
func Rehearse(hello adapters.Hello, roundTrip time.Duration, caller, listener Part) (*Rehearsal, error) {
	r := new(Rehearsal)
	r.caller, r.listener = lane{now: &r.now, delay: roundTrip / 2}, lane{now: &r.now, delay: roundTrip / 2}
	err := r.caller.open(caller, func(o Options, config protocol.Config) *protocol.Peer {
		terms := protocol.Terms{Channels: hello.Channels, MTU: cmp.Or(o.MTU, defaultMTU)}
		return protocol.Call(0, config, o.settings(), wire.ConnectID{0x9e, 0x37, 0x79, 0xb9}, hello.Data, terms)
	})
	if err != nil {
		return nil, err
	}
	r.caller.conn.answer()
	first := r.caller.underWay[0]
	request, ok := greetingOf(first.data, r.caller.conn.peer.Format())
	if !ok {
		return nil, errors.New("ENet has 1 to 255 channels")
	}
	r.now, r.caller.underWay = first.arrival, nil
	err = r.listener.open(listener, func(o Options, config protocol.Config) *protocol.Peer {
		return protocol.Hold(r.now, config, o.settings(), 0, &request, len(first.data))
	})
	if err != nil {
		return nil, err
	}
	for _, end := range []*conn{r.listener.conn, r.caller.conn} {
		end.Declare(adapters.Terms{})
		r.Advance(r.now + r.caller.delay)
	}
	if !r.caller.conn.Open() || !r.listener.conn.Open() {
		return nil, errors.New("the two ends differ in their compression, checksum or dialect")
	}
	return r, nil
}

func greetingOf(datagram []byte, format wire.Format) (request wire.Command, ok bool) {
	_, body, err := format.Open(datagram, wire.ConnectID{}, new(wire.Scratch))
	if err == nil {
		_, ok = request.Parse(body)
	}
	return request, ok && protocol.Acceptable(wire.Greeting{Format: format, Command: request})
}

func (l *lane) open(part Part, start func(Options, protocol.Config) *protocol.Peer) error {
	o, err := part.complete()
	if err != nil {
		return err
	}
	o.TLS = Options{}.TLS
	config := o.peerConfig()
	config.Clock, config.StockPings = 0, part.Stock
	e := &endpoint{options: o, socket: l, virtual: l.now, warnings: warnings{log: o.Log}}
	l.conn = newConn(e, udp.Path{}, start(o, config), func(protocol.State) {})
	return nil
}

// Ends returns the two ends.
func (r *Rehearsal) Ends() (caller, listener adapters.Conn) { return r.caller.conn, r.listener.conn }

// Sent returns the bytes that each end has sent, with UDP and IPv4 headers.
func (r *Rehearsal) Sent() (caller, listener int64) { return r.caller.sent, r.listener.sent }

// Now returns the time since the handshake began.
func (r *Rehearsal) Now() time.Duration { return r.now }

// Due returns when a datagram next arrives or an end next acts by itself.
func (r *Rehearsal) Due() time.Duration { return min(r.caller.due(), r.listener.due()) }

// Advance moves the clock on, and does at that time all that is due by then.
func (r *Rehearsal) Advance(to time.Duration) {
	r.now = max(r.now, to)
	r.caller.deliver(r.listener.conn)
	r.listener.deliver(r.caller.conn)
}

func (l *lane) due() time.Duration {
	if len(l.underWay) > 0 {
		return min(l.conn.peer.Due(), l.underWay[0].arrival)
	}
	return l.conn.peer.Due()
}

func (l *lane) deliver(to *conn) {
	out := outboxes.Get().(*protocol.Outbox)
	defer outboxes.Put(out)
	for len(l.underWay) > 0 && l.underWay[0].arrival <= *l.now {
		to.take(*l.now, l.underWay[0].data, &out.Scratch)
		l.underWay = l.underWay[1:]
	}
	to.answer()
}

func (l *lane) Write(_ udp.Path, datagrams [][]byte) {
	for _, d := range datagrams {
		l.underWay, l.sent = append(l.underWay, flying{*l.now + l.delay, bytes.Clone(d)}), l.sent+int64(udpAndIPv4+len(d))
	}
}

func (*lane) Serve(func([]udp.Datagram), func()) {}
func (*lane) Addr() netip.AddrPort               { return netip.AddrPort{} }
func (*lane) Close() error                       { return nil }
