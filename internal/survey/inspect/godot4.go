package inspect

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"

	"snaprelay/internal/survey/recording"
)

var le = binary.LittleEndian

// godot4 reads the commands of Godot 4's SceneMultiplayer. Methods have numbers on the wire, not names.
type godot4 struct{}

func (godot4) flushesEachMessage() bool { return true }

func (godot4) draftGame(s *sheet) {
	s.line("  name: godot4 # experimental; docs/games/godot4.md says how to add positions")
}

func (godot4) read(e recording.Entry, object func(string, int)) meaning {
	const sys, relay, relayBytes = 7, 3, 6
	data := e.Message.Data
	if len(data) > relayBytes && data[0] == sys && data[1] == relay {
		peer := int32(le.Uint32(data[2:]))
		is := godot4Command(data[relayBytes:], func(name string, bytes int) { object(fmt.Sprintf("%s, peer %d", name, peer), bytes) })
		if is.kind != "" {
			is.kind = "relayed " + is.kind
		}
		return is
	}
	return godot4Command(data, object)
}

func godot4Command(data []byte, object func(string, int)) meaning {
	switch size := len(data); {
	case size < 2:
	case data[0]&0x0f == 0:
		return godot4Call(data, object)
	case data[0] == 1 && size > 38 && data[33] == 0 && data[size-1] == 0:
		if _, err := hex.DecodeString(string(data[1:33])); err == nil {
			return meaning{kind: "simplify path", telling: true}
		}
	case data[0] == 2:
		return meaning{kind: "confirm path"}
	case data[0] == 3:
		return meaning{kind: "raw"}
	case data[0] == 4 && size > 18:
		return meaning{kind: "spawn"}
	case data[0] == 5 && size == 5:
		return meaning{kind: "despawn"}
	case data[0] == 0x06 && size > 3 && godot4Records(data[3:], 8, object):
		return meaning{kind: "sync", telling: true}
	case data[0] == 0x16 && godot4Records(data[1:], 16, object):
		return meaning{kind: "delta", telling: true}
	case data[0] == 7 && data[1] < 3:
		return meaning{kind: [...]string{"auth", "add peer", "remove peer"}[data[1]]}
	}
	return meaning{}
}

func godot4Call(data []byte, object func(string, int)) meaning {
	nodeBytes, methodBytes := 1<<(data[0]>>4&3), 1+int(data[0]>>6&1)
	if nodeBytes > 4 || len(data) < 1+nodeBytes+methodBytes {
		return meaning{}
	}
	var node, method [4]byte
	copy(node[:], data[1:1+nodeBytes])
	copy(method[:], data[1+nodeBytes:][:methodBytes])
	if id := le.Uint32(node[:]); id>>31 == 0 {
		object(fmt.Sprintf("node %d", id), len(data))
	}
	return meaning{kind: "rpc", method: fmt.Sprintf("#%d", le.Uint32(method[:]))}
}

// godot4Records reports records whose head starts with an id and ends with a size, if they fill data exactly.
func godot4Records(data []byte, head int, object func(string, int)) bool {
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
