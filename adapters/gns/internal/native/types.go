package native

import (
	"bytes"
	"net/netip"
	"unsafe"
)

// The structs are laid out as the library's are on 64-bit Linux.

// The states of a connection.
const (
	Connecting   = 1
	Connected    = 3
	ClosedByPeer = 4
	Failed       = 5
)

// The results of a call.
const (
	OK            = 1
	InvalidParam  = 8
	LimitExceeded = 25
)

// Reliable is the flag of a reliable message.
const Reliable = 8

// The keys of options.
const (
	SendBufferSize     = 9
	SendRateMin        = 10
	SendRateMax        = 11
	NagleTime          = 12
	TimeoutInitial     = 24
	TimeoutConnected   = 25
	RecvBufferMessages = 48
	statusCallback     = 201
)

// Option is one setting of a connection or a listener.
type Option struct {
	key, kind int32
	value     uint64
}

// Number returns an option that is a whole number.
func Number[T int | int64](key int32, value T) Option { return Option{key, 1, uint64(uint32(value))} }

// OnStatus returns the option that has a callback told of each StatusChange.
func OnStatus(callback uintptr) Option { return Option{statusCallback, 5, uint64(callback)} }

// Address is an IPv6 address, or a mapped IPv4 one, and a port.
type Address struct {
	ip   [16]byte
	port uint16
}

// AddressOf converts an address.
func AddressOf(a netip.AddrPort) *Address { return &Address{a.Addr().As16(), a.Port()} }

// AddrPort is the reverse of AddressOf.
func (a Address) AddrPort() netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom16(a.ip).Unmap(), a.port)
}

// Identity is who a process says that it is.
type Identity struct {
	kind, size int32
	data       [128]byte
}

const genericString = 2

// Named returns the identity that is a string of up to 31 bytes.
func Named(name string) *Identity {
	i := &Identity{kind: genericString, size: int32(len(name) + 1)}
	copy(i.data[:], name)
	return i
}

// Is reports whether the identity is that of Named.
func (i *Identity) Is(name string) bool { return i.kind == genericString && Text(i.data[:]) == name }

// StatusChange is the start of what the status callback is given.
type StatusChange struct {
	Conn     uint32
	Identity Identity
	_        [2]uint32
	Listener uint32
	Remote   Address
	_        [2]uint32
	State    int32
	Reason   int32
	Text     [128]byte
}

// Message lives in the library's memory.
type Message struct {
	data  *byte
	Size  int32
	Conn  uint32
	_     Identity
	_     [3]int64
	Free  uintptr // called once the library is done with the data
	_     uintptr
	_     int32
	Flags int32
	Tag   uint64
	Lane  uint16
}

// Data returns the message's own bytes.
func (m *Message) Data() []byte { return unsafe.Slice(m.data, m.Size) }

// Status describes a connection. Sizes are in bytes.
type Status struct {
	State, PingMillis                           int32
	_                                           [7]int32
	PendingUnreliable, PendingReliable, Unacked int32
	_                                           [9]int64
}

// LaneStatus describes one of its lanes.
type LaneStatus struct {
	_           [4]int32
	QueueMicros int64
	_           [10]int32
}

// Text reads a C string.
func Text(buffer []byte) string {
	text, _, _ := bytes.Cut(buffer, []byte{0})
	return string(text)
}
