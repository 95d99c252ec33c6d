package world

import (
	"fmt"
	"slices"
	"time"
)

// The bounds of a Roster. Beyond the last two, the oldest waits end early.
const (
	mostLives    = 1 << 18 // unless the table holds more
	mostAwaited  = 1 << 18
	mostDeparted = 1 << 16
)

// Lifetime is all that differs between games in the life of an object.
type Lifetime struct {
	// Patience is how long a state waits for its spawn. The object is then taken to be part of the level.
	Patience time.Duration
	// NeedsSpawn says that the client has no such objects. The state waits for
	// as long as the host renews it, and is dropped after Patience without that.
	NeedsSpawn bool
	// Stragglers is how long a despawned id's states are refused, unless it is spawned again.
	Stragglers time.Duration

	// The stages of an object that the host has stopped mentioning, each counted from the last mention.
	// With Withdraw at zero there are none: the host leaves out what has not changed.
	//
	// After Part, unless that is zero, the last state is owed whatever the radius, and repeated against loss.
	// After Withdraw, and once nothing is owed, the state is dropped.
	// After Forget, the object is too, unless it was spawned and so awaits its despawn.
	Part, Withdraw, Forget time.Duration
	// NoDespawns says that silence is the only end of a spawned object, other than the player's own.
	NoDespawns bool
}

// Roster takes a table's objects from their spawn to their end. No state leaves before the client has
// its spawn, none after its despawn, and one that comes early is kept.
//
// An ID is what the game spawns and despawns. It may have several objects, each with states of its own.
// The roster's time is that of the last Age, which a game therefore calls before it decodes a message.
type Roster[ID comparable] struct {
	table    *Table
	lifetime Lifetime
	removed  func(*Object)

	lives             map[ID]*life[ID]
	bySlot            []*life[ID]
	awaited, departed []deadline[ID] // oldest first

	start   time.Time
	started bool
	sweptAt time.Duration
}

type life[ID comparable] struct {
	id      ID
	objects []*Object
	phase   phase
	since   time.Duration // when it became awaited or departed
	spawn   Receipt
	// ended is the newest round at the id's last despawn. What is older belongs to the object that had the id then.
	ended *Stamp
}

type phase uint8

const (
	assumed phase = iota // nothing has announced it, and nothing is expected to
	awaited              // its state came before its spawn
	spawned
	departed
)

type deadline[ID comparable] struct {
	life  *life[ID]
	since time.Duration
}

// NewRoster returns the roster of a table. It tells removed, unless that is nil, of each object that has left the table, as it last was.
func NewRoster[ID comparable](table *Table, lifetime Lifetime, removed func(*Object)) *Roster[ID] {
	table.withdraw = lifetime.Withdraw
	return &Roster[ID]{table: table, lifetime: lifetime, removed: removed, lives: map[ID]*life[ID]{}}
}

// Len returns the number of ids that are remembered.
func (r *Roster[ID]) Len() int { return len(r.lives) }

// Spawned reports whether an id has been spawned, and has not ended.
func (r *Roster[ID]) Spawned(id ID) bool { return r.lives[id] != nil && r.lives[id].phase == spawned }

// Objects returns a copy of the list of an id's objects.
func (r *Roster[ID]) Objects(id ID) []*Object {
	if l := r.lives[id]; l != nil {
		return slices.Clone(l.objects)
	}
	return nil
}

// Enter adds an object of some id to the table, or returns nil if the id has just been despawned.
// expected says that the host announces such ids, so one that is unknown must wait for its spawn.
func (r *Roster[ID]) Enter(id ID, key Key, traits Traits, expected bool) (*Object, error) {
	l := r.lives[id]
	if l != nil && l.phase == departed {
		return nil, nil //nolint:nilnil // being gone is no error
	}
	o, err := r.table.Add(key, traits)
	if err != nil {
		return nil, err
	}
	if l == nil {
		if l = r.lifeOf(id); expected {
			r.await(l)
		}
	}
	if missing := int(o.slot) + 1 - len(r.bySlot); missing > 0 {
		r.bySlot = append(r.bySlot, make([]*life[ID], missing)...)
	}
	l.objects, r.bySlot[o.slot], o.heardAt = append(l.objects, o), l, r.table.now
	o.gate.held = l.phase == awaited
	r.table.Await(o, l.spawn)
	return o, nil
}

