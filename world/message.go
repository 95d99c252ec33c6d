package world

// Delivery is the promise a transport makes about one message. The modes and
// their ordering are ENet's, on every transport.
type Delivery uint8

const (
	// Reliable messages arrive once, in order within their channel.
	Reliable Delivery = iota
	// Sequenced messages may be lost. One that arrives after a later message of
	// its channel is dropped, and none overtakes a reliable one on its channel.
	Sequenced
	// Unsequenced messages may be lost or arrive in any order.
	Unsequenced
)

// Message is one message of a game, as a transport carries it.
type Message struct {
	Data     []byte
	Channel  uint8
	Delivery Delivery
	// StaysUnreliable lets an unreliable message that is too large for one
	// datagram travel in unreliable pieces. Without it ENet makes it reliable.
	StaysUnreliable bool
}

// Overhead is what a transport adds to messages on the wire.
type Overhead struct {
	Datagram int // bytes per datagram, UDP and IP headers included
	Message  int // bytes per message
	Piece    int // bytes per piece of a message that is split over datagrams
	Payload  int // the largest message that is sure to fit one datagram
}
