package godot4

import (
	"fmt"
	"math"
	"slices"
	"time"

	"snaprelay/world"
)

// A host repeats every synchronizer for as long as the player should have it. No message says that one has been
// hidden, freed with its scene or given to another authority. So the relay delivers the last record, and falls silent too.
var lifetime = world.Lifetime{
	Patience: 2 * time.Second, NeedsSpawn: true, Stragglers: 3 * time.Second,
	Part: 500 * time.Millisecond, Withdraw: 1500 * time.Millisecond, Forget: 5 * time.Second,
}

// tabled is what a session knows of a synchronizer.
type tabled struct {
	object  *world.Object
	above   []string // the names of the nodes above one that goes by its path
	time    uint16   // of the newest record
	audited bool
	bytes   int // the most that a record has held
}

// roster keeps an object in the table for each synchronizer that the client has.
type roster struct {
	*directory
	table         *world.Table
	lives         *world.Roster[address]
	byObject      map[world.Key]*synchronizer
	below         map[string]map[*synchronizer]bool // by a node's name
	byPath        int
	watches       map[world.Key]*watch
	watchesByPath map[*watch]bool
	lastKey       world.Key
}

func newRoster(g *game, table *world.Table) *roster {
	r := &roster{table: table, byObject: map[world.Key]*synchronizer{}, below: map[string]map[*synchronizer]bool{}}
	r.watches, r.watchesByPath = map[world.Key]*watch{}, map[*watch]bool{}
	r.directory, r.lives = newDirectory(g, r), world.NewRoster[address](table, lifetime, r.removed)
	return r
}

// Age implements games.Ager.
func (r *roster) Age(now time.Time) {
	r.now = now
	r.lives.Age(now)
}

func (r *roster) left(from *origin) {
	for _, sync := range from.synchronizers {
		r.lives.Forget(sync.address)
	}
	for _, w := range from.watches {
		r.lives.Forget(w.address)
	}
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
	sync := r.enter(from, id)
	sync.tabled, r.lastKey, r.byObject[o.Key] = &tabled{object: o}, o.Key, sync
	if id&pathFlag != 0 {
		r.enterPath(sync, r.identifyByPath(from, id))
	}
	return sync, nil
}

// enterPath is for a synchronizer that no SPAWN names. Once its node is freed, the client logs an error for each record.
func (r *roster) enterPath(sync *synchronizer, who identity) {
	r.lives.Fragile(sync.object)
	r.byPath++
	sync.above = slices.Clone(ancestors(who.traits.Prefab))
	for _, name := range sync.above {
		if r.below[name] == nil {
			r.below[name] = map[*synchronizer]bool{}
		}
		r.below[name][sync] = true
	}
	r.announce(sync, who)
}

// enterWatch returns nil if there is no room for one.
func (r *roster) enterWatch(from *origin, sync *synchronizer) *watch {
	if from.id != serverID && (len(from.watches) >= from.limit || len(r.watches) >= mostRelayed) {
		return nil
	}
	o, _ := r.lives.Enter(sync.address, r.lastKey+1, sync.traits, false)
	if o == nil {
		return nil
	}
	if from.watches == nil {
		from.watches = map[uint32]*watch{}
	}
	// Any message that is still on its way may hold an older value, or make its origin the authority.
	w := &watch{address: sync.address, object: o, queued: math.MaxUint64}
	if r.lastKey, r.watches[o.Key], from.watches[sync.id] = o.Key, w, w; sync.id&pathFlag != 0 {
		r.watchesByPath[w] = true
	}
	return w
}

func (r *roster) announce(sync *synchronizer, who identity) {
	o := sync.object
	r.table.Describe(o, who.traits)
	sync.identity, sync.audited = who, false
	if sync.own = who.own || o.Treatment.Owned; sync.own {
		r.table.SetRole(o, world.Owned)
	}
	if early := o.State; early.Stamp != nil { // it was stored before its place was known
		early.Record, early.Opaque = slices.Clone(early.Record), nil
		r.read(sync, &early)
		r.table.Withdraw(o)
		r.table.Update(o, &early)
	}
}

func (r *roster) spawned(from *origin, id uint32, who identity) error {
	if err := r.lives.Spawn(address{from.id, id}); err != nil {
		return err
	}
	sync, err := r.synchronizer(from, id)
	if err == nil {
		r.announce(sync, who)
	}
	return err
}

func (r *roster) despawned(from *origin, n node) {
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
	if w := r.watches[o.Key]; w != nil {
		delete(r.origins[w.origin].watches, w.id)
		delete(r.watches, o.Key)
		delete(r.watchesByPath, w)
		return
	}
	sync := r.byObject[o.Key]
	from := r.origins[sync.origin]
	delete(r.byObject, o.Key)
	r.drop(from, sync)
	from.bytes -= sync.bytes
	if sync.id&pathFlag == 0 {
		return
	}
	r.byPath--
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
