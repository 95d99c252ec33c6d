package godot4

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"snaprelay/world"
)

// What one player's roster holds. Other players write to it through the server,
// so each gets a share, and cannot have this one disconnected by filling the table.
const (
	mostPeers       = 4096
	mostPerPeer     = 4096 // each of synchronizers, nodes and paths
	mostPerNode     = 256
	mostOfServer    = 1 << 18
	mostRelayed     = 1 << 15 // synchronizers of all other players together
	mostBytesOfPeer = 4 << 20
)

// origin is a peer whose messages reach the player. Ids mean something only within one.
type origin struct {
	clock         clock
	id            uint32
	limit         int
	bytes         int
	paths         map[uint32]string
	nodes         map[uint32]node
	synchronizers map[uint32]*synchronizer
}

func newOrigin(id uint32, limit int) *origin {
	return &origin{id: id, limit: limit, paths: map[uint32]string{}, nodes: map[uint32]node{}, synchronizers: map[uint32]*synchronizer{}}
}

type node struct {
	name          string
	synchronizers []uint32
}

type synchronizer struct {
	key       world.Key
	object    *world.Object // nil from its DESPAWN until it is forgotten
	place     place
	parent    string // the name of the node above one that goes by its path
	own       bool
	announced bool   // the client knows its id, or is about to
	time      uint16 // of the newest record
	bytes     int    // the most that a record has held
	silence   int    // in sweeps
	parting   bool
}

// roster knows which synchronizers the client has.
type roster struct {
	game     *game
	table    *world.Table
	ownName  string
	origins  map[uint32]*origin
	byParent map[string][]*synchronizer
	relayed  int
	lastKey  world.Key
	sweptAt  time.Time
}

func newRoster(g *game, table *world.Table) roster {
	return roster{
		game: g, table: table, byParent: map[string][]*synchronizer{},
		origins: map[uint32]*origin{serverID: newOrigin(serverID, mostOfServer)},
	}
}

func (r *roster) addPeer(id uint32) error {
	if len(r.origins) > mostPeers {
		return fmt.Errorf("peer %d is beyond the limit of %d", id, mostPeers)
	}
	if r.origins[id] == nil {
		r.origins[id] = newOrigin(id, mostPerPeer)
	}
	return nil
}

func (r *roster) removePeer(id uint32) {
	if from := r.origins[id]; from != nil && id != serverID {
		for netID := range from.synchronizers {
			r.forget(from, netID)
		}
		delete(r.origins, id)
	}
}

// namePath needs no ordering: a record uses a path id only after the client has confirmed it.
// Past the limit a path stays unnamed, and matches no pattern.
func (r *roster) namePath(from *origin, id uint32, path string) {
	if len(from.paths) < from.limit {
		from.paths[id] = path
	}
}

// synchronizer finds or enters one. An id that no SPAWN has named yet is held until one does.
func (r *roster) synchronizer(from *origin, id uint32) (*synchronizer, error) {
	if sync := from.synchronizers[id]; sync != nil {
		return sync, nil
	}
	if from.id != serverID && (len(from.synchronizers) >= from.limit || r.relayed >= mostRelayed) {
		return nil, fmt.Errorf("peer %d has too many synchronizers: the limits are %d each and %d in all", from.id, from.limit, mostRelayed)
	}
	r.lastKey++
	sync := &synchronizer{key: r.lastKey, place: unplaced}
	if err := r.enter(sync); err != nil {
		return nil, err
	}
	if from.synchronizers[id] = sync; from.id != serverID {
		r.relayed++
	}
	if id&pathFlag == 0 {
		r.table.Hold(sync.object)
		return sync, nil
	}
	where := from.paths[id&^pathFlag]
	sync.parent = path.Base(path.Dir(where))
	r.byParent[sync.parent] = append(r.byParent[sync.parent], sync)
	r.announce(from, id, where, r.game.placeOf(where, nowhere, nowhere), r.isOwn(where))
	return sync, nil
}

