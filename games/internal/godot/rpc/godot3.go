package rpc

const (
	// SystemChannel carries Godot 3's notices of peers that join and leave.
	SystemChannel = 0

	addressBytes = 8 // source and target
)

func (r *reader) head3(m *Message) {
	m.Source, m.Target, m.Command = r.number("source", 4), int32(r.number("target", 4)), Command(r.number("command", 1))
	switch m.Command {
	case Call, Set:
		r.node(m, 4)
		if m.Name, m.Count = r.text("name"), 1; m.Command == Call {
			m.Count = int(r.number("argument count", 1))
		}
	case SimplifyPath:
		m.PathID, m.Path = r.number("path id", 4), r.text("path")
	case ConfirmPath:
		m.Path = r.text("path")
	case Raw:
	default:
		r.fail(addressBytes, "command", "Godot 3 has no %v", m.Command)
	}
}

func (m *Message) appendHead3(dst []byte) []byte {
	dst = append(le.AppendUint32(le.AppendUint32(dst, m.Source), uint32(m.Target)), byte(m.Command))
	switch m.Command {
	case Call:
		return append(append(le.AppendUint32(dst, m.PathID), m.Name...), 0, byte(m.Count))
	case Set:
		return append(append(le.AppendUint32(dst, m.PathID), m.Name...), 0)
	case SimplifyPath:
		return append(append(le.AppendUint32(dst, m.PathID), m.Path...), 0)
	case ConfirmPath:
		return append(append(dst, m.Path...), 0)
	default:
		return dst
	}
}

func parseNotice(data []byte) (Message, error) {
	r := reader{data: data}
	kind, peer := r.number("kind of notice", 4), r.number("peer", 4)
	if kind > 1 {
		r.fail(0, "kind of notice", "is %d, and must be 0 or 1", kind)
	}
	if r.err != nil {
		return Message{}, r.err
	}
	return Message{Command: PeerJoined + Command(kind), Source: peer}, nil
}
