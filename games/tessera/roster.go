package tessera

import (
	"time"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// The host lists only what has changed, so its silence means nothing, and a state
// that is early is kept for as long as a connection could take to deliver the spawn.
var lifetime = world.Lifetime{Patience: 30 * time.Second, NeedsSpawn: true, Stragglers: 3 * time.Second}

// roster follows which objects the client has, and what it does with their records.
type roster struct {
	table  *world.Table
	client int32
	facts  map[world.Key]facts
	lives  *world.Roster[uint32]
}

// facts is what the host has announced about an object.
type facts struct {
	mine      bool
	fromInput bool // another player, whom the client simulates from forwarded input
	hidden    bool
	hiddenAt  uint32
}

func newRoster(table *world.Table) roster {
	known := map[world.Key]facts{}
	return roster{table: table, facts: known, lives: world.NewRoster[uint32](table, lifetime, func(o *world.Object) { delete(known, o.Key) })}
}

// Age implements games.Ager.
func (r *roster) Age(now time.Time) { r.lives.Age(now) }

// object finds or adds an object. It returns nil for one that has just been despawned.
func (r *roster) object(id uint32) (*world.Object, error) {
	if o := r.table.Find(world.Key(id)); o != nil {
		return o, nil
	}
	class := wire.ClassOf(id)
	return r.lives.Enter(id, world.Key(id), world.Traits{ID: uint64(id), Class: class.String()}, class == wire.Spawned)
}

// learn changes what is known about an object, and with that perhaps its role.
func (r *roster) learn(id uint32, change func(*world.Object, *facts)) error {
	o, err := r.object(id)
	if o == nil {
		return err
	}
	known := r.facts[o.Key]
	change(o, &known)
	if known != r.facts[o.Key] {
		r.facts[o.Key] = known
		r.classify(o)
	}
	return nil
}

// classify gives an object the treatment and role that its newest record calls for.
func (r *roster) classify(o *world.Object) {
	if o.State.Stamp == nil {
		return
	}
	kind := wire.Encoded(o.State.Record).Kind()
	if traits := o.Traits; traits.Kind != kind.String() {
		traits.Kind = kind.String()
		r.table.Describe(o, traits)
	}
	known, format := r.facts[o.Key], o.Treatment.Format
	o.Steered = kind == wire.Full && known.fromInput
	switch {
	case kind == wire.Full && (known.mine || o.Treatment.Owned):
		r.table.SetRole(o, world.Owned)
	case o.Steered, kind == wire.Predicted && (format == world.FormatAuto || format == world.FormatKeep):
		r.table.SetRole(o, world.Simulated)
	default:
		r.table.SetRole(o, world.Watched)
	}
}

func (r *roster) spawn(spawn wire.Spawn) error {
	if r.lives.Spawned(spawn.ID) {
		return nil // the client ignores it too
	}
	if err := r.lives.Spawn(spawn.ID); err != nil {
		return err
	}
	return r.learn(spawn.ID, func(o *world.Object, known *facts) {
		known.mine = spawn.Owner == r.client
		traits := o.Traits
		traits.Prefab = spawn.Prefab
		r.table.Describe(o, traits)
		r.table.Place(o, spawn.Pose)
		r.classify(o)
		if known.mine && r.table.Anchor == nil {
			r.table.Anchor = o
		}
	})
}

func (r *roster) changeOwner(owner wire.Owner) error {
	return r.learn(owner.ID, func(o *world.Object, known *facts) {
		known.mine = owner.Owner == r.client
		if !known.mine && r.table.Anchor == o {
			r.table.Anchor = nil
		}
		r.table.AfterDelivery(func() { r.table.Void(o) }) // the message clears the client's keys
	})
}

// hide follows a later host's Hide, which any record of a newer tick undoes.
func (r *roster) hide(id, tick uint32) error {
	return r.learn(id, func(o *world.Object, known *facts) {
		known.hidden, known.hiddenAt = true, tick
		if o.State.Stamp != nil && !after(o.State.Stamp.Tick, tick) {
			r.table.Withdraw(o)
		}
		r.table.AfterDelivery(func() { r.table.Void(o) })
	})
}

func (r *roster) simulateFromInput(players []uint32) error {
	for _, id := range players {
		if err := r.learn(id, func(_ *world.Object, known *facts) { known.fromInput = true }); err != nil {
			return err
		}
	}
	return nil
}

// oweFragments is for when the client has created fragments, whose earlier records it discarded.
func (r *roster) oweFragments() {
	for o := range r.table.All() {
		if wire.ClassOf(uint32(o.Key)) == wire.Fragment {
			r.table.Void(o)
		}
	}
}
