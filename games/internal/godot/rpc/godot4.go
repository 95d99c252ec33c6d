package rpc

import "bytes"

// The parts of the first byte of Godot 4's messages.
const (
	commandMask = 7
	commandSys  = 7

	nodeWidthShift = 4
	wideMethodFlag = 1 << 6
	bareFlag       = 1 << 7
)

// The second byte of a SYS message.
const (
	sysAddPeer    = 1
	sysRemovePeer = 2
	sysRelay      = 3
)

const (
	relayBytes    = 6
	checksumBytes = 33
)

var commands4 = [commandMask + 1]Command{Call, SimplifyPath, ConfirmPath, Raw, Spawn, Despawn, Other, Other}

func (r *reader) head4(m *Message) {
	first := r.number("command", 1)
	if m.Source = Server; first&commandMask == commandSys && len(r.data) >= relayBytes {
		switch sys, peer := r.number("", 1), r.number("", 4); sys {
		case sysAddPeer, sysRemovePeer:
			m.Source, m.Command = peer, PeerJoined+Command(sys-sysAddPeer)
			return
		case sysRelay:
			m.Source, m.Relayed, first = peer, true, r.number("command", 1)
		}
	}
	switch m.Command = commands4[first&commandMask]; m.Command {
	case Call:
		r.call4(m, first)
	case SimplifyPath:
		r.take("checksum", checksumBytes)
		m.PathID, m.Path = r.number("path id", 4), r.text("path")
	case Spawn:
		r.take("scene and spawner", 5)
		m.PathID = r.number("net id", 4)
		synchronizers, nameBytes := r.number("synchronizers", 4), r.number("name", 4)
		r.take("synchronizers", 4*uint64(synchronizers))
		m.Path, _, _ = bytes.Cut(r.take("name", uint64(nameBytes)), []byte{0})
	case Despawn:
		m.PathID = r.number("net id", 4)
	}
}

func (r *reader) call4(m *Message, first uint32) {
	width := uint64(1) << (first >> nodeWidthShift & 3)
	if width > 4 {
		r.fail(r.at, "node", "cannot have %d bytes", width)
	}
	r.node(m, width)
	m.Method = uint16(r.number("method", 1+uint64(first&wideMethodFlag/wideMethodFlag)))
	if m.Bare = first&bareFlag != 0; m.Bare {
		m.Count = min(len(r.data)-r.at, 1)
	} else {
		m.Count = int(r.number("argument count", 1))
	}
}

// appendHead4 makes each field as narrow as the engine does.
func (m *Message) appendHead4(dst []byte) []byte {
	if m.Relayed {
		dst = le.AppendUint32(append(dst, commandSys, sysRelay), m.Source)
	}
	if m.Command == SimplifyPath {
		dst = append(append(dst, 1), make([]byte, checksumBytes)...)
		return append(append(le.AppendUint32(dst, m.PathID), m.Path...), 0)
	}
	first, doublings := len(dst), 0
	if m.Path != nil || m.PathID > 0xffff {
		doublings = 2
	} else if m.PathID > 0xff {
		doublings = 1
	}
	dst = le.AppendUint32(append(dst, byte(doublings<<nodeWidthShift)), m.PathID)[:first+1+1<<doublings]
	if dst = append(dst, byte(m.Method)); m.Method > 0xff {
		dst[first] |= wideMethodFlag
		dst = append(dst, byte(m.Method>>8))
	}
	if m.Bare {
		dst[first] |= bareFlag
		return dst
	}
	return append(dst, byte(m.Count))
}
