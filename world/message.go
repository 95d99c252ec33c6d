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

// Pieces returns how many datagrams a message of this size takes when it travels alone.
func (o Overhead) Pieces(size int) int {
	if size <= o.Payload {
		return 1
	}
	return (size + o.Payload - 1) / o.Payload
}

// Cost returns the wire bytes of a message of this size that travels alone.
func (o Overhead) Cost(size int) int {
	wire, _ := o.Append(size, 0)
	return wire
}

// Append returns the wire bytes of a message that follows others, and the room that it leaves.
// Room is what the open datagram has left for messages with their headers, or zero if none is open.
func (o Overhead) Append(size, room int) (wire, left int) {
	switch {
	case room > 0 && size+o.Message <= room:
		return size + o.Message, room - size - o.Message
	case size <= o.Payload:
		return size + o.Message + o.Datagram, o.Payload - size
	default:
		return size + o.Pieces(size)*(o.Datagram+o.Piece), 0
	}
}
