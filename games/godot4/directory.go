package godot4

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"snaprelay/world"
)

// What one player's directory holds. Other players write to it through the server,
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
	poll          poll
	id            uint32
	limit         int
	bytes         int
	paths         paths
	nodes         map[uint32]node
	synchronizers map[uint32]*synchronizer
	watches       map[uint32]*watch // nil until a session has one
}

func newOrigin(id uint32, limit int) *origin {
	return &origin{id: id, limit: limit, nodes: map[uint32]node{}, synchronizers: map[uint32]*synchronizer{}}
}

type node struct {
	name          string
	synchronizers []uint32
}

// address is a synchronizer's origin and net id.
type address struct{ origin, id uint32 }

// identity is what the config makes of a synchronizer.
type identity struct {
	traits world.Traits
	place  place
	own    bool
}

type synchronizer struct {
	address
	identity
	idle    bool // an outliner has seen no record of it since its last sweep
	*tabled      // nil for an outliner
}

// keeper is told by a directory when synchronizers come and go.
type keeper interface {
	spawned(from *origin, id uint32, who identity) error
	despawned(from *origin, n node)
	left(from *origin)
}

// directory follows the peers, paths and spawns that one player is told of.
type directory struct {
	scanner
	game    *game
	keeper  keeper
	now     time.Time
	ownName string
	player  player
	origins map[uint32]*origin
	relayed int
}

func newDirectory(g *game, k keeper) *directory {
	return &directory{
		game: g, keeper: k, scanner: scanner{audit: audit{entries: make([]finding, len(g.entries))}},
		origins: map[uint32]*origin{serverID: newOrigin(serverID, mostOfServer)},
	}
}

// Greet implements games.Greeter. A client's connect data is its peer id.
func (d *directory) Greet(data uint32) {
	d.ownName = strings.ReplaceAll(d.game.OwnNode, "{id}", strconv.FormatUint(uint64(data), 10))
}

// open reads a message up to the first byte of its command, and follows the peers that it adds or removes.
// The origin is nil for a message that has overtaken its peer's arrival, or trails its departure.
func (d *directory) open(r *reader) (from *origin, first byte, err error) {
	from, first = d.origins[serverID], r.u8()
	if first&commandMask != commandSys {
		return from, first, nil
	}
	switch subcommand, peer := r.u8(), r.u32(); {
	case r.failed: // such as a short auth message
	case subcommand == sysAddPeer:
		err = d.addPeer(peer)
	case subcommand == sysRemovePeer:
		d.removePeer(peer)
	case subcommand == sysRelay:
		from, first = d.origins[peer], r.u8()
	}
	return from, first, err
}

func (d *directory) addPeer(id uint32) error {
	if len(d.origins) > mostPeers {
		return fmt.Errorf("peer %d is beyond the limit of %d", id, mostPeers)
	}
	if d.origins[id] == nil {
		d.origins[id] = newOrigin(id, mostPerPeer)
	}
	return nil
}

func (d *directory) removePeer(id uint32) {
	if from := d.origins[id]; from != nil && id != serverID {
		d.keeper.left(from)
		delete(d.origins, id)
	}
}

// follow learns from the messages that name, create and remove nodes.
func (d *directory) follow(from *origin, command byte, r *reader) error {
	switch command {
	case commandSimplify:
		if id, path := r.simplify(); !r.failed {
			from.namePath(d.now, id, path)
		}
		return r.err("the path id of SIMPLIFY_PATH")
	case commandSpawn:
		if spawn := r.spawn(); !r.failed {
			return d.spawn(from, spawn)
		}
		return r.err("the header, synchronizer list or name of SPAWN")
	case commandDespawn:
		id := r.u32()
		if n, known := from.nodes[id]; known && !r.failed {
			delete(from.nodes, id)
			d.keeper.despawned(from, n)
		}
		return r.err("the net id of DESPAWN")
	}
	return nil
}

func (d *directory) spawn(from *origin, s spawn) error {
	count := len(s.synchronizers) / 4
	if len(from.nodes) >= from.limit || count > mostPerNode {
		return fmt.Errorf("SPAWN of peer %d is beyond the limit of %d nodes, with %d synchronizers each", from.id, from.limit, mostPerNode)
	}
	n, where := node{name: s.name}, from.usePath(d.now, s.spawner)+"/"+s.name
	defer func() { from.nodes[s.node] = n }()
	for i := range count {
		id := le.Uint32(s.synchronizers[4*i:])
		if err := d.admit(from, id); err != nil {
			return err
		}
		if err := d.keeper.spawned(from, id, d.identify(address{from.id, id}, where, d.game.placeOf(where, int(s.scene), i), d.isOwn(s.name))); err != nil {
			return err
		}
		n.synchronizers = append(n.synchronizers, id)
	}
	return nil
}

func (d *directory) admit(from *origin, id uint32) error {
	if from.id != serverID && from.synchronizers[id] == nil && (len(from.synchronizers) >= from.limit || d.relayed >= mostRelayed) {
		return fmt.Errorf("peer %d has too many synchronizers: the limits are %d each and %d in all", from.id, from.limit, mostRelayed)
	}
	return nil
}

// enter adds a synchronizer that has been admitted.
func (d *directory) enter(from *origin, id uint32) *synchronizer {
	sync := &synchronizer{address: address{from.id, id}, identity: identity{place: unplaced}}
	if from.synchronizers[id] = sync; from.id != serverID {
		d.relayed++
	}
	return sync
}

func (d *directory) drop(from *origin, sync *synchronizer) {
	if delete(from.synchronizers, sync.id); from.id != serverID {
		d.relayed--
	}
	if sync.id&pathFlag != 0 {
		from.paths.used.put(d.now, sync.id&^pathFlag, sync.traits.Prefab, from.limit) // it may only be hidden
	}
}

// identifyByPath is for a synchronizer that no SPAWN names.
func (d *directory) identifyByPath(from *origin, id uint32) identity {
	path := from.usePath(d.now, id&^pathFlag)
	return d.identify(address{from.id, id}, path, d.game.placeOf(path, nowhere, nowhere), d.isOwn(path))
}

func (d *directory) identify(a address, path string, p place, own bool) identity {
	kind := kindServer
	if a.origin != serverID {
		kind, own = kindRelayed, false // any player could give a node that name
	}
	if p.entry != nil {
		d.audit.entries[p.entry.index].matched = true
	}
	return identity{world.Traits{ID: uint64(a.id &^ pathFlag), Prefab: path, Kind: kind}, p, own}
}

// isOwn reports whether a path leads to or through the player's own node.
func (d *directory) isOwn(path string) bool {
	return d.ownName != "" && slices.Contains(strings.Split(path, "/"), d.ownName)
}
