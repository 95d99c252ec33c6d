// Package godot3wire reads and writes the messages of Godot 3's high-level
// multiplayer API over ENet. Parsing allocates nothing: results point into the input.
package godot3wire

import (
	"bytes"
	"fmt"
)

const (
	// SystemChannel carries Notices. Every other channel carries Messages.
	SystemChannel = 0
	// Server is the server's peer id.
	Server = 1

	addressBytes = 8       // source and target
	longForm     = 1 << 31 // the node field is the offset of a path
)

// Command says what a Message does.
type Command uint8

// The commands.
const (
	Call         Command = iota // rpc
	Set                         // rset
	SimplifyPath                // gives a path an id
	ConfirmPath                 // answers SimplifyPath
	Raw                         // send_bytes
)

func (c Command) String() string {
	if c > Raw {
		return fmt.Sprintf("command %d", uint8(c))
	}
	return [...]string{"call", "set", "simplify path", "confirm path", "raw"}[c]
}

// Message is one command with its addresses.
type Message struct {
	Source  uint32
	Target  int32 // a peer id; 0 for everybody; negative for everybody but one
	Command Command
	// A Call or Set names its node by PathID, or in the long form by a Path that is not nil.
	// SimplifyPath has both, and ConfirmPath has Path.
	PathID uint32
	Path   []byte
	Name   []byte // the method or property
	Count  int    // of Args
	Args   List   // a Call's arguments, or the one value of a Set; empty after ParseHead
	// Rest is what follows the name and count, without the path of the long form; or the bytes of Raw.
	Rest []byte

	restAt int
}

// Parse reads a message and checks every Variant in it.
func Parse(data []byte) (Message, error) {
	m, err := ParseHead(data)
	if err == nil {
		err = m.ParseArgs(data)
	}
	return m, err
}

// ParseHead reads a message as far as its arguments.
func ParseHead(data []byte) (Message, error) {
	w := walker{data: data}
	m := Message{Source: w.word("source"), Target: int32(w.word("target")), Command: Command(w.byte("command"))}
	switch m.Command {
	case Call, Set:
		w.node(&m)
		if m.Name, m.Count = w.text("name"), 1; m.Command == Call {
			m.Count = int(w.byte("argument count"))
		}
	case SimplifyPath:
		m.PathID, m.Path = w.word("path id"), w.text("path")
	case ConfirmPath:
		m.Path = w.text("path")
	case Raw:
	default:
		w.fail(addressBytes, "command", "Godot 3 has no %v", m.Command)
	}
	if w.err != nil {
		return Message{}, w.err
	}
	m.Rest, m.restAt = w.data[w.at:], w.at
	return m, nil
}

// ParseArgs finishes what ParseHead began on the same data.
func (m *Message) ParseArgs(data []byte) error {
	w := walker{data: data[:m.restAt+len(m.Rest)], at: m.restAt}
	if w.variants(m.Count, 0); w.err == nil {
		m.Args = List{data: data[m.restAt:w.at], offset: m.restAt}
	}
	return w.err
}

func (w *walker) byte(field string) byte {
	if b := w.take(field, 1); b != nil {
		return b[0]
	}
	return 0
}

// text reads up to a zero byte.
func (w *walker) text(field string) []byte {
	n := bytes.IndexByte(w.data[w.at:], 0)
	if n < 0 {
		w.fail(w.at, field, "has no end")
	}
	if w.err != nil {
		return nil
	}
	return w.take(field, uint64(n)+1)[:n]
}

// node reads the node field. It cuts the path of the long form off the data.
func (w *walker) node(m *Message) {
	field := w.word("node")
	if field&longForm == 0 {
		m.PathID = field
		return
	}
	at := uint64(field&^longForm) + addressBytes
	if at < uint64(w.at) || at >= uint64(len(w.data)) {
		w.fail(w.at-4, "node", "puts its path at byte %d of %d", at, len(w.data))
		return
	}
	tail := walker{data: w.data, at: int(at)}
	m.Path = tail.text("path")
	w.data, w.err = w.data[:at], tail.err
}

// Append appends the message, with Rest as its arguments.
func (m *Message) Append(dst []byte) []byte {
	start := len(dst)
	return m.AppendTail(append(m.AppendHead(dst), m.Rest...), start)
}

// AppendHead appends what comes before the arguments.
func (m *Message) AppendHead(dst []byte) []byte {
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

// AppendTail ends the message that starts at dst[start:], once its arguments have been appended.
func (m *Message) AppendTail(dst []byte, start int) []byte {
	if m.Path == nil || m.Command > Set {
		return dst
	}
	le.PutUint32(dst[start+addressBytes+1:], longForm|uint32(len(dst)-start-addressBytes))
	return append(append(dst, m.Path...), 0)
}

// Notice tells a client that another peer has joined or left.
type Notice struct {
	Peer uint32
	Left bool
}

// ParseNotice reads a message of the SystemChannel.
func ParseNotice(data []byte) (Notice, error) {
	w := walker{data: data}
	kind, peer := w.word("kind of notice"), w.word("peer")
	if kind > 1 {
		w.fail(0, "kind of notice", "is %d, and must be 0 or 1", kind)
	}
	return Notice{Peer: peer, Left: kind == 1}, w.err
}
