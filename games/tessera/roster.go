package tessera

import (
	"time"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// A despawned id is remembered for as long as a snapshot that lists it could still be on its way.
const (
	departedFor  = 3 * time.Second
	mostDeparted = 1 << 16
)

// roster follows which objects the client has, and what it does with their records.
type roster struct {
	table  *world.Table
	client int32
	facts  map[world.Key]facts

	departed   map[uint32]time.Time
	departures []departure // oldest first
}

// facts is what the host has announced about an object.
type facts struct {
	spawned   bool
	mine      bool
	fromInput bool // another player, whom the client simulates from forwarded input
	hidden    bool
	hiddenAt  uint32
}

type departure struct {
	id uint32
	at time.Time
}

func newRoster(table *world.Table) roster {
	return roster{table: table, facts: map[world.Key]facts{}, departed: map[uint32]time.Time{}}
}

// object finds or adds an object. It returns nil for one that has just been despawned.
func (r *roster) object(id uint32) (*world.Object, error) {
	if o := r.table.Find(world.Key(id)); o != nil {
		return o, nil
	}
	if _, gone := r.departed[id]; gone {
		return nil, nil //nolint:nilnil // being gone is no error
	}
	class := wire.ClassOf(id)
	o, err := r.table.Add(world.Key(id), world.Traits{ID: uint64(id), Class: class.String()})
	if err == nil && class == wire.Spawned {
		r.table.Hold(o)
	}
	return o, err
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
	delete(r.departed, spawn.ID)
	return r.learn(spawn.ID, func(o *world.Object, known *facts) {
		if known.spawned {
			return // the client ignores it too
		}
		known.spawned, known.mine = true, spawn.Owner == r.client
		traits := o.Traits
		traits.Prefab = spawn.Prefab
		r.table.Describe(o, traits)
		r.table.Place(o, spawn.Pose)
		r.table.Release(o)
		r.table.Void(o)
		if known.mine && r.table.Anchor == nil {
			r.table.Anchor = o
		}
	})
}

func (r *roster) despawn(now time.Time, id uint32) {
	if o := r.table.Find(world.Key(id)); o != nil {
		r.table.Remove(o)
		delete(r.facts, o.Key)
	}
	r.departed[id] = now
	r.departures = append(r.departures, departure{id, now})
}

func (r *roster) forgetDeparted(now time.Time) {
	for len(r.departures) > mostDeparted || len(r.departures) > 0 && now.Sub(r.departures[0].at) > departedFor {
		if first := r.departures[0]; r.departed[first.id].Equal(first.at) {
			delete(r.departed, first.id)
		}
		r.departures = r.departures[1:]
	}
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
