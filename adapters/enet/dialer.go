package enet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/lab/libenet"
)

const (
	// diagnoseAfter leaves time for the first resend of a connect request, at 500 ms, to be answered nearby.
	diagnoseAfter = 600 * time.Millisecond
	// dialLimit covers five requests. libenet alone would wait for half a minute.
	dialLimit = 8 * time.Second
)

// Dialer returns a dialer for the ENet host at an IPv4 address or name. Every
// connection has a socket of its own. A dial gives up after eight seconds, or as soon as it knows why it cannot succeed.
func Dialer(address string, o Options) adapters.Dialer {
	return func(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
		c, err := dial(ctx, address, hello, o)
		if err != nil {
			return nil, fmt.Errorf("connect to ENet host %s: %w", address, err)
		}
		return c, nil
	}
}

func dial(ctx context.Context, address string, hello adapters.Hello, o Options) (*conn, error) {
	o, err := o.complete()
	if err != nil {
		return nil, err
	}
	if hello.Channels < 1 || hello.Channels > libenet.MaxChannels {
		return nil, fmt.Errorf("channel count %d is outside 1 to %d", hello.Channels, libenet.MaxChannels)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var probes sync.WaitGroup
	defer probes.Wait()
	ctx, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()

	target, err := resolve(ctx, address)
	if err != nil {
		return nil, err
	}
	a := &attempt{hello: hello, outcome: make(chan outcome, 1)}
	if err := a.begin(target, o); err != nil {
		return nil, err
	}
	for silence := time.After(diagnoseAfter); ; {
		select {
		case <-silence:
			diagnose(ctx, &probes, target, a)
		case result := <-a.outcome:
			if result.err != nil {
				return nil, errors.Join(result.err, a.close())
			}
			return result.conn, nil
		case <-ctx.Done():
			return nil, errors.Join(fmt.Errorf(
				"no answer: the host is down, full or behind a firewall, or its compression or checksum differs (%w)", ctx.Err()), a.close())
		}
	}
}

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

func resolve(ctx context.Context, address string) (netip.AddrPort, error) {
	name, service, err := net.SplitHostPort(address)
	if err != nil {
		return netip.AddrPort{}, err
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "udp4", service)
	if err != nil {
		return netip.AddrPort{}, err
	}
	// As in package net, no host means this machine. ENet must be told where the answers will come from.
	if name == "" || name == "0.0.0.0" {
		return netip.AddrPortFrom(loopback, uint16(port)), nil
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip4", name)
	if err != nil {
		return netip.AddrPort{}, err
	}
	return netip.AddrPortFrom(ips[0].Unmap(), uint16(port)), nil
}

// attempt is one handshake on a socket of its own.
type attempt struct {
	*endpoint
	hello   adapters.Hello
	outcome chan outcome // holds the first one
	// probing is the attempt that this one tries other settings for, or nil.
	probing *attempt
}

type outcome struct {
	conn *conn
	err  error
}

func (a *attempt) begin(target netip.AddrPort, o Options) (err error) {
	local := netip.IPv4Unspecified()
	if target.Addr().IsLoopback() {
		local = cmp.Or(o.Source, loopback)
	}
	if a.endpoint, err = newEndpoint(netip.AddrPortFrom(local, 0), 1, o); err != nil {
		return err
	}
	if _, err := a.host.Connect(target, a.hello.Channels, a.hello.Data); err != nil {
		return errors.Join(err, a.close())
	}
	a.start(a)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.flush(&a.slots[0])
	return nil
}

func (a *attempt) finish(result outcome) {
	select {
	case a.outcome <- result:
	default:
	}
}

func (a *attempt) connected(s *slot, _ uint32) {
	if a.probing != nil {
		// The answer is not acknowledged yet, so the host frees its slot and its game sees nobody.
		s.peer.DisconnectNow(0)
		a.blame(a.options.settings())
		return
	}
	c := newConn(a.endpoint, s, a.hello.Data)
	c.ownsSocket = true
	a.finish(outcome{conn: c})
}

// observe notices an answer that libenet drops for its compression.
func (a *attempt) observe(turn libenet.Turn) {
	if theirs := a.options.settings(); turn.Compression != libenet.Uncompressed && turn.Compression != theirs.Compression {
		theirs.Compression = turn.Compression
		a.blame(theirs)
	}
}

// blame fails the dial, given the host's settings.
func (a *attempt) blame(theirs libenet.Settings) {
	if a.probing != nil {
		a = a.probing
	}
	if difference := mismatch(a.options.settings(), theirs); difference != "" {
		a.finish(outcome{err: errors.New(difference)})
	}
}
