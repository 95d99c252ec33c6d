package enet

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet/internal/protocol"
	"snaprelay/adapters/enet/internal/wire"
)

// ENet drops a datagram with the wrong dialect, compression or checksum in silence, so a mismatch looks like a closed port.

// mismatch says how the two ends differ, or returns "". A handshake
// is too short for zstd to shrink, so a plain one does not rule that out.
func mismatch(ours, theirs wire.Format) string {
	state := map[bool]string{false: "off", true: "on"}
	var differences []string
	switch {
	case theirs.Codec == ours.Codec || theirs.Codec == wire.Plain && (ours.Codec == wire.Zstd || theirs.Dialect == wire.CSharp):
	case theirs.Codec == wire.Plain:
		differences = append(differences, fmt.Sprintf("compression mismatch: none or zstd at the other end, and %v here", ours.Codec))
	default:
		differences = append(differences, fmt.Sprintf("compression mismatch: %v at the other end, and %v here", theirs.Codec, ours.Codec))
	}
	if ours.Checksum != theirs.Checksum {
		differences = append(differences, fmt.Sprintf(
			"checksum mismatch: the checksum is %s at the other end and %s here", state[theirs.Checksum], state[ours.Checksum]))
	}
	return strings.Join(differences, "; ")
}

func dialectMismatch(ours string, theirs wire.Dialect) string {
	return fmt.Sprintf("dialect mismatch: %v at the other end, and %s here", theirs, ours)
}

// formatFor returns the format in which a listener answers a request, or explains why it does not.
func (l *listener) formatFor(request wire.Greeting, remote netip.AddrPort) (wire.Format, bool) {
	ours, theirs := l.options.settings(), request.Format
	ours.Dialect = theirs.Dialect
	trial := request.Command.Offer.Slot == protocol.CallersSlot(theirs.Dialect, true)
	warn := func(why adapters.Refusal, message string) {
		if !trial {
			l.RefusedOnce(why, remote, request.Command.Offer.ID)
			l.warnings.warn(message, func(e *zerolog.Event) { e.Stringer("from", remote) })
		}
	}
	switch difference := mismatch(ours, theirs); {
	case !protocol.Acceptable(request):
		warn(adapters.RefusedHandshake, "ignored a connect request that is malformed")
		return ours, false
	case !l.options.speaks(theirs.Dialect):
		warn(adapters.RefusedMismatch, "a client cannot connect: "+dialectMismatch(l.options.Dialect, theirs.Dialect))
		return ours, false
	case trial && (l.options.Detect || theirs.Dialect != l.options.settings().Dialect):
		return ours, false // the request that its sender prefers will come again
	case l.options.Detect:
		return theirs, true
	case difference != "":
		warn(adapters.RefusedMismatch, "a client cannot connect: "+difference)
	}
	// A stock listener reads any plain request, and its answer lets a dialer of ours name the difference.
	return ours, ours.Checksum == theirs.Checksum && (theirs.Codec == wire.Plain || theirs.Codec == ours.Codec)
}

// tryOtherFormats repeats the request in the other dialects. With settings, it also sends
// plain requests, which every host reads and answers in its own codec.
func (a *attempt) tryOtherFormats(settings bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	out, ours := outboxes.Get().(*protocol.Outbox), a.peer.Format()
	defer outboxes.Put(out)
	for dialect := range wire.Dialect(len(wire.DialectNames)) {
		format := wire.Format{Dialect: dialect, Codec: ours.Codec, Checksum: ours.Checksum}
		if format != ours && (settings || a.options.speaks(dialect)) {
			a.peer.EmitRequest(clock(), out, format)
		}
		for _, checksum := range []bool{ours.Checksum, !ours.Checksum} {
			if plain := (wire.Format{Dialect: dialect, Checksum: checksum}); settings && plain != format {
				a.peer.EmitRequest(clock(), out, plain)
			}
		}
	}
	a.socket.Write(a.path, out.Datagrams)
	out.Reset()
}

// takeAnswer adopts the format of the host's answer. If the options rule that out, it ends the attempt before
// the answer is acknowledged, so the host frees its slot and its game sees nobody.
// Only a positive finding does that, so loss cannot cause a wrong one.
func (a *attempt) takeAnswer(now time.Duration, datagram []byte, scratch *wire.Scratch) {
	a.mu.Lock()
	defer a.mu.Unlock()
	answer, ok := wire.SniffAnswer(datagram, a.peer.ID(), scratch, func(d wire.Dialect, slot uint16) bool {
		return slot == protocol.CallersSlot(d, false) || slot == protocol.CallersSlot(d, true)
	})
	if !ok || a.peer.State() != protocol.Calling {
		return
	}
	ours, theirs := a.peer.Format(), answer.Format
	trial := answer.Header.Slot == protocol.CallersSlot(theirs.Dialect, true)
	if theirs.Codec == wire.Plain && (!trial || ours.Codec == wire.Zstd) {
		theirs.Codec = ours.Codec // the answer did not shrink
	}
	difference := mismatch(ours, theirs)
	if a.options.Detect {
		difference = ""
	}
	if !a.options.speaks(theirs.Dialect) {
		difference = dialectMismatch(a.options.Dialect, theirs.Dialect)
	}
	if a.peer.SetFormat(theirs); difference != "" {
		_, _ = a.peer.Receive(now, datagram, scratch, nil) // to learn the slot that must be freed
		a.peer.Abort(0, errors.New(difference))
	}
}

// adoptCodec follows a datagram in another codec, which the handshake did not show. It reports whether to read it again.
func (c *conn) adoptCodec(datagram []byte, scratch *wire.Scratch) bool {
	ours := c.peer.Format()
	codec, found := ours.SniffCodec(datagram, c.peer.ID(), scratch)
	theirs := ours
	if theirs.Codec = codec; found && c.options.Detect {
		c.peer.SetFormat(theirs)
	} else if found {
		c.warnings.warn("dropping datagrams: "+mismatch(ours, theirs), c.logRemote)
	}
	return found && c.options.Detect
}

// explain adds what the settings suggest to the cause of a connection's end.
func (c *conn) explain(cause error) error {
	if errors.Is(cause, protocol.ErrTimedOut) && c.options.settings().Codec == wire.Zstd {
		return fmt.Errorf("%w (which also happens if the other end does not use zstd)", cause)
	}
	return cause
}
