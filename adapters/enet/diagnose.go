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

	"snaprelay/adapters"
	"snaprelay/internal/libenet"
)

// ENet drops a datagram with the wrong compression or checksum in silence, so a mismatch looks like a closed port.

// probeData is the connect data of a probe, whose wrong settings a listener of ours should not report.
const probeData = 0xd1a6_905e

func (o Options) settings() libenet.Settings {
	return libenet.Settings{RangeCoder: o.Compression == "range", Checksum: o.Checksum}
}

// mismatch says how the two ends differ, or returns "".
func mismatch(ours, theirs libenet.Settings) string {
	state := map[bool]string{false: "off", true: "on"}
	var differences []string
	if ours.RangeCoder != theirs.RangeCoder {
		differences = append(differences, fmt.Sprintf(
			"compression mismatch: the range coder is %s at the other end and %s here", state[theirs.RangeCoder], state[ours.RangeCoder]))
	}
	if ours.Checksum != theirs.Checksum {
		differences = append(differences, fmt.Sprintf(
			"checksum mismatch: the checksum is %s at the other end and %s here", state[theirs.Checksum], state[ours.Checksum]))
	}
	return strings.Join(differences, "; ")
}

// diagnose looks for the reason why an attempt has no answer, until ctx ends.
// It tries the other settings, and asks the system whether the port is closed.
// Only a positive finding fails the attempt, so loss cannot cause a wrong one.
func diagnose(ctx context.Context, probes *sync.WaitGroup, target netip.AddrPort, silent *attempt) {
	probes.Go(func() {
		if portClosed(ctx, target) {
			silent.finish(outcome{err: fmt.Errorf("the host is down: nothing listens on that port (%w)", syscall.ECONNREFUSED)})
		}
	})
	for compression := range compressors {
		for _, checksum := range []bool{false, true} {
			o := silent.options
			o.Compression, o.Checksum = compression, checksum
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
