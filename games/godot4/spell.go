//go:build !js

package godot4

import (
	"fmt"
	"strconv"
	"strings"

	"snaprelay/games/draft"
)

const (
	commandConfirm = 2
	customScene    = 255
	// mostSpelledPaths bounds the paths that a speller keeps. Later ones are shown by their ids.
	mostSpelledPaths = 1 << 16
)

// speller writes out the commands of SceneMultiplayer. Methods and properties have numbers on the wire, not names.
type speller struct{ paths map[pathKey]string }

// pathKey is a path id in the cache of one sender.
type pathKey struct {
	player uint32
	kind   draft.Kind
	peer   uint32 // of a relayed message
	id     uint32
}

func newSpeller() draft.Speller {
	s := speller{paths: map[pathKey]string{}}
	return func(e draft.Event) string {
		data, from := e.Message.Data, pathKey{player: e.Player, kind: e.Kind}
		if len(data) <= sysHeaderBytes || data[0] != commandSys || data[1] != sysRelay {
			return s.command(from, data)
		}
		from.peer = le.Uint32(data[2:])
		if inner := s.command(from, data[sysHeaderBytes:]); inner != "" {
			return fmt.Sprintf("relayed, peer %d: %s", int32(from.peer), inner)
		}
		return ""
	}
}

func (s speller) command(from pathKey, data []byte) (spelled string) {
	r := &reader{rest: data}
	switch first := r.u8(); first & commandMask {
	case commandCall:
		spelled = s.call(from, first, data, r)
	case commandSimplify:
		var path string
		if from.id, path = r.simplify(); !r.failed && len(s.paths) < mostSpelledPaths {
			s.paths[from] = path
		}
		spelled = fmt.Sprintf("simplify path %d = %q", from.id, path)
	case commandConfirm:
		if spelled = fmt.Sprintf("confirm path valid=%t ", r.u8() != 0); len(r.rest) == 4 {
			spelled += strconv.Itoa(int(r.u32()))
		} else {
			spelled += strconv.Quote(text(r.rest))
		}
	case commandRaw:
		spelled = fmt.Sprintf("raw %x", r.rest)
	case commandSpawn:
		spelled = s.spawn(from, r)
	case commandDespawn:
		spelled = fmt.Sprintf("despawn node %d", r.u32())
	case commandSync:
		spelled = s.sync(from, first&deltaFlag != 0, r)
	case commandSys:
		spelled = spellSys(r)
	}
	if r.failed {
		return ""
	}
	return spelled
}

func (s speller) path(from pathKey, id uint32) string {
	from.id = id
	if path, known := s.paths[from]; known {
		return strconv.Quote(path)
	}
	return fmt.Sprintf("(path %d)", id)
}

func (s speller) call(from pathKey, first byte, data []byte, r *reader) string {
	const rawArguments = 1 << 7
	width := uint64(1) << (first >> 4 & 3)
	id := r.number(width)
	method, node := r.number(1+uint64(first>>6&1)), s.path(from, id)
	if at := int(id &^ pathFlag); width > 4 || id&pathFlag != 0 && (at < r.offset || at > len(data)) {
		r.fail()
	} else if id&pathFlag != 0 && !r.failed {
		node, r.rest = strconv.Quote(text(data[at:])), data[r.offset:at]
	}
	if first&rawArguments != 0 {
		return fmt.Sprintf("rpc %s #%d(%x)", node, method, r.rest)
	}
	r.u8() // the count
	return fmt.Sprintf("rpc %s #%d(%s)", node, method, spellPacked(r.rest))
}

func (s speller) spawn(from pathKey, r *reader) string {
	spawned := r.spawn()
	scene := fmt.Sprintf("scene=%d", spawned.scene)
	if spawned.scene == customScene {
		scene = "custom=" + spellPacked(r.take(uint64(r.u32())))
	}
	return fmt.Sprintf("spawn %q node=%d spawner=%s %s synchronizers=[%s] [%s]",
		spawned.name, spawned.node, s.path(from, spawned.spawner), scene, draft.Ints(spawned.synchronizers, 4), spellPacked(r.rest))
}

func (s speller) sync(from pathKey, delta bool, r *reader) string {
	parts := []string{"delta"}
	if !delta {
		parts[0] = fmt.Sprintf("sync time=%d", r.u16())
	}
	for len(r.rest) > 0 {
		id := r.u32()
		name := strconv.FormatUint(uint64(id), 10)
		if id&pathFlag != 0 {
			name = s.path(from, id&^pathFlag)
		}
		if delta {
			name += fmt.Sprintf(" properties=%#b", uint64(r.u32())|uint64(r.u32())<<32)
		}
		parts = append(parts, "{"+name+": "+spellPacked(r.take(uint64(r.u32())))+"}")
	}
	return strings.Join(parts, " ")
}

func spellSys(r *reader) string {
	switch r.u8() {
	case 0:
		return fmt.Sprintf("auth %x", r.rest)
	case sysAddPeer:
		return fmt.Sprintf("add peer %d", r.u32())
	case sysRemovePeer:
		return fmt.Sprintf("remove peer %d", r.u32())
	}
	return ""
}