func (r *roster) enter(sync *synchronizer) (err error) {
	if sync.object == nil {
		sync.object, err = r.table.Add(sync.key, world.Traits{})
	}
	return err
}

// isOwn reports whether a path leads to or through the player's own node.
func (r *roster) isOwn(path string) bool {
	return r.ownName != "" && slices.Contains(strings.Split(path, "/"), r.ownName)
}

func (r *roster) announce(from *origin, id uint32, path string, p place, own bool) {
	sync, kind := from.synchronizers[id], kindServer
	if from.id != serverID {
		kind, own = kindRelayed, false // any player could give a node that name
	}
	o := sync.object
	r.table.Describe(o, world.Traits{ID: uint64(id &^ pathFlag), Prefab: path, Kind: kind})
	sync.announced, sync.place, sync.own = true, p, own || o.Treatment.Owned
	r.heard(sync)
	if early := o.State; early.Stamp != nil { // it was stored before its place was known
		early.Record, early.Opaque = slices.Clone(early.Record), nil
		p.read(&early)
		r.table.Withdraw(o)
		r.table.Update(o, &early)
	}
}

func (r *roster) spawn(from *origin, s spawn) error {
	count := len(s.synchronizers) / 4
	if len(from.nodes) >= from.limit || count > mostPerNode {
		return fmt.Errorf("SPAWN of peer %d is beyond the limit of %d nodes, with %d synchronizers each", from.id, from.limit, mostPerNode)
	}
	n, where := node{name: s.name}, from.paths[s.spawner]+"/"+s.name
	defer func() { from.nodes[s.node] = n }()
	for i := range count {
		id := le.Uint32(s.synchronizers[4*i:])
		sync, err := r.synchronizer(from, id)
		if err == nil {
			err = r.enter(sync)
		}
		if err != nil {
			return err
		}
		n.synchronizers = append(n.synchronizers, id)
		r.announce(from, id, where, r.game.placeOf(where, int(s.scene), i), r.isOwn(s.name))
		r.table.Release(sync.object)
	}
	return nil
}

func (r *roster) despawn(from *origin, id uint32) {
	n, known := from.nodes[id]
	if !known {
		return
	}
	delete(from.nodes, id)
	for _, netID := range n.synchronizers {
		if sync := from.synchronizers[netID]; sync != nil {
			r.remove(sync)
		}
	}
	// A synchronizer under another peer's authority goes with the node too, and a record for it would
	// log an error. Only names tell which those are, but one that lives on is back with its next record.
	for _, sync := range r.byParent[n.name] {
		if sync.object != nil {
			r.table.Withdraw(sync.object)
		}
	}
}

func (r *roster) remove(sync *synchronizer) {
	if sync.object != nil {
		r.table.Remove(sync.object)
	}
	sync.object, sync.announced, sync.parting, sync.silence = nil, false, false, 0
}

func (r *roster) forget(from *origin, id uint32) {
	sync := from.synchronizers[id]
	r.remove(sync)
	delete(from.synchronizers, id)
	if from.bytes -= sync.bytes; from.id != serverID {
		r.relayed--
	}
	r.byParent[sync.parent] = slices.DeleteFunc(r.byParent[sync.parent], func(other *synchronizer) bool { return other == sync })
	if len(r.byParent[sync.parent]) == 0 {
		delete(r.byParent, sync.parent)
	}
}

// reserve accounts for the memory of a record's body.
func (r *roster) reserve(from *origin, sync *synchronizer, bytes int) error {
	growth := max(bytes-sync.bytes, 0)
	if from.id != serverID && from.bytes+growth > mostBytesOfPeer {
		return fmt.Errorf("the records of peer %d are larger than %d bytes together", from.id, mostBytesOfPeer)
	}
	from.bytes, sync.bytes = from.bytes+growth, sync.bytes+growth
	return nil
}
