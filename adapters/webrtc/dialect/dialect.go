// Package dialect is how a game's own web builds join a WebRTC listener. The game supplies its
// signalling and a wrapper for the connection. The listener does all I/O, and checks origins, tokens and limits.
package dialect

import (
	"snaprelay/adapters"
	"snaprelay/world"
)

// Dialect is one more way to join a listener.
type Dialect struct {
	// Path is where clients signal, such as "/join".
	Path string
	// WebSocket says that they hold a socket open there. Otherwise they POST one request.
	WebSocket bool
	// Visit is called for each socket or request, on any goroutine.
	Visit func(Admit) Signaller
}

// Signaller answers one client's requests in turn. A reply is sent as JSON, unless it is nil.
// A refusal is logged. In answer to a POST it is also sent, in place of the reply.
type Signaller func(request []byte) (reply any, refused *Refusal)

// Admit answers an offer in SDP. Once the data channels are open, the listener's Accept returns the connection.
type Admit func(offer string, plan Plan) (*Handshake, *Refusal)

// Refusal is why a client may not join, in words that it may be shown.
type Refusal struct {
	Status int // of HTTP
	Reason string
}

// Handshake is an answered offer.
type Handshake struct {
	Answer string
	Failed <-chan struct{} // closed if the data channels never open
}

// Plan describes the connection that a client expects.
type Plan struct {
	// Channels holds 1 to 256 data channels, of which the first is reliable.
	Channels []Channel
	// LargestPacket is the most that the client may put in one packet. Zero means 16 KiB.
	LargestPacket int
	// Pace holds reliable messages back for a client that drops what its buffer cannot hold.
	Pace Pace
	// Wrap returns the connection that carries the game's messages. It is to take none larger than maxMessage.
	Wrap func(packets Conn, maxMessage int) adapters.Conn
}

// Channel is a data channel that both ends create in advance.
type Channel struct {
	ID       uint16
	Label    string
	Delivery world.Delivery
}

// Pace is a token bucket. The zero value allows everything.
type Pace struct {
	Burst, Rate float64 // bytes, and bytes a second
	Entry       int     // what each message costs beyond its bytes
}

// Conn carries each message as one packet, with nothing added. A message's channel is a place in Plan.Channels.
type Conn interface {
	adapters.Conn
	// SendPackets is Send for a message that takes several packets: it queues all or none. The data channel
	// decides how they travel. The delivery decides what the message counts as, in Stats and when buffers are full.
	SendPackets(channel uint8, delivery world.Delivery, packets ...[]byte) error
	// Reject ends the connection over a packet that breaks the dialect, and returns what Receive will from then on.
	Reject(cause error) error
}
