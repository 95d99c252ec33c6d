package libenet

/*
#include <stdlib.h>
#include "glue.h"
*/
import "C"

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"unsafe"
)

// Limits of the protocol and of the library's defaults.
const (
	MaxPeers      = C.ENET_PROTOCOL_MAXIMUM_PEER_ID
	MaxChannels   = C.ENET_PROTOCOL_MAXIMUM_CHANNEL_COUNT
	MinMTU        = C.ENET_PROTOCOL_MINIMUM_MTU
	MaxMTU        = C.ENET_PROTOCOL_MAXIMUM_MTU
	MaxPacketSize = C.ENET_HOST_DEFAULT_MAXIMUM_PACKET_SIZE
)

// Config is fixed for the life of a Host.
type Config struct {
	Peers       int // slots, 1 to MaxPeers
	MTU         int // zero leaves the library's default
	MaxWaiting  int // bytes per peer that cannot be delivered yet, past which packets are refused
	Compression Compression
	Checksum    bool
}

// Host is one ENet endpoint. Unlike libenet's own calls, which visit every
// slot, its methods work on one peer and one datagram at a time.
type Host struct {
	c       *C.ENetHost
	turn    *C.glue_turn
	ledgers *C.glue_ledger
	peers   []Peer
}

var errNoResources = errors.New("libenet is out of memory or file descriptors")

// NewHost starts a host on a bound, non-blocking IPv4 UDP socket, which the caller closes after Destroy.
func NewHost(socket uintptr, config Config) (*Host, error) {
	c := C.enet_host_create(nil, C.size_t(config.Peers), MaxChannels, 0, 0)
	if c == nil {
		return nil, errNoResources
	}
	C.enet_socket_destroy(c.socket)
	c.socket = C.ENetSocket(socket)
	h := &Host{
		c:       c,
		turn:    (*C.glue_turn)(C.calloc(1, C.sizeof_glue_turn)),
		ledgers: (*C.glue_ledger)(C.calloc(C.size_t(config.Peers), C.sizeof_glue_ledger)),
	}
	if h.turn == nil || h.ledgers == nil || !config.Compression.install(c) {
		h.Destroy()
		return nil, errNoResources
	}
	if config.Checksum {
		C.glue_use_checksum(c)
	}
	if config.MTU != 0 {
		c.mtu = C.enet_uint32(config.MTU)
	}
	c.maximumWaitingData = C.size_t(config.MaxWaiting)

	slots, ledgers := unsafe.Slice(c.peers, config.Peers), unsafe.Slice(h.ledgers, config.Peers)
	h.peers = make([]Peer, config.Peers)
	for i := range slots {
		slots[i].mtu = c.mtu
		h.peers[i] = Peer{c: &slots[i], ledger: &ledgers[i]}
	}
	return h, nil
}

// Destroy frees the host and its peers, and tells nobody.
func (h *Host) Destroy() {
	for i := range h.peers {
		h.peers[i].Reset()
	}
	h.c.socket = C.ENET_SOCKET_NULL
	C.enet_host_destroy(h.c)
	C.free(unsafe.Pointer(h.turn))
	C.free(unsafe.Pointer(h.ledgers))
	*h = Host{}
}

// Peer returns the peer in a slot.
func (h *Host) Peer(slot int) *Peer { return &h.peers[slot] }

// Connect queues a connect request in a free slot.
func (h *Host) Connect(to netip.AddrPort, channels int, data uint32) (*Peer, error) {
	ip := to.Addr().As4()
	address := C.ENetAddress{host: C.enet_uint32(binary.NativeEndian.Uint32(ip[:])), port: C.enet_uint16(to.Port())}
	peer := h.peerOf(C.enet_host_connect(h.c, &address, C.size_t(channels), C.enet_uint32(data)))
	if peer == nil {
		return nil, errors.New("libenet has no free peer slot")
	}
	return peer, nil
}

// EventType says what happened to a peer.
type EventType int

