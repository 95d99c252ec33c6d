package libenet

// #include <enet/enet.h>
import "C"

import "unsafe"

// Flags say how a packet travels. With none it is unreliable and sequenced.
type Flags uint32

// The flags that mean something on the wire.
const (
	Reliable           Flags = C.ENET_PACKET_FLAG_RELIABLE
	Unsequenced        Flags = C.ENET_PACKET_FLAG_UNSEQUENCED
	UnreliableFragment Flags = C.ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT
)

// Packet is a payload in C memory. It belongs to no host until Peer.Send takes it.
type Packet struct {
	c *C.ENetPacket
}

// NewPacket copies a payload. It reports false when memory has run out.
func NewPacket(payload []byte, flags Flags) (Packet, bool) {
	c := C.enet_packet_create(unsafe.Pointer(bytesPointer(payload)), C.size_t(len(payload)), C.enet_uint32(flags))
	return Packet{c}, c != nil
}

// Destroy frees a packet that was not sent.
func (p Packet) Destroy() { C.enet_packet_destroy(p.c) }