func (r *Roster[ID]) lifeOf(id ID) *life[ID] {
	if r.lives[id] == nil {
		r.lives[id] = &life[ID]{id: id}
	}
	return r.lives[id]
}

// Spawn follows the message being decoded, which creates an id. Its states wait for that message alone.
func (r *Roster[ID]) Spawn(id ID) error {
	if limit := max(mostLives, r.table.limit); r.lives[id] == nil && len(r.lives) >= limit+mostDeparted {
		return fmt.Errorf("more than %d objects have been spawned and not despawned", limit)
	}
	l := r.lifeOf(id)
	l.phase, l.spawn = spawned, r.table.Receipt()
	for _, o := range l.objects {
		r.table.releaseAfter(o, l.spawn)
		r.table.Void(o) // the client has discarded what came before
	}
	return nil
}

// Despawn removes an id's objects with whatever is owed for them, and refuses the states that are still on their way.
func (r *Roster[ID]) Despawn(id ID) {
	r.Forget(id)
	l := r.lifeOf(id)
	l.phase, l.since, l.ended = departed, r.table.now, r.table.newest
	r.departed = append(r.departed, deadline[ID]{l, l.since})
	r.endDepartures()
}

// Forget removes an id and its objects as if they had never been.
func (r *Roster[ID]) Forget(id ID) {
	if l := r.lives[id]; l != nil {
		for len(l.objects) > 0 {
			r.Remove(l.objects[len(l.objects)-1])
		}
		l.phase = assumed
		delete(r.lives, id)
	}
}

// Remove takes one entered object out of the table. A spawned id stays spawned.
func (r *Roster[ID]) Remove(o *Object) {
	l := r.bySlot[o.slot]
	l.objects, r.bySlot[o.slot] = slices.DeleteFunc(l.objects, func(other *Object) bool { return other == o }), nil
	if len(l.objects) == 0 && l.phase != spawned {
		r.Forget(l.id)
	}
	role := o.Role
	r.table.Remove(o)
	if o.Role = role; r.removed != nil {
		r.removed(o)
	}
}

// Age sets the roster's time, and ends the waits that are over.
func (r *Roster[ID]) Age(now time.Time) {
	if !r.started {
		r.start, r.started = now, true
	}
	r.table.setTime(now.Sub(r.start))
	r.endDepartures()
	r.endPatience()
	r.sweep()
}

func (r *Roster[ID]) await(l *life[ID]) {
	l.phase, l.since = awaited, r.table.now
	r.awaited = append(r.awaited, deadline[ID]{l, l.since})
}

// due takes the next life off a queue whose wait in some phase is over, or returns nil.
func (r *Roster[ID]) due(queue *[]deadline[ID], p phase, wait time.Duration, most int) *life[ID] {
	for q := *queue; len(q) > most || len(q) > 0 && r.table.now-q[0].since >= wait; q = *queue {
		first := q[0]
		q[0], *queue = deadline[ID]{}, q[1:]
		if first.life.phase == p && first.life.since == first.since {
			return first.life
		}
	}
	return nil
}

func (r *Roster[ID]) endDepartures() {
	for {
		l := r.due(&r.departed, departed, r.lifetime.Stragglers, mostDeparted)
		if l == nil {
			return
		}
		r.Forget(l.id)
	}
}

func (r *Roster[ID]) endPatience() {
	var backlog Receipt
	for {
		l := r.due(&r.awaited, awaited, r.lifetime.Patience, mostAwaited)
		switch {
		case l == nil:
			return
		case !r.lifetime.NeedsSpawn:
			if l.phase = assumed; backlog.of == nil {
				backlog.of = r.table.deliveries.backlog() // any of those messages may have loaded the level
			}
			for _, o := range l.objects {
				r.table.releaseAfter(o, backlog)
			}
		case slices.ContainsFunc(l.objects, func(o *Object) bool { return o.heardAt > l.since }):
			r.await(l)
		default:
			r.Forget(l.id)
		}
	}
}
