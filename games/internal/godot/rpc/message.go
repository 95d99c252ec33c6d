// Package rpc reads and writes the remote calls of Godot 3 and Godot 4 over ENet, and the
// messages that name their nodes and senders. Parsing allocates nothing: results point into the input.
package rpc

import (
	"fmt"
	"strconv"

	"snaprelay/games/internal/godot/variant"
	"snaprelay/world"
)

const (
	// Server is the server's peer id.
	Server = 1

	longForm = 1 << 31 // the node field is the offset of a path
)

// Command says what a Message does.
type Command uint8

// The commands. Those up to Raw have Godot 3's numbers.
const (
	Call         Command = iota // rpc
	Set                         // rset, in Godot 3
	SimplifyPath                // gives a path an id
	ConfirmPath                 // answers SimplifyPath
	Raw                         // send_bytes
	PeerJoined
	PeerLeft
	Spawn   // of a MultiplayerSpawner, in Godot 4
	Despawn // likewise
	Other   // such as what a MultiplayerSynchronizer sends
)

func (c Command) String() string {
	if c > Raw {
		return fmt.Sprintf("command %d", uint8(c))
	}
	return [...]string{"call", "set", "simplify path", "confirm path", "raw"}[c]
}

// Message is one command with its addresses.
type Message struct {
	Dialect variant.Dialect
	Command Command
	// Source is the peer that sent it, or that has joined or left. Godot 4 names a peer only in a Relayed
	// message, and otherwise this is Server. On its way to the server, a Relayed message has its target here.
	Source  uint32
	Relayed bool
	Target  int32 // in Godot 3: a peer id; 0 for everybody; negative for everybody but one
	// A Call or Set names its node by PathID, or in the long form by a Path that is not nil.
	// SimplifyPath has both, and Godot 3's ConfirmPath has Path. Spawn and Despawn have the
	// node's net id in PathID, and Spawn has its name in Path.
	PathID uint32
	Path   []byte
	Name   []byte // the method or property, in Godot 3
	Method uint16 // in Godot 4
	Count  int    // of Args
	// Bare says that Godot 4 wrote no count: there are no arguments, or only the bytes of one PackedByteArray.
	Bare bool
	Args variant.List // a Call's arguments, or the one value of a Set; empty after ParseHead
	// Rest is what follows the name and count, without the path of the long form; or the bytes of Raw.
	Rest []byte

	restAt int
}

// Read is ParseHead, and also knows Godot 3's notices by their channel.
func Read(d variant.Dialect, m world.Message) (Message, error) {
	if d == variant.Godot3 && m.Channel == SystemChannel {
		return parseNotice(m.Data)
	}
	return ParseHead(d, m.Data)
}

// Parse reads a message and checks every Variant in it.
func Parse(d variant.Dialect, data []byte) (Message, error) {
	m, err := ParseHead(d, data)
	if err == nil {
		err = m.ParseArgs(data)
	}
	return m, err
}

// ParseHead reads a message as far as its arguments.
func ParseHead(d variant.Dialect, data []byte) (Message, error) {
	r, m := reader{data: data}, Message{Dialect: d}
	if d == variant.Godot3 {
		r.head3(&m)
	} else {
		r.head4(&m)
	}
	if r.err != nil {
		return Message{}, r.err
	}
	m.Rest, m.restAt = r.data[r.at:], r.at
	return m, nil
}

// ParseArgs finishes what ParseHead began on the same data.
func (m *Message) ParseArgs(data []byte) error {
	args, err := m.Dialect.Parse(data[:m.restAt+len(m.Rest)], m.restAt, m.Count, m.Form())
	if err == nil {
		m.Args = args
	}
	return err
}

// Form returns how the arguments are written.
func (m *Message) Form() variant.Form {
	switch {
	case m.Dialect == variant.Godot3:
		return variant.Plain
	case m.Bare:
		return variant.Bare
	}
	return variant.Compact
}

// Callee returns the method or property as a rule writes it: its name, or in Godot 4 "#" and its number.
func (m *Message) Callee() string {
	if m.Dialect == variant.Godot3 {
		return string(m.Name)
	}
	return "#" + strconv.Itoa(int(m.Method))
}

// Append appends the message, with Rest as its arguments. Of Godot 4's, it can write only a Call and SimplifyPath.
func (m *Message) Append(dst []byte) []byte {
	start := len(dst)
	return m.AppendTail(append(m.AppendHead(dst), m.Rest...), start)
}

// AppendHead appends what comes before the arguments.
func (m *Message) AppendHead(dst []byte) []byte {
	if m.Dialect == variant.Godot3 {
		return m.appendHead3(dst)
	}
	return m.appendHead4(dst)
}

// AppendTail ends the message that starts at dst[start:], once its arguments have been appended.
func (m *Message) AppendTail(dst []byte, start int) []byte {
	if m.Path == nil || m.Command > Set {
		return dst
	}
	if m.Dialect == variant.Godot3 {
		start += addressBytes
	} else if m.Relayed {
		start += relayBytes
	}
	le.PutUint32(dst[start+1:], longForm|uint32(len(dst)-start))
	return append(append(dst, m.Path...), 0)
}
