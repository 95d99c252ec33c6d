package inspect

import (
	"fmt"
	"strconv"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/survey/recording"
	"snaprelay/rangecoder"
)

// tessera reads the Tessera engine's messages.
type tessera struct {
	prefabs       map[uint32]string
	byPrefab      tally
	quantizedBody bool // the host sent that record kind, so its clients read it
	lockstep      bool
	records       []wire.Record
	id            []byte
}

func newTessera() *tessera { return &tessera{prefabs: map[uint32]string{}} }

func (*tessera) flushesEachMessage() bool { return false }

var tesseraTypes = map[byte]string{
	wire.TypeWelcome: "Welcome", wire.TypeSpawn: "Spawn", wire.TypeDespawn: "Despawn", wire.TypeInput: "Input",
	wire.TypeSnapshot: "Snapshot", wire.TypeCustom: "Custom", wire.TypeOwner: "Owner", wire.TypePart: "SnapshotPart",
	wire.TypeResume: "Resume", wire.TypeDelta: "Delta", wire.TypeHide: "Hide", wire.TypeForward: "Forward",
}

func (t *tessera) read(e recording.Entry, object func(string, int)) meaning {
	data := e.Message.Data
	if len(data) == 0 {
		return meaning{}
	}
	if data[0] != wire.TypeCompressed {
		return t.plain(data, object)
	}
	coder := new(rangecoder.Coder)
	defer coder.Close()
	expanded, err := wire.Expand(nil, coder, data)
	if err != nil || len(expanded) == 0 {
		return meaning{}
	}
	is := t.plain(expanded, func(name string, bytes int) { object(name, bytes*len(data)/len(expanded)) })
	if is.kind != "" {
		is.kind += ", compressed"
	}
	return is
}

func (t *tessera) plain(data []byte, object func(string, int)) meaning {
	is := meaning{kind: tesseraTypes[data[0]]}
	var err error
	switch data[0] {
	case wire.TypeWelcome:
		var welcome wire.Welcome
		welcome, err = wire.ParseWelcome(data)
		t.lockstep = t.lockstep || welcome.Lockstep
	case wire.TypeSpawn:
		var spawn wire.Spawn
		if spawn, err = wire.ParseSpawn(data); err == nil && len(t.prefabs) < maxRows && len(spawn.Prefab) <= maxNameBytes {
			t.prefabs[spawn.ID] = spawn.Prefab
		}
	case wire.TypeCustom:
		var custom wire.Custom
		custom, err = wire.ParseCustom(data)
		is.method = strconv.Itoa(int(custom.Sub))
	case wire.TypeSnapshot, wire.TypePart:
		if _, t.records, err = wire.ParseSnapshot(data, t.records[:0]); err == nil {
			is.telling = t.count(object)+wire.HeaderSize == len(data) && len(t.records) > 0
		}
	}
	if err != nil {
		return meaning{}
	}
	return is
}

// count reports the records of a snapshot, and returns their total size.
func (t *tessera) count(object func(string, int)) (total int) {
	for _, r := range t.records {
		t.id = wire.AppendID(t.id[:0], r.ID)
		size, name := len(t.id)+len(r.Encoded), fmt.Sprintf("%v %d", wire.ClassOf(r.ID), r.ID)
		if prefab := t.prefabs[r.ID]; prefab != "" {
			name += " " + prefab
			t.byPrefab.add(prefab, size)
		}
		object(name, size)
		t.quantizedBody = t.quantizedBody || r.Kind() == wire.QuantizedBody
		total += size
	}
	return total
}

func (t *tessera) draftGame(s *sheet) {
	s.line("  name: tessera")
	if t.lockstep {
		s.line("  # This host runs in lockstep and sends no state, so everything will pass through.")
	}
	if t.quantizedBody {
		s.line("  quantized_body: true # the host sent this record kind, so its clients read it")
	} else {
		s.optIn("  ", "quantized_body: true", "Smaller records. Risk: a client too old to read this record kind drops the rest of the snapshot.")
	}
	if rows := t.byPrefab.rows(); len(rows) > 0 {
		s.advice = append(s.advice, "  rules: # the first match wins; these prefabs cost the most")
		for _, row := range rows[:min(len(rows), 3)] {
			s.advice = append(s.advice, "    - match: {prefab: "+quote(row.Name)+"}", "      priority: 1")
		}
	}
}
