// Package wire reads and writes ENet's datagrams: the header in each dialect, the checksum, the compression and the commands.
package wire

import (
	"encoding/binary"
	"hash/crc32"
	"hash/crc64"
)

// ENet's own limits.
const (
	MinMTU      = 576
	MaxMTU      = 4096
	MaxSlots    = 4095
	MaxChannels = 255
	MaxMessage  = 32 << 20
)

var be = binary.BigEndian

// Dialect is a family of ENet libraries. They share the commands, and differ in the datagram's header.
type Dialect uint8

// The dialects.
const (
	Stock  Dialect = iota // lsalzman/enet, Godot, and zpl-c/enet as built by default
	CSharp                // ENet-CSharp
	ZPL                   // zpl-c/enet with ENET_USE_MORE_PEERS
)

// DialectNames are the dialects' names in a config.
var DialectNames = []string{Stock: "stock", CSharp: "csharp", ZPL: "zpl"}

func (d Dialect) String() string { return DialectNames[d] }

// LargestMTU returns the largest datagram that the dialect's libraries take, whatever they have agreed to.
func (d Dialect) LargestMTU() int { return [...]int{Stock: MaxMTU, CSharp: 1280, ZPL: 1392}[d] }

// Format is all that two ends must agree on, and that ENet does not negotiate.
type Format struct {
	Dialect  Dialect
	Codec    Codec
	Checksum bool
}

// ConnectID tells one connection from another, and salts its checksums.
type ConnectID [4]byte

// ChecksumSize returns the bytes that the checksum adds to a datagram.
func (f Format) ChecksumSize() int {
	switch {
	case !f.Checksum:
		return 0
	case f.Dialect == CSharp:
		return 8
	}
	return 4
}

var csharpTable = crc64.MakeTable(0x95AC9329AC4BC9B5)

// sum replaces the salt at the end of head with the checksum of head and body.
func (f Format) sum(head, body []byte) {
	field := head[len(head)-f.ChecksumSize():]
	if f.Dialect == CSharp {
		be.PutUint64(field, crc64.Update(crc64.Checksum(head, csharpTable), csharpTable, body))
	} else {
		be.PutUint32(field, crc32.Update(crc32.ChecksumIEEE(head), crc32.IEEETable, body))
	}
}

func (f Format) appendSalt(head []byte, slot uint16, id ConnectID) []byte {
	var salt [8]byte
	if slot != NoSlot {
		copy(salt[:], id[:])
	}
	return append(head, salt[:f.ChecksumSize()]...)
}
