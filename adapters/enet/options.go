// Package enet carries messages over ENet, on the system's libenet.
//
// Each socket has one goroutine, which sleeps until a datagram arrives, and
// each peer has a timer for its next resend or ping. Flush writes to the socket
// on the caller's goroutine.
package enet

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"

	"github.com/rs/zerolog"

	"snaprelay/internal/lab/libenet"
)

const (
	defaultMaxPeers        = 1024
	defaultMaxMessageBytes = 4 << 20

	// spareSlots hold unfinished handshakes, and let a full listener answer with a refusal instead of silence.
	spareSlots = 128
	// socketBuffer is asked for in each direction. The system may grant less.
	socketBuffer = 4 << 20
	// sendLimit is how much may be unsent or unacknowledged before Send returns ErrFull.
	sendLimit = 8 << 20
	// receiveSlack is how much may wait on the receiving side, beyond two messages of the largest size.
	receiveSlack = 4 << 20
	// bookkeeping is added to each message's size under those limits, so that they bound empty messages too.
	bookkeeping = 256
)

// Options configures one link. The zero value talks to a stock ENet peer.
type Options struct {
	// Compression is "none" (or empty), "range", "zlib" or "zstd". Both ends must agree.
	Compression string
	// Checksum adds ENet's CRC32 to every datagram. Both ends must agree.
	Checksum bool
	// MTU is the largest UDP payload to send, 576 to 4096. Zero leaves libenet's default.
	MTU int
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
	// Source, if valid, is the local address of a dialed connection.
	Source netip.Addr
	// Log receives warnings, each kind at most once in ten seconds.
	Log zerolog.Logger
}

// complete checks the options and fills in the defaults.
func (o Options) complete() (Options, error) {
	o.Compression = cmp.Or(o.Compression, "none")
	o.MaxPeers = cmp.Or(o.MaxPeers, defaultMaxPeers)
	o.MaxMessageBytes = cmp.Or(o.MaxMessageBytes, defaultMaxMessageBytes)
	_, known := compressors[o.Compression]
	switch {
	case o.Compression == "fastlz":
		return o, errors.New("FastLZ compression is not supported: use none, range, zlib or zstd at both ends")
	case !known:
		return o, fmt.Errorf("unknown compression %q: use none, range, zlib or zstd", o.Compression)
	case o.MTU != 0 && (o.MTU < libenet.MinMTU || o.MTU > libenet.MaxMTU):
		return o, fmt.Errorf("MTU %d is outside %d to %d", o.MTU, libenet.MinMTU, libenet.MaxMTU)
	case o.MaxPeers < 1 || o.MaxPeers > libenet.MaxPeers:
		return o, fmt.Errorf("peer limit %d is outside 1 to %d", o.MaxPeers, libenet.MaxPeers)
	case o.MaxMessageBytes < 1 || o.MaxMessageBytes > libenet.MaxPacketSize:
		return o, fmt.Errorf("message size limit %d is outside 1 to %d", o.MaxMessageBytes, libenet.MaxPacketSize)
	}
	return o, nil
}

var compressors = map[string]libenet.Compression{
	"none":  libenet.Uncompressed,
	"range": libenet.Range,
	"zlib":  libenet.Zlib,
	"zstd":  libenet.Zstd,
}

func (o Options) receiveLimit() int { return receiveSlack + 2*o.MaxMessageBytes }
