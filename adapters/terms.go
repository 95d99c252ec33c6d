package adapters

import (
	"context"
	"time"
)

// Terms is what one end of a connection declares about itself. A zero field declares nothing.
type Terms struct {
	Channels int
	// MTU is the largest UDP payload that it takes.
	MTU int
	// Incoming and Outgoing are its bandwidth, in bytes a second.
	Incoming, Outgoing uint32
	Throttle           Throttle
	// Format is how its datagrams are written, as far as they have shown it. It is not declared but observed.
	Format Format
}

// Throttle holds the settings of ENet's packet throttle, which both ends of a connection share.
type Throttle struct {
	Interval                   time.Duration
	Acceleration, Deceleration uint32
}

// Format names an ENet dialect and a datagram compressor, in the config's words.
type Format struct {
	Dialect, Compression string
	Checksum             bool
}

// Negotiator is a Conn that can stand in for another: what the far end of the one declares, the near end of the other repeats.
//
// Its handshake may be held. It then carries nothing until Declare, and Close refuses it
// without the other end's game ever hearing of a connection.
type Negotiator interface {
	// Terms returns what the other end has declared. Ready is signalled when that changes.
	Terms() Terms
	// Declare tells the other end some terms, if they are news. On a held connection it lets the handshake go on.
	// Only then can the channels and the MTU be lowered, and after that Hello and Overhead are final.
	Declare(Terms)
	// Open reports whether the handshake is complete. Ready is signalled when it becomes so.
	Open() bool
	// Distance returns the round trip as a game would read it, with whatever the other end has added. It is zero until known.
	// Ready is signalled when it has changed by more than a few milliseconds.
	Distance() time.Duration
	// AddDistance makes the round trip that the other end reads longer by so much. Nothing is delayed.
	AddDistance(time.Duration)
}

// Caller is the player on whose behalf a connection is dialed.
type Caller struct {
	Terms Terms
	// Held says that the player's own handshake is waiting for this one. The dialer then keeps
	// trying until its context ends, and a Negotiator that it returns is held in its turn.
	Held bool
}

type callerKey struct{}

// OnBehalfOf returns a context that tells a Dialer of its caller.
func OnBehalfOf(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf returns what OnBehalfOf was given, or the zero value.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}
