package rebuild

import (
	"encoding/binary"

	"snaprelay/frame"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/world"
)

// A request for a divisor is the one reliable message on the channel of frames:
// this byte, the divisor, and the object's key as eight bytes, little-endian.
const (
	requestDivisor = 1
	requestBytes   = 10
)

// TakesDivisors reports whether a player can name an object. In some games the keys are the relay's own invention.
func TakesDivisors(welcome tunnel.Welcome) bool {
	return (welcome.Frames != nil || welcome.Motion) && keysAreIDs(welcome.Game)
}

// Divisor returns the message with which a player asks for an object on only one
// send tick in so many. Zero clears the request. It applies to that player alone.
func Divisor(key world.Key, divisor uint8) world.Message {
	return world.Message{Data: binary.LittleEndian.AppendUint64([]byte{requestDivisor, divisor}, uint64(key)), Channel: frame.Channel}
}

// ParseDivisor reads such a message.
func ParseDivisor(m world.Message) (key world.Key, divisor uint32, ok bool) {
	if m.Delivery != world.Reliable || len(m.Data) != requestBytes || m.Data[0] != requestDivisor {
		return 0, 0, false
	}
	return world.Key(binary.LittleEndian.Uint64(m.Data[2:])), uint32(m.Data[1]), true
}
