package libenet

// #include "glue.h"
import "C"

import (
	"encoding/binary"
	"iter"
)

const (
	headerTimed = C.ENET_PROTOCOL_HEADER_FLAG_SENT_TIME
	ackSize     = C.sizeof_ENetProtocolAcknowledge
	pingChannel = 0xff
)

// FlushWithProbe is Flush with a ping behind the last message, and returns the
// ping's number. libenet forgets the ping as it leaves, so losing it causes no
// resend or timeout and holds up nothing. Its answer shows in Turn.Answers.
func (p *Peer) FlushWithProbe() (number uint16, sent bool) {
	var result C.int
	p.sending(func() { result = C.glue_flush_with_probe(p.c) })
	return uint16(result), result >= 0
}

// Answers yields the numbers of the pings that Sender's datagram acknowledged. It is valid until the next Service.
func (t Turn) Answers() iter.Seq[uint16] {
	return func(yield func(uint16) bool) {
		// ENet writes a datagram's acknowledgements before its other commands.
		for rest := t.commands; len(rest) >= ackSize; rest = rest[ackSize:] {
			if rest[0]&C.ENET_PROTOCOL_COMMAND_MASK != C.ENET_PROTOCOL_COMMAND_ACKNOWLEDGE {
				return
			}
			if rest[1] == pingChannel && !yield(binary.BigEndian.Uint16(rest[4:])) {
				return
			}
		}
	}
}

// commandsOf returns what follows the header of a decompressed datagram.
func commandsOf(datagram []byte, checksum bool) []byte {
	header := HeaderSize
	if len(datagram) >= HeaderSize && binary.BigEndian.Uint16(datagram)&headerTimed != 0 {
		header = TimedHeaderSize
	}
	if checksum {
		header += ChecksumSize
	}
	return datagram[min(header, len(datagram)):]
}
