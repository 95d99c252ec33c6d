package layout

import (
	"time"

	"snaprelay/world"
)

// roster follows which objects the client has, and which are the player's own.
type roster struct {
	table      *world.Table
	lives      *world.Roster[world.Key]
	awaitSpawn bool

	player, avatar optional // from the welcome
	owners         map[world.Key]uint64
}

func newRoster(g *Game, table *world.Table) *roster {
	r := &roster{table: table, awaitSpawn: g.follows(Spawn), owners: map[world.Key]uint64{}}
	r.lives = world.NewRoster[world.Key](table, world.Lifetime{
		Patience: time.Second, Stragglers: 3 * time.Second, Withdraw: g.forgetAfter, NoDespawns: !g.follows(Despawn),
	}, r.removed)
	return r
}

// Age implements games.Ager.
func (r *roster) Age(now time.Time) { r.lives.Age(now) }

// object finds or adds the object of a record. It returns nil for one that has just been despawned.
func (r *roster) object(key world.Key) (*world.Object, error) {
	if o := r.table.Find(key); o != nil {
		return o, nil
	}
	o, err := r.lives.Enter(key, key, world.Traits{ID: uint64(key)}, r.awaitSpawn)
	if o != nil {
		r.classify(o)
	}
	return o, err
}

func (r *roster) classify(o *world.Object) {
	owner, hasOwner := r.owners[o.Key]
	avatar := r.avatar.is(uint64(o.Key))
	own := avatar || o.Treatment.Owned || hasOwner && r.player.is(owner)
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

func (r *roster) spawn(key world.Key, owner optional, prefab string) error {
	if err := r.lives.Spawn(key); err != nil {
		return err
	}
	o, err := r.object(key)
	if err != nil {
		return err
	}
	if delete(r.owners, key); owner.known {
		r.owners[key] = owner.value
	}
	r.table.Describe(o, world.Traits{ID: uint64(key), Prefab: prefab})
	r.classify(o)
	return nil
}

func (r *roster) removed(o *world.Object) {
	if delete(r.owners, o.Key); o.Role == world.Owned && r.table.Anchor == nil {
		r.findAnchor()
	}
}