// The types of event.
const (
	None       EventType = C.ENET_EVENT_TYPE_NONE
	Connect    EventType = C.ENET_EVENT_TYPE_CONNECT
	Disconnect EventType = C.ENET_EVENT_TYPE_DISCONNECT
	Receive    EventType = C.ENET_EVENT_TYPE_RECEIVE
)

// Event is something that happened to a peer.
type Event struct {
	Type    EventType
	Peer    *Peer
	Data    uint32 // of Connect and Disconnect
	Channel uint8  // of Receive, like Flags and Payload
	Flags   Flags
	Payload []byte // the caller's to keep
}

// Turn is the outcome of Service.
type Turn struct {
	// Event is a Connect, or a Disconnect that the other end did not ask for:
	// a timeout, or the acknowledgement of Peer.Disconnect.
	Event Event
	// Drained reports that the socket was empty.
	Drained bool
	// Unclaimed counts the datagrams that no peer accepted, Request included.
	Unclaimed int
	// Sender is the peer that a datagram came from, if any. It may have acknowledgements to Flush.
	Sender *Peer
	// Compression is what Sender's datagram appears to be compressed with.
	Compression Compression
	// Request is a datagram addressed to no peer, as connect requests are. It is valid until the next Service.
	Request     []byte
	RequestFrom netip.AddrPort

	commands []byte // of Sender's datagram, if libenet accepted it
}

// Service resends, pings or times out the given peer, which may be nil, and
// then handles one datagram. Call NextEvent until it returns false before
// calling Service again. Socket errors count as loss.
func (h *Host) Service(due *Peer) Turn {
	if due == nil {
		C.glue_service(h.c, nil, h.turn)
	} else {
		due.sending(func() { C.glue_service(h.c, due.c, h.turn) })
	}
	t := h.turn
	var commands []byte
	unclaimed := int(t.datagrams)
	if t.accepted {
		unclaimed--
		commands = commandsOf(unsafe.Slice((*byte)(h.c.receivedData), h.c.receivedDataLength), h.c.checksum != nil)
	}
	compression := Uncompressed
	if raw := &h.c.packetData[0][0]; t.sender != nil && *raw&(headerCompressed>>8) != 0 {
		compression = recognise(commandsOf(unsafe.Slice((*byte)(raw), MaxMTU), h.c.checksum != nil))
	}
	return Turn{
		Event:       h.takeEvent(),
		Drained:     bool(t.drained),
		Unclaimed:   unclaimed,
		Sender:      h.peerOf(t.sender),
		Compression: compression,
		Request:     unsafe.Slice((*byte)(&t.request[0]), t.request_size),
		RequestFrom: addrPort(t.request_from),
		commands:    commands,
	}
}

// NextEvent returns a queued event. A Disconnect among them came from the other end.
func (h *Host) NextEvent() (Event, bool) {
	if isEmpty(&h.c.dispatchQueue) || C.enet_host_check_events(h.c, &h.turn.event) <= 0 {
		return Event{}, false
	}
	return h.takeEvent(), true
}

func (h *Host) takeEvent() Event {
	c := &h.turn.event
	event := Event{Type: EventType(c._type), Peer: h.peerOf(c.peer), Data: uint32(c.data), Channel: uint8(c.channelID)}
	if event.Type == Connect {
		event.Peer.bytes, event.Peer.datagrams = 0, 0 // they may include handshakes that others abandoned
	}
	if event.Type == Receive {
		event.Flags = Flags(c.packet.flags)
		event.Payload = C.GoBytes(unsafe.Pointer(c.packet.data), C.int(c.packet.dataLength))
		C.enet_packet_destroy(c.packet)
	}
	return event
}

func (h *Host) peerOf(c *C.ENetPeer) *Peer {
	if c == nil {
		return nil
	}
	return &h.peers[c.incomingPeerID]
}

func addrPort(a C.ENetAddress) netip.AddrPort {
	var ip [4]byte
	binary.NativeEndian.PutUint32(ip[:], uint32(a.host))
	return netip.AddrPortFrom(netip.AddrFrom4(ip), uint16(a.port))
}

func isEmpty(list *C.ENetList) bool { return list.sentinel.next == &list.sentinel }
