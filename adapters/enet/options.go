// Package enet carries messages over ENet. The protocol is our own, in internal/protocol,
// and this package gives it sockets and a clock.
//
// Each socket has one goroutine, which sleeps until a datagram arrives, and each
// connection has a lock and a timer of its own. Flush writes to the socket on the caller's goroutine.
package enet

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/adapters/link"
)

const (
	defaultMTU             = 1400
	defaultMaxPeers        = 1024
	defaultMaxMessageBytes = 4 << 20
	defaultTimeout         = 30 * time.Second
	anyDialect             = "auto"

	// receiveSlack is how much may wait on the receiving side, beyond two messages of the largest size.
	receiveSlack = 4 << 20
)

// Options configures one link. The zero value talks to a stock ENet peer.
type Options struct {
	// Compression is "none" (or empty), "range", "fastlz", "zlib" or "zstd". Both ends must agree.
	Compression string
	// Checksum adds ENet's checksum to every datagram. Both ends must agree.
	Checksum bool
	// Detect takes the compression and the checksum from the other end, where they differ from those two.
	Detect bool
	// Dialect is "auto" (or empty), "stock", "csharp" or "zpl". With auto, a listener takes all three, and a dialer tries them.
	Dialect string
	// MTU is the largest UDP payload in either direction, 576 to 4096. With zero a listener agrees
	// to the caller's, and a dialer asks for that of its adapters.Caller, or for 1400.
	MTU int
	// Timeout is the silence that ends a connection. Zero means 30 s.
	Timeout time.Duration
	// Hold lets a listener accept connections before it answers their handshakes. See adapters.Negotiator.
	Hold bool
	// HoldThrottle stops both ends from discarding unreliable messages when delay rises.
	HoldThrottle bool
	// Probe sends a ping with flushed batches. See adapters.Probes. The answers also
	// feed ENet's throttle, which without HoldThrottle then closes sooner as delay rises.
	Probe bool
	// MaxPeers is how many connections a listener holds, at most 4095. Zero means 1024.
	MaxPeers int
	// MaxMessageBytes is the largest message to receive, at most 32 MiB. A
	// larger one ends its connection. Zero means 4 MiB.
	MaxMessageBytes int
	// Source, if valid, is the local address of a connection that is dialed to loopback.
	Source netip.Addr
	// TLS puts the link inside DTLS. Both ends must agree.
	TLS link.TLS
	// Log receives warnings, each kind at most once in ten seconds.
	Log zerolog.Logger
}

// complete checks the options and fills in the defaults.
func (o Options) complete() (Options, error) {
	o.Compression = cmp.Or(o.Compression, wire.Plain.String())
	o.Dialect = cmp.Or(o.Dialect, anyDialect)
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	o.MaxPeers = cmp.Or(o.MaxPeers, defaultMaxPeers)
	o.MaxMessageBytes = cmp.Or(o.MaxMessageBytes, defaultMaxMessageBytes)
	switch {
	case !slices.Contains(wire.CodecNames, o.Compression):
		return o, fmt.Errorf("unknown compression %q: use one of %s", o.Compression, strings.Join(wire.CodecNames, ", "))
	case !slices.Contains(dialectChoices, o.Dialect):
		return o, fmt.Errorf("unknown dialect %q: use one of %s", o.Dialect, strings.Join(dialectChoices, ", "))
	case o.MTU != 0 && (o.MTU < wire.MinMTU || o.MTU > wire.MaxMTU):
		return o, fmt.Errorf("MTU %d is outside %d to %d", o.MTU, wire.MinMTU, wire.MaxMTU)
	case o.Timeout < 0:
		return o, fmt.Errorf("timeout %v is negative", o.Timeout)
	case o.MaxPeers < 1 || o.MaxPeers > wire.MaxSlots:
		return o, fmt.Errorf("peer limit %d is outside 1 to %d", o.MaxPeers, wire.MaxSlots)
	case o.MaxMessageBytes < 1 || o.MaxMessageBytes > wire.MaxMessage:
		return o, fmt.Errorf("message size limit %d is outside 1 to %d", o.MaxMessageBytes, wire.MaxMessage)
	}
	return o, nil
}

var dialectChoices = append([]string{anyDialect}, wire.DialectNames...)

// named returns the value that has some name, or else the first.
func named[T ~uint8](names []string, name string) T { return T(max(slices.Index(names, name), 0)) }

// settings returns the format that the options ask for, in the stock dialect if they allow any.
func (o Options) settings() wire.Format {
	return wire.Format{Dialect: named[wire.Dialect](wire.DialectNames, o.Dialect), Codec: named[wire.Codec](wire.CodecNames, o.Compression), Checksum: o.Checksum}
}

func (o Options) speaks(d wire.Dialect) bool {
	return o.Dialect == anyDialect || o.Dialect == d.String()
}

// limitMTU lowers an MTU, where zero is any, to the link's.
func (o Options) limitMTU(mtu int) int { return min(cmp.Or(mtu, o.MTU), cmp.Or(o.MTU, mtu)) }

func (o Options) receiveLimit() int { return receiveSlack + 2*o.MaxMessageBytes }

func (o Options) peerConfig() protocol.Config {
	return protocol.Config{
		Timeout: o.Timeout, MaxMessage: o.MaxMessageBytes, MaxWaiting: o.receiveLimit(),
		HoldThrottle: o.HoldThrottle, Probe: o.Probe, Clock: uint16(rand.Uint32()),
	}
}
