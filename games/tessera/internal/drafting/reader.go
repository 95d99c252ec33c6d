// Package drafting names the messages in a recording of a Tessera game, and drafts its config.
package drafting

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"

	"snaprelay/games/draft"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/rangecoder"
)

const (
	maxPrefabs   = 1 << 17
	maxNameBytes = 200
)

// reader reads the Tessera engine's messages.
type reader struct {
	prefabs       map[uint32]string
	byPrefab      map[string]int64 // bytes
	quantizedBody bool             // the host sent that record kind, so its clients read it
	lockstep      bool
	records       []wire.Record
	id            []byte
}

// NewReader returns a reader for one recording.
func NewReader() draft.Reader {
	return &reader{prefabs: map[uint32]string{}, byPrefab: map[string]int64{}}
}

func (*reader) Study(iter.Seq[draft.Event]) {}

var typeNames = map[byte]string{
	wire.TypeWelcome: "Welcome", wire.TypeSpawn: "Spawn", wire.TypeDespawn: "Despawn", wire.TypeInput: "Input",
	wire.TypeSnapshot: "Snapshot", wire.TypeCustom: "Custom", wire.TypeOwner: "Owner", wire.TypePart: "SnapshotPart",
	wire.TypeResume: "Resume", wire.TypeDelta: "Delta", wire.TypeHide: "Hide", wire.TypeForward: "Forward",
}

func (r *reader) Read(e draft.Event, object func(string, int)) draft.Meaning {
	data := e.Message.Data
	if len(data) == 0 {
		return draft.Meaning{}
	}
	if data[0] != wire.TypeCompressed {
		return r.plain(data, object)
	}
	coder := new(rangecoder.Coder)
	defer coder.Close()
	expanded, err := wire.Expand(nil, coder, data)
	if err != nil || len(expanded) == 0 {
		return draft.Meaning{}
	}
	is := r.plain(expanded, func(name string, bytes int) { object(name, bytes*len(data)/len(expanded)) })
	if is.Type != "" {
		is.Type += ", compressed"
	}
	return is
}

func (r *reader) plain(data []byte, object func(string, int)) draft.Meaning {
	is := draft.Meaning{Type: typeNames[data[0]]}
	var err error
	switch data[0] {
	case wire.TypeWelcome:
		var welcome wire.Welcome
		welcome, err = wire.ParseWelcome(data)
		r.lockstep = r.lockstep || welcome.Lockstep
	case wire.TypeSpawn:
		var spawn wire.Spawn
		if spawn, err = wire.ParseSpawn(data); err == nil && len(r.prefabs) < maxPrefabs && len(spawn.Prefab) <= maxNameBytes {
			r.prefabs[spawn.ID] = spawn.Prefab
		}
	case wire.TypeCustom:
		var custom wire.Custom
		custom, err = wire.ParseCustom(data)
		is.Method = strconv.Itoa(int(custom.Sub))
	case wire.TypeSnapshot, wire.TypePart:
		if _, r.records, err = wire.ParseSnapshot(data, r.records[:0]); err == nil {
			is.Telling = r.count(object)+wire.HeaderSize == len(data) && len(r.records) > 0
		}
	}
	if err != nil {
		return draft.Meaning{}
	}
	return is
}

// count reports the records of a snapshot, and returns their total size.
func (r *reader) count(object func(string, int)) (total int) {
	for _, record := range r.records {
		r.id = wire.AppendID(r.id[:0], record.ID)
		size, name := len(r.id)+len(record.Encoded), fmt.Sprintf("%v %d", wire.ClassOf(record.ID), record.ID)
		if prefab := r.prefabs[record.ID]; prefab != "" {
			name += " " + prefab
			if r.byPrefab[prefab] > 0 || len(r.byPrefab) < maxPrefabs {
				r.byPrefab[prefab] += int64(size)
			}
		}
		object(name, size)
		r.quantizedBody = r.quantizedBody || record.Kind() == wire.QuantizedBody
		total += size
	}
	return total
}

func (r *reader) Draft(s *draft.Sheet) {
	if r.lockstep {
		s.Line("  # This host runs in lockstep and sends no state, so everything will pass through.")
	}
	if r.quantizedBody {
		s.Line("  quantized_body: true # the host sent this record kind, so its clients read it")
	} else {
		s.OptIn("  ", "quantized_body: true", "Smaller records. Risk: a client too old to read this record kind drops the rest of the snapshot.")
	}
	dearest := slices.SortedFunc(maps.Keys(r.byPrefab), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.byPrefab[b], r.byPrefab[a]), cmp.Compare(a, b))
	})
	if len(dearest) > 0 {
		s.Policy = append(s.Policy, "  rules: # the first match wins; these prefabs cost the most")
		for _, prefab := range dearest[:min(len(dearest), 3)] {
			s.Policy = append(s.Policy, "    - match: {prefab: "+draft.Quote(prefab)+"}", "      priority: 1")
		}
	}
}
