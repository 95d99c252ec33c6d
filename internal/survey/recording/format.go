// Package recording saves what a game's host and players say to each other, and
// reads it back. docs/formats/recording.md describes the file.
package recording

import (
	"encoding/binary"
	"time"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/world"
)

const (
	magic   = "SNAPREC\n"
	version = 1

	gzipMagic = "\x1f\x8b"

	prefixBytes    = len(magic) + 2 + 4
	maxHeaderBytes = 64 << 10
	entryBytes     = 19
	maxDataBytes   = conf.MaxMessageBytes
	maxReasonBytes = 200

	deliveryMask    = 0x03
	staysUnreliable = 0x04
)

// Header says when and where a recording was made.
type Header struct {
	Started  time.Time `json:"started"`
	Upstream Link      `json:"upstream"`
	Listen   Link      `json:"listen"`
}

// Link is what a config needs to open one side of the relay again.
type Link struct {
	Address     string `json:"address"`
	Compression string `json:"compression,omitempty"`
	Checksum    bool   `json:"checksum,omitempty"`
	Dialect     string `json:"dialect,omitempty"`
}

// Kind says what an entry records.
type Kind uint8

// The kinds, with their values in the file.
const (
	Joined     Kind = iota + 1 // the host accepted a player
	FromHost                   // a message
	FromPlayer                 // a message
	HostLeft                   // the host ended the connection
	PlayerLeft                 // the player ended it, or the relay did
	end                        // the last entry of a whole file
)

// Entry is one event on one player's connection.
type Entry struct {
	Kind   Kind
	Player uint32        // counted from 1, in the order of joining
	At     time.Duration // since Header.Started

	Message world.Message  // FromHost and FromPlayer
	Hello   adapters.Hello // Joined
	Goodbye uint32         // HostLeft and PlayerLeft: the disconnect data
}

var le = binary.LittleEndian

func appendEntry(dst []byte, e Entry) []byte {
	m := e.Message
	switch e.Kind {
	case Joined:
		m = world.Message{Channel: uint8(e.Hello.Channels), Data: le.AppendUint32(nil, e.Hello.Data)}
	case HostLeft, PlayerLeft:
		m = world.Message{Data: le.AppendUint32(nil, e.Goodbye)}
	}
	flags := uint8(m.Delivery)
	if m.StaysUnreliable {
		flags |= staysUnreliable
	}
	dst = append(dst, uint8(e.Kind), m.Channel, flags)
	dst = le.AppendUint32(dst, e.Player)
	dst = le.AppendUint64(dst, uint64(e.At.Microseconds()))
	dst = le.AppendUint32(dst, uint32(len(m.Data)))
	return append(dst, m.Data...)
}
