package libenet

// #include <enet/enet.h>
import "C"

import "encoding/binary"

// Sizes on the wire, in bytes.
const (
	HeaderSize      = 2                           // of a datagram with nothing reliable in it
	TimedHeaderSize = C.sizeof_ENetProtocolHeader // of any other
	ChecksumSize    = 4
	UnreliableSize  = C.sizeof_ENetProtocolSendUnreliable
	FragmentSize    = C.sizeof_ENetProtocolSendFragment
)

const (
	headerCompressed = C.ENET_PROTOCOL_HEADER_FLAG_COMPRESSED
	requestHeader    = C.ENET_PROTOCOL_HEADER_FLAG_SENT_TIME | C.ENET_PROTOCOL_MAXIMUM_PEER_ID
	requestCommand   = C.ENET_PROTOCOL_COMMAND_CONNECT | C.ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE
	answerCommand    = C.ENET_PROTOCOL_COMMAND_VERIFY_CONNECT | C.ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE
	requestChannel   = 0xff
	requestSize      = C.sizeof_ENetProtocolConnect
)

// Settings are what two ends must agree on, and ENet does not negotiate.
type Settings struct {
	Compression Compression
	Checksum    bool
}

// Request is what a connect request shows of its sender.
type Request struct {
	Settings Settings
	Data     uint32
}

// ParseRequest reads a connect request made with any settings, and reports false for other
// datagrams. A plain one comes from an end with no compression, or with Zstd, which seldom
// shrinks so little. One in FastLZ has no Data.
func ParseRequest(datagram []byte, coder *RangeCoder) (Request, bool) {
	if len(datagram) < TimedHeaderSize+ChecksumSize {
		return Request{}, false
	}
	header := binary.BigEndian.Uint16(datagram)
	if header&^headerCompressed != requestHeader {
		return Request{}, false
	}
	for _, checksum := range []int{0, ChecksumSize} {
		settings, body := Settings{Checksum: checksum != 0}, datagram[TimedHeaderSize+checksum:]
		if header&headerCompressed != 0 {
			plain := make([]byte, requestSize)
			switch settings.Compression = recognise(body); settings.Compression {
			case FastLZ:
				return Request{Settings: settings}, true
			case Range:
				body = plain[:coder.Decompress(plain, body)]
			default:
				body = plain[:settings.Compression.decompress(plain, body)]
			}
		}
		if len(body) == requestSize && body[0] == requestCommand && body[1] == requestChannel {
			return Request{Settings: settings, Data: binary.BigEndian.Uint32(body[requestSize-4:])}, true
		}
	}
	return Request{}, false
}
