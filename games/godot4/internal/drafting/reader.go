// Package drafting names the messages in a recording of a Godot 4 game, and drafts its config.
package drafting

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"iter"

	"snaprelay/games/draft"
	calls "snaprelay/games/internal/godot/drafting"
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
)

const (
	maxExamples  = 4096
	exampleBytes = 160
)

var le = binary.LittleEndian

// recordHeads are the bytes before a record's properties. They start with an id and end with a size.
var recordHeads = [modes]int{always: 8, onChange: 16}

// reader reads the commands of Godot 4's SceneMultiplayer. Methods have numbers on the wire, not names.
type reader struct {
	calls         *calls.Calls
	synchronizers synchronizers
	shown         map[string]bool // the methods that have had an example
}

// NewReader returns a reader for one recording.
func NewReader() draft.Reader {
	return &reader{calls: calls.NewCalls(variant.Godot4), shown: map[string]bool{}}
}

func (r *reader) Study(recording iter.Seq[draft.Event]) {
	r.calls.Study(recording)
	r.synchronizers.study(recording)
}

func (r *reader) Draft(s *draft.Sheet) {
	r.calls.DraftUnits(s, append(r.synchronizers.motions(), r.calls.Motions()...))
	r.synchronizers.draft(s)
	if !r.calls.Draft(s) {
		s.Line("  # No call is repeated as state would be, so all calls will pass through.")
	}
}

// unwrap takes a command out of the message in which the server passes it on.
func unwrap(data []byte) (command []byte, peer uint32, relayed bool) {
	const sys, relay, relayBytes = 7, 3, 6
	if len(data) > relayBytes && data[0] == sys && data[1] == relay {
		return data[relayBytes:], le.Uint32(data[2:]), true
	}
	return data, 0, false
}

func (r *reader) Read(e draft.Event, object func(string, int)) (is draft.Meaning) {
	data, peer, relayed := unwrap(e.Message.Data)
	if m, node, ok := r.calls.Parse(e); ok && m.Command == rpc.Call {
		is = r.call(e, &m, node, object)
	} else if relayed {
		is = command(data, func(name string, bytes int) { object(fmt.Sprintf("%s, peer %d", name, int32(peer)), bytes) })
	} else {
		is = command(data, object)
	}
	if relayed && is.Type != "" {
		is.Type = "relayed " + is.Type
	}
	return is
}

// call names a method by its node too, since each script has numbers of its own.
func (r *reader) call(e draft.Event, m *rpc.Message, node string, object func(string, int)) draft.Meaning {
	is := draft.Meaning{Type: "rpc", Telling: node != ""}
	node = cmp.Or(node, fmt.Sprintf("node %d", m.PathID))
	r.calls.Objects(e, m, node, object)
	is.Method = fmt.Sprintf("%s(%s) on %s", m.Callee(), calls.Types(m.Args), r.calls.Nodes(m, node))
	if key := fmt.Sprint(e.Kind, m.Relayed, is.Method[:min(len(is.Method), 2*maxPathBytes)]); !r.shown[key] && len(r.shown) < maxExamples {
		r.shown[key] = true
		if is.Example = m.Callee() + "(" + calls.Spell(m.Args) + ")"; len(is.Example) > exampleBytes {
			is.Example = fmt.Sprintf("%.*s...", exampleBytes, is.Example)
		}
	}
	return is
}

func command(data []byte, object func(string, int)) draft.Meaning {
	if mode, records := recordsIn(data); len(records) > 0 {
		for _, record := range records {
			object(fmt.Sprintf("synchronizer %#x", le.Uint32(record)), len(record))
		}
		return draft.Meaning{Type: [modes]string{"sync", "delta"}[mode], Telling: true}
	}
	switch size := len(data); {
	case size < 2:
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
	case data[0] == 7 && data[1] < 3:
		return draft.Meaning{Type: [...]string{"auth", "add peer", "remove peer"}[data[1]]}
	}
	return draft.Meaning{}
}

// recordsIn returns the records of a SYNC message or a delta, if they fill it exactly.
func recordsIn(data []byte) (mode int, records [][]byte) {
	switch {
	case len(data) > 3 && data[0] == 0x06:
		mode, data = always, data[3:]
	case len(data) > 1 && data[0] == 0x16:
		mode, data = onChange, data[1:]
	default:
		return 0, nil
	}
	for head := recordHeads[mode]; len(data) > 0; {
		if len(data) < head || int64(le.Uint32(data[head-4:])) > int64(len(data)-head) {
			return 0, nil
		}
		size := head + int(le.Uint32(data[head-4:]))
		records, data = append(records, data[:size]), data[size:]
	}
	return mode, records
}
