// Package adapters defines the message connection that every transport offers.
// It knows nothing of games or objects.
package adapters

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"snaprelay/world"
)

// Conn is a connection that carries messages on numbered channels. One
// goroutine uses it, and no method but Close blocks.
type Conn interface {
	// Hello returns what the dialing end asked for, with the channel count that was agreed.
	Hello() Hello
	// Remote returns the address of the other end.
	Remote() netip.AddrPort
	// Overhead returns what this connection adds to messages on the wire.
	Overhead() world.Overhead

	// Ready is signalled when messages have arrived, Stats.Delivered has risen,
	// a refused send is worth retrying, or the connection has ended.
	Ready() <-chan struct{}
	// Receive appends the messages that have arrived. The caller owns their data.
	// Once the connection has ended it also returns an *Ended, with or after the last messages.
	Receive(into []world.Message) ([]world.Message, error)

	// Send copies a message into the current batch. It returns ErrFull or
	// ErrUnsendable, and then has queued nothing, or an *Ended.
	Send(world.Message) error
	// Flush hands the batch to the network, in as few datagrams as it fits.
	Flush()
	// Stats returns the present state of the link.
	Stats() Stats

	// Close delivers the reliable messages already sent, then disconnects with
	// the given data. It gives up on delivery when ctx ends. It must be called
	// even after the other end has left, and frees everything before it returns.
	Close(ctx context.Context, data uint32)
}

// Listener accepts connections.
type Listener interface {
	// Accept waits for a connection. After Close it returns net.ErrClosed.
	Accept(context.Context) (Conn, error)
	// Addr returns the address that is bound.
	Addr() netip.AddrPort
	// Close ends any connection that is still open, and waits for its goroutines.
	Close() error
}

// Junk returns how many datagrams and requests a listener has discarded
// because they were malformed or belonged to no connection. It is zero for one that has no real port.
func Junk(l Listener) uint64 {
	if counter, ok := l.(interface{ Junk() uint64 }); ok {
		return counter.Junk()
	}
	return 0
}

// Dialer opens a connection. It gives up when ctx ends, with an error that names the likely cause.
type Dialer func(ctx context.Context, hello Hello) (Conn, error)

// Hello is what the dialing end states when it connects.
type Hello struct {
	Data     uint32 // the game's connect data
	Channels int    // 1 to 255
}

// Stats describes the sending half of a connection.
type Stats struct {
	// RoundTrip is the smoothed round-trip time, or zero before it is known.
	RoundTrip time.Duration
	// Backlog is the payload that Send has accepted and that has not left yet, in bytes.
	Backlog int
	// QueueTime is how long an unreliable message sent now would wait before it left.
	QueueTime time.Duration
	// Delivered is n when the first n Reliable messages given to Send, counted
	// over all channels, have been acknowledged.
	Delivered uint64
	// Upkeep counts the wire bytes that Overhead does not predict:
	// acknowledgements, pings and resends.
	Upkeep uint64
	// Saved counts the wire bytes that Overhead predicted and that were not
	// sent, because messages were compressed.
	Saved uint64
	// Throttle is the share of unreliable messages that the transport is now discarding, 0 to 1.
	Throttle float64
	// Discarded counts unreliable messages that the transport accepted and never sent,
	// and those that arrived and were dropped because too much was waiting for Receive.
	Discarded uint64
	// Probes stays zero unless the transport was opened with its Probe option.
	Probes Probes
	// Holding covers both halves.
	Holding Holding
}

// A probe is due after ProbeInterval, or after ProbeBytes have been sent if that is sooner.
// By time alone a burst would be probed only at its head, which meets neither its queue nor its loss.
const (
	ProbeInterval = 10 * time.Millisecond
	ProbeBytes    = 3000
)

// Probes tells how the path treats what is sent. A probe is a few bytes that
// the other end answers at once. One rides with a flushed batch whenever
// it is due, and its bytes count as Upkeep.
type Probes struct {
	Sent     uint64
	Answered uint64
	// Lost counts probes that had no answer when a later one had. It stays
	// zero on a transport that cannot tell.
	Lost uint64
	// Latest is the round trip of the newest answer, unsmoothed. It leaves out QueueTime.
	Latest time.Duration
}

var (
	// ErrFull means that the transport's buffer is full. The send may be retried.
	ErrFull = errors.New("send buffer is full")
	// ErrUnsendable means that a message is too large or names a channel that does not exist.
	ErrUnsendable = errors.New("message cannot be sent")
	// ErrTimedOut is the Cause of an Ended whose other end fell silent.
	ErrTimedOut = errors.New("the other end stopped answering")
)

// Ended says how a connection ended.
type Ended struct {
	Data  uint32 // the other end's disconnect data
	Text  string // the words that came with it, on a transport that has any
	Cause error  // nil unless the connection is known to have failed
}

func (e *Ended) Error() string {
	if e.Cause != nil {
		return "connection lost: " + e.Cause.Error()
	}
	return fmt.Sprintf("disconnected with data %d", e.Data)
}

func (e *Ended) Unwrap() error { return e.Cause }

type farewellKey struct{}

// WithFarewell returns a context that has Close pass on an Ended's Text, if the transport can.
func WithFarewell(ctx context.Context, text string) context.Context {
	return context.WithValue(ctx, farewellKey{}, text)
}

// FarewellOf returns what WithFarewell was given, or nothing.
func FarewellOf(ctx context.Context) string {
	text, _ := ctx.Value(farewellKey{}).(string)
	return text
}
