package drafting

import (
	"bytes"
	"iter"
	"math/bits"
	"strings"

	"snaprelay/games/draft"
	calls "snaprelay/games/internal/godot/drafting"
	"snaprelay/games/internal/godot/variant"
)

const (
	// pathFlag marks a net id that comes from the path cache, and not from a SPAWN.
	pathFlag    = 1 << 31
	customScene = 255
	nowhere     = -1
	// maxKnown bounds the paths and spawns that are kept, and maxPathBytes each of them.
	maxKnown, maxPathBytes = 1 << 18, 200
)

// address is a net id or a path id of one sender.
type address struct {
	player uint32
	kind   draft.Kind
	peer   uint32 // of a relayed message
	id     uint32
}

// identity is what an entry of poses can match.
type identity struct {
	path         string // for one that was spawned, its spawner's
	name         string // of the spawned node
	scene, index int
}

// record is the properties that a synchronizer sent at once.
type record struct {
	draft.Event
	address
	identity
	mode       int
	properties map[int]variant.Variant // by index
}

// The ways in which a property is replicated.
const (
	always = iota
	onChange
	modes
)

// directory follows the paths and spawns of the first players.
type directory struct {
	peers map[uint32]string
	known map[address]identity
	// ownNode is a name that holds the id of the player who is told of it.
	ownNode string
}

// records yields those of the synchronizers that are known.
func (d *directory) records(recording iter.Seq[draft.Event]) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		d.peers, d.known = map[uint32]string{}, map[address]identity{}
		r := &record{properties: map[int]variant.Variant{}}
		for e := range recording {
			if e.Kind == draft.Joined && len(d.peers) < calls.MostFollowed {
				d.peers[e.Player] = calls.PeerID(e)
			}
			data, peer, _ := unwrap(e.Message.Data)
			if _, followed := d.peers[e.Player]; !followed || len(data) == 0 || e.Kind == draft.FromPlayer && peer != 0 {
				continue
			}
			r.Event, r.address = e, address{e.Player, e.Kind, peer, 0}
			d.learn(r.address, data)
			mode, parts := recordsIn(data)
			for _, part := range parts {
				if r.mode = mode; d.read(r, part) && !yield(r) {
					return
				}
			}
		}
	}
}

func (d *directory) learn(from address, data []byte) {
	const pathAt, spawnHead = 38, 18
	switch {
	case data[0] == 1 && len(data) > pathAt:
		from.id = le.Uint32(data[pathAt-4:]) | pathFlag
		d.keep(from, identity{path: text(data[pathAt:]), scene: nowhere, index: nowhere})
	case data[0] == 4 && len(data) > spawnHead:
		from.id = le.Uint32(data[2:]) | pathFlag
		spawner, known := d.known[from]
		ids, rest := int64(le.Uint32(data[10:])), data[spawnHead:]
		if !known || 4*ids > int64(len(rest)) || ids > customScene {
			return
		}
		for i := range int(ids) {
			from.id = le.Uint32(rest[4*i:])
			d.keep(from, identity{spawner.path, text(rest[4*ids:]), int(data[1]), i})
			// The client sends under the same id for a synchronizer that it has been given.
			d.keep(address{from.player, draft.FromPlayer, 0, from.id &^ pathFlag}, d.known[from])
		}
	}
}

func (d *directory) keep(a address, who identity) {
	if len(d.known) >= maxKnown || len(who.path)+len(who.name) > maxPathBytes {
		return
	}
	d.known[a] = who
	const shortestID = 4 // digits, so that no index passes for one
	for name := range strings.SplitSeq(who.path+"/"+who.name, "/") {
		if peer := d.peers[a.player]; d.ownNode == "" && len(peer) >= shortestID && strings.Contains(name, peer) {
			d.ownNode = strings.Replace(name, peer, "{id}", 1)
		}
	}
}

// read fills in a record from its bytes.
func (d *directory) read(r *record, data []byte) (ok bool) {
	r.id = le.Uint32(data)
	if r.identity, ok = d.known[r.address]; !ok {
		return false
	}
	mask := ^uint64(0)
	if r.mode == onChange {
		mask = le.Uint64(data[4:])
	}
	clear(r.properties)
	list, _ := variant.Godot4.Parse(data, recordHeads[r.mode], variant.ToTheEnd, variant.Compact) // it has those before any damage
	for _, v := range list.All() {
		if mask != 0 {
			r.properties[bits.TrailingZeros64(mask)], mask = v, mask&(mask-1)
		}
	}
	return true
}

func text(field []byte) string {
	field, _, _ = bytes.Cut(field[:min(len(field), maxPathBytes+1)], []byte{0})
	return string(field)
}
