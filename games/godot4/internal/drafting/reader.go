// Package drafting names the messages in a recording of a Godot 4 game, and drafts its config.
package drafting

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"iter"

	"snaprelay/games/draft"
)

var le = binary.LittleEndian

// reader reads the commands of Godot 4's SceneMultiplayer. Methods have numbers on the wire, not names.
type reader struct{}

// NewReader returns a reader for one recording.
func NewReader() draft.Reader { return reader{} }

func (reader) Study(iter.Seq[draft.Event]) {}

func (reader) Draft(s *draft.Sheet) {
	s.Remark = "docs/games/godot4.md says how to add positions"
}

func (reader) Read(e draft.Event, object func(string, int)) draft.Meaning {
	const sys, relay, relayBytes = 7, 3, 6
	data := e.Message.Data
	if len(data) > relayBytes && data[0] == sys && data[1] == relay {
		peer := int32(le.Uint32(data[2:]))
		is := command(data[relayBytes:], func(name string, bytes int) { object(fmt.Sprintf("%s, peer %d", name, peer), bytes) })
		if is.Type != "" {
			is.Type = "relayed " + is.Type
		}
		return is
	}
	return command(data, object)
}

func command(data []byte, object func(string, int)) draft.Meaning {
	switch size := len(data); {
	case size < 2:
	case data[0]&0x0f == 0:
		return call(data, object)
	case data[0] == 1 && size > 38 && data[33] == 0 && data[size-1] == 0:
		if _, err := hex.DecodeString(string(data[1:33])); err == nil {
			return draft.Meaning{Type: "simplify path", Telling: true}
		}
	case data[0] == 2:
		return draft.Meaning{Type: "confirm path"}
	case data[0] == 3:
		return draft.Meaning{Type: "raw"}
	case data[0] == 4 && size > 18:
		return draft.Meaning{Type: "spawn"}
	case data[0] == 5 && size == 5:
		return draft.Meaning{Type: "despawn"}
	case data[0] == 0x06 && size > 3 && holdsRecords(data[3:], 8, object):
		return draft.Meaning{Type: "sync", Telling: true}
	case data[0] == 0x16 && holdsRecords(data[1:], 16, object):
		return draft.Meaning{Type: "delta", Telling: true}
	case data[0] == 7 && data[1] < 3:
		return draft.Meaning{Type: [...]string{"auth", "add peer", "remove peer"}[data[1]]}
	}
	return draft.Meaning{}
}

func call(data []byte, object func(string, int)) draft.Meaning {
	nodeBytes, methodBytes := 1<<(data[0]>>4&3), 1+int(data[0]>>6&1)
	if nodeBytes > 4 || len(data) < 1+nodeBytes+methodBytes {
		return draft.Meaning{}
	}
	var node, method [4]byte
	copy(node[:], data[1:1+nodeBytes])
	copy(method[:], data[1+nodeBytes:][:methodBytes])
	if id := le.Uint32(node[:]); id>>31 == 0 {
		object(fmt.Sprintf("node %d", id), len(data))
	}
	return draft.Meaning{Type: "rpc", Method: fmt.Sprintf("#%d", le.Uint32(method[:]))}
}

// holdsRecords reports records whose head starts with an id and ends with a size, if they fill data exactly.
func holdsRecords(data []byte, head int, object func(string, int)) bool {
	var records [][]byte
	for len(data) > 0 {
		if len(data) < head || int64(le.Uint32(data[head-4:])) > int64(len(data)-head) {
			return false
		}
		size := head + int(le.Uint32(data[head-4:]))
		records, data = append(records, data[:size]), data[size:]
	}
	for _, record := range records {
		object(fmt.Sprintf("synchronizer %#x", le.Uint32(record)), len(record))
	}
	return true
}
