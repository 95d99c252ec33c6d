// Package motion carries a game's messages of state whole, in a small part of their bytes.
//
// The game outlines each message: its rows, and the numbers in them that are motion. Those are rounded to the
// tolerance and predicted from the row's past, and all else is coded against the row's last bytes. The
// decoder needs no knowledge of the game. An unreliable packet depends only on acknowledged ones.
// docs/formats/tunnel.md has the format.
package motion

import (
	"encoding/binary"
	"errors"

	"snaprelay/world"
)

// The first byte of a packet. One of the game's own messages that starts with any of them is escaped.
const (
	markOrdered  = 0xf5 // part of its channel's reliable stream
	markNumbered = 0xf6 // part of the unreliable stream
	markEscaped  = 0xf7
)

// The limits of the format.
const (
	largestMessage = 1 << 20
	// largestPacket bounds the bytes that one packet stands for, and mostUpdates its rows.
	largestPacket = 2 << 20
	mostUpdates   = 1 << 17
	mostRows      = 1 << 16
	mostStreams   = 8
	// mostHeld bounds the baselines of all streams, and mostPending the packets that wait to be learnt.
	mostHeld    = 128 << 20
	mostPending = 16 << 20
	// longestLag keeps the low 16 bits of a packet's number unambiguous.
	longestLag = 1<<15 - 1
	mostGaps   = 32
)

// IsPacket reports whether a message from the relay is a packet.
func IsPacket(data []byte) bool {
	return len(data) > 0 && (data[0] == markOrdered || data[0] == markNumbered)
}

// IsOrdered reports whether a packet is part of a reliable stream, and so wants no acknowledgement.
func IsOrdered(packet []byte) bool { return packet[0] == markOrdered }

// Escape returns one of the game's own messages as it must travel beside packets.
func Escape(m world.Message) world.Message {
	if IsPacket(m.Data) || len(m.Data) > 0 && m.Data[0] == markEscaped {
		m.Data = append([]byte{markEscaped}, m.Data...)
	}
	return m
}

// header starts a numbered packet.
type header struct {
	point  uint64 // the last packet whose fate the encoder knows
	number uint64
	kept   bool // it will be learnt if it is acknowledged
}

func (h header) append(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint16(append(dst, markNumbered), uint16(h.point))
	return binary.AppendUvarint(dst, (h.number-h.point)<<1|uint64(count(!h.kept)))
}

var errHeader = errors.New("a packet of motion has a malformed header")

// parseHeader takes the newest packet that has been acknowledged, which no point can be past.
func parseHeader(data []byte, told uint64) (h header, body []byte, err error) {
	if len(data) < 4 {
		return h, nil, errHeader
	}
	behind := uint64(uint16(told) - binary.LittleEndian.Uint16(data[1:]))
	lag, size := binary.Uvarint(data[3:])
	if size <= 0 || behind > told || lag < 2 || lag>>1 > longestLag {
		return h, nil, errHeader
	}
	return header{point: told - behind, number: told - behind + lag>>1, kept: lag&1 == 0}, data[3+size:], nil
}

// An acknowledgement is the low 16 bits of the newest packet that it covers, and then, going back from
// there, pairs of varints: how many packets arrived, and how many before those are missing.

// gap is a run of packets that are missing.
type gap struct{ first, last uint64 }

func appendAck(dst []byte, newest uint64, gaps []gap) []byte {
	dst = binary.LittleEndian.AppendUint16(dst, uint16(newest))
	for i := len(gaps) - 1; i >= 0; i-- {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, newest-gaps[i].last), gaps[i].last-gaps[i].first+1)
		newest = gaps[i].first - 1
	}
	return dst
}

// parseAck takes the number of the last packet sent. The gaps that it appends are newest first.
func parseAck(data []byte, sent uint64, gaps []gap) (newest uint64, _ []gap, ok bool) {
	if len(data) < 2 {
		return 0, gaps, false
	}
	behind := uint64(uint16(sent) - binary.LittleEndian.Uint16(data))
	if behind > sent {
		return 0, gaps, false
	}
	newest = sent - behind
	for rest, end := data[2:], newest; len(rest) > 0; {
		arrived, first := binary.Uvarint(rest)
		missing, second := binary.Uvarint(rest[max(first, 0):])
		if first <= 0 || second <= 0 || len(gaps) == mostGaps || arrived > end || missing > end-arrived || missing == 0 {
			return 0, gaps, false
		}
		gaps = append(gaps, gap{end - arrived - missing + 1, end - arrived})
		rest, end = rest[first+second:], end-arrived-missing
	}
	return newest, gaps, true
}
