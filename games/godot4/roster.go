package godot4

import (
	"fmt"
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
	paths         paths
	nodes         map[uint32]node
	synchronizers map[uint32]*synchronizer
}

func newOrigin(id uint32, limit int) *origin {
	return &origin{id: id, limit: limit, nodes: map[uint32]node{}, synchronizers: map[uint32]*synchronizer{}}
}

type node struct {
	name          string
	synchronizers []uint32
}

// A host repeats every synchronizer for as long as the player should have it. No message says that one has been
// hidden, freed with its scene or given to another authority. So the relay delivers the last record, and falls silent too.
var lifetime = world.Lifetime{
	Patience: 2 * time.Second, NeedsSpawn: true, Stragglers: 3 * time.Second,
	Part: 500 * time.Millisecond, Withdraw: 1500 * time.Millisecond, Forget: 5 * time.Second,
}

// address is a synchronizer's origin and net id.
type address struct{ origin, id uint32 }

type synchronizer struct {
	address
	object *world.Object
	place  place
	above  []string // the names of the nodes above one that goes by its path
	own    bool
	time   uint16 // of the newest record
	bytes  int    // the most that a record has held
}

// roster knows which synchronizers the client has.
type roster struct {
	game     *game
	table    *world.Table
	lives    *world.Roster[address]
	now      time.Time
	ownName  string
	origins  map[uint32]*origin
	byObject map[world.Key]*synchronizer
	below    map[string]map[*synchronizer]bool // by a node's name
	byPath   int
	relayed  int
	lastKey  world.Key
}

func newRoster(g *game, table *world.Table) *roster {
	r := &roster{
		game: g, table: table, byObject: map[world.Key]*synchronizer{}, below: map[string]map[*synchronizer]bool{},
		origins: map[uint32]*origin{serverID: newOrigin(serverID, mostOfServer)},
	}
	r.lives = world.NewRoster[address](table, lifetime, r.removed)
	return r
}

// Age implements games.Ager.
func (r *roster) Age(now time.Time) {
	r.now = now
	r.lives.Age(now)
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
		for _, sync := range from.synchronizers {
			r.lives.Forget(sync.address)
		}
		delete(r.origins, id)
	}
}

func (r *roster) admit(from *origin, id uint32) error {
	if from.id != serverID && from.synchronizers[id] == nil && (len(from.synchronizers) >= from.limit || r.relayed >= mostRelayed) {
		return fmt.Errorf("peer %d has too many synchronizers: the limits are %d each and %d in all", from.id, from.limit, mostRelayed)
	}
	return nil
}

// synchronizer finds or enters one. It returns nil for one that has just been despawned.
func (r *roster) synchronizer(from *origin, id uint32) (*synchronizer, error) {
	if sync := from.synchronizers[id]; sync != nil {
		return sync, nil
	}
	if err := r.admit(from, id); err != nil {
		return nil, err
	}
	o, err := r.lives.Enter(address{from.id, id}, r.lastKey+1, world.Traits{}, id&pathFlag == 0)
	if o == nil {
		return nil, err
	}
	sync := &synchronizer{address: address{from.id, id}, object: o, place: unplaced}
	r.lastKey, r.byObject[o.Key], from.synchronizers[id] = o.Key, sync, sync
	if from.id != serverID {
		r.relayed++
	}
	if id&pathFlag != 0 {
		r.enterPath(sync, from.usePath(r.now, id&^pathFlag))
	}
	return sync, nil
}

// enterPath is for a synchronizer that no SPAWN names. Once its node is freed, the client logs an error for each record.
func (r *roster) enterPath(sync *synchronizer, path string) {
	r.lives.Fragile(sync.object)
	r.byPath++
	sync.above = slices.Clone(ancestors(path))
	for _, name := range sync.above {
		if r.below[name] == nil {
			r.below[name] = map[*synchronizer]bool{}
		}
		r.below[name][sync] = true
	}
	r.announce(sync, path, r.game.placeOf(path, nowhere, nowhere), r.isOwn(path))
}

// isOwn reports whether a path leads to or through the player's own node.
func (r *roster) isOwn(path string) bool {
	return r.ownName != "" && slices.Contains(strings.Split(path, "/"), r.ownName)
}

func (r *roster) announce(sync *synchronizer, path string, p place, own bool) {
	o, kind := sync.object, kindServer
	if sync.origin != serverID {
		kind, own = kindRelayed, false // any player could give a node that name
	}
	r.table.Describe(o, world.Traits{ID: uint64(sync.id &^ pathFlag), Prefab: path, Kind: kind})
	if sync.place, sync.own = p, own || o.Treatment.Owned; sync.own {
		r.table.SetRole(o, world.Owned)
	}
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
	n, where := node{name: s.name}, from.usePath(r.now, s.spawner)+"/"+s.name
	defer func() { from.nodes[s.node] = n }()
	for i := range count {
		id := le.Uint32(s.synchronizers[4*i:])
		if err := r.admit(from, id); err != nil {
			return err
		}
		if err := r.lives.Spawn(address{from.id, id}); err != nil {
			return err
		}
		sync, err := r.synchronizer(from, id)
		if err != nil {
			return err
		}
		n.synchronizers = append(n.synchronizers, id)
		r.announce(sync, where, r.game.placeOf(where, int(s.scene), i), r.isOwn(s.name))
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
		r.lives.Despawn(address{from.id, netID})
	}
	// A synchronizer that goes by its path goes with the nodes above it too.
	// Only names tell which those are, but one that lives on is back with its next record.
	for sync := range r.below[n.name] {
		r.table.Withdraw(sync.object)
	}
}

func (r *roster) removed(o *world.Object) {
	sync := r.byObject[o.Key]
	from := r.origins[sync.origin]
	delete(r.byObject, o.Key)
	delete(from.synchronizers, sync.id)
	if from.bytes -= sync.bytes; from.id != serverID {
		r.relayed--
	}
	if sync.id&pathFlag == 0 {
		return
	}
	r.byPath--
	from.paths.used.put(r.now, sync.id&^pathFlag, o.Traits.Prefab, from.limit) // it may only be hidden
	for _, name := range sync.above {
		if delete(r.below[name], sync); len(r.below[name]) == 0 {
			delete(r.below, name)
		}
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
