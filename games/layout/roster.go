package layout

import (
	"time"

	"snaprelay/games/internal/records"
	"snaprelay/world"
)

const (
	// departedFor is how long a snapshot that lists a despawned object could still be on its way.
	departedFor = 3 * time.Second
	// spawnPatience is how long a record waits for its spawn. An object without one is part of the level.
	spawnPatience = time.Second
)

// roster follows which objects the client has, and which are the player's own.
type roster struct {
	table      *world.Table
	awaitSpawn bool
	despawns   bool // the host announces them

	player, avatar optional               // from the welcome
	spawned        map[world.Key]optional // with the owner
	departed       records.Recent
	early          records.Recent
}

// optional is a number that the host may not have given.
type optional struct {
	value uint64
	known bool
}

func (o optional) is(value uint64) bool { return o.known && o.value == value }

func (r *roster) age(now time.Time) {
	r.departed.Age(now.Add(-departedFor), nil)
	r.early.Age(now.Add(-spawnPatience), func(key world.Key) { r.table.Release(r.table.Find(key)) })
}

// object finds or adds the object of a record. It returns nil for one that has just been despawned.
func (r *roster) object(now time.Time, key world.Key) (*world.Object, error) {
	if o := r.table.Find(key); o != nil || r.departed.Has(key) {
		return o, nil
	}
	o, err := r.table.Add(key, world.Traits{ID: uint64(key)})
	if err != nil {
		return nil, err
	}
	if r.awaitSpawn {
		r.table.Hold(o)
		r.early.Add(key, now)
	}
	r.classify(o)
	return o, nil
}

func (r *roster) classify(o *world.Object) {
	owner, avatar := r.spawned[o.Key], r.avatar.is(uint64(o.Key))
	own := avatar || o.Treatment.Owned || owner.known && r.player.is(owner.value)
	if !own {
		r.table.SetRole(o, world.Watched)
		if r.table.Anchor == o {
			r.findAnchor()
		}
		return
	}
	r.table.SetRole(o, world.Owned)
	if avatar || r.table.Anchor == nil {
		r.table.Anchor = o
	}
}

// findAnchor lets another of the player's objects stand for them.
func (r *roster) findAnchor() {
	r.table.Anchor = nil
	for o := range r.table.All() {
		if o.Role == world.Owned {
			r.table.Anchor = o
			return
		}
	}
}

func (r *roster) welcome(player, avatar optional) {
	r.player, r.avatar = player, avatar
	for o := range r.table.All() {
		r.classify(o)
		r.table.Void(o) // the client may have discarded what came before
	}
	r.table.Release(nil)
}

func (r *roster) spawn(now time.Time, key world.Key, owner optional, prefab string) error {
	r.departed.Remove(key)
	o, err := r.object(now, key)
	if err != nil {
		return err
	}
	r.early.Remove(key)
	r.spawned[key] = owner
	r.table.Describe(o, world.Traits{ID: uint64(key), Prefab: prefab})
	r.classify(o)
	r.table.Release(o)
	r.table.Void(o)
	return nil
}

func (r *roster) despawn(now time.Time, key world.Key) {
	if o := r.table.Find(key); o != nil {
		r.remove(o)
	}
	r.departed.Add(key, now)
}

// forget drops the state of an object that the host has stopped mentioning. What a spawn said of it still holds.
func (r *roster) forget(o *world.Object) {
	if _, spawned := r.spawned[o.Key]; spawned && (r.despawns || o.Role == world.Owned) {
		r.table.Withdraw(o)
	} else {
		r.remove(o)
	}
}

func (r *roster) remove(o *world.Object) {
	anchored := r.table.Anchor == o
	r.table.Remove(o)
	r.early.Remove(o.Key)
	delete(r.spawned, o.Key)
	if anchored {
		r.findAnchor()
	}
}
