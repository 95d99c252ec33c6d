package enet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"syscall"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/internal/lab/libenet"
)

// ENet drops a datagram with the wrong compression or checksum in silence, so a mismatch looks like a closed port.

// probeData is the connect data of a probe, whose wrong settings a listener of ours should not report.
const probeData = 0xd1a6_905e

func (o Options) settings() libenet.Settings {
	return libenet.Settings{Compression: compressors[o.Compression], Checksum: o.Checksum}
}

// mismatch says how the two ends differ, or returns "". A handshake
// is too short for zstd to shrink, so a plain one does not rule that out.
func mismatch(ours, theirs libenet.Settings) string {
	state := map[bool]string{false: "off", true: "on"}
	var differences []string
	switch theirs := theirs.Compression; {
	case theirs == ours.Compression || theirs == libenet.Uncompressed && ours.Compression == libenet.Zstd:
	case theirs == libenet.Uncompressed:
		differences = append(differences, fmt.Sprintf("compression mismatch: none or zstd at the other end, and %v here", ours.Compression))
	case theirs == libenet.FastLZ:
		differences = append(differences, "compression mismatch: the other end uses FastLZ, which is not supported; set the game to none, range, zlib or zstd")
	default:
		differences = append(differences, fmt.Sprintf("compression mismatch: %v at the other end, and %v here", theirs, ours.Compression))
	}
	if ours.Checksum != theirs.Checksum {
		differences = append(differences, fmt.Sprintf(
			"checksum mismatch: the checksum is %s at the other end and %s here", state[theirs.Checksum], state[ours.Checksum]))
	}
	return strings.Join(differences, "; ")
}

// checkCompression reports a mismatch that the handshake did not show.
func (e *endpoint) checkCompression(turn libenet.Turn) {
	ours := e.options.settings()
	if turn.Compression == libenet.Uncompressed || turn.Compression == ours.Compression {
		return
	}
	difference := mismatch(ours, libenet.Settings{Compression: turn.Compression, Checksum: ours.Checksum})
	e.warnings.warn("dropping datagrams: "+difference, func(event *zerolog.Event) { event.Stringer("from", turn.Sender.Address()) })
}

var errTimedOutWithZstd = fmt.Errorf("%w (which also happens if the other end does not use zstd)", errTimedOut)

func (e *endpoint) timeoutCause() error {
	if e.options.Compression == "zstd" {
		return errTimedOutWithZstd
	}
	return errTimedOut
}

// diagnose looks for the reason why an attempt has no answer, until ctx ends.
// It sends plain requests, which every host reads and answers in its own codec, and
// asks the system whether the port is closed.
// Only a positive finding fails the attempt, so loss cannot cause a wrong one.
func diagnose(ctx context.Context, probes *sync.WaitGroup, target netip.AddrPort, silent *attempt) {
	probes.Go(func() {
		if portClosed(ctx, target) {
			silent.finish(outcome{err: fmt.Errorf("the host is down: nothing listens on that port (%w)", syscall.ECONNREFUSED)})
		}
	})
	for _, checksum := range []bool{false, true} {
		o := silent.options
		o.Compression, o.Checksum = "none", checksum
		if o.settings() == silent.options.settings() {
			continue
		}
		probes.Go(func() {
			probe := &attempt{hello: adapters.Hello{Data: probeData, Channels: 1}, probing: silent}
			if probe.begin(target, o) == nil {
				<-ctx.Done()
				_ = probe.close() // a probe has nothing to lose
			}
		})
	}
}

// portClosed sends one byte, which ENet ignores, from a connected socket: only those hear of ICMP errors.
func portClosed(ctx context.Context, target netip.AddrPort) bool {
	socket, err := net.DialUDP("udp4", nil, net.UDPAddrFromAddrPort(target))
	if err != nil {
		return false
	}
	defer func() { _ = socket.Close() }()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	if _, err = socket.Write([]byte{0}); err == nil {
		_, err = socket.Read(make([]byte, 1))
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}
