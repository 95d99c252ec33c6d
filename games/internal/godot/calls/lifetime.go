package calls

import (
	"slices"
	"time"

	"snaprelay/games/internal/godot/rpc"
	"snaprelay/world"
)

const (
	// patience is how long a state waits for its spawn call, and how long a despawned id is refused.
	patience = time.Second
	// partAfter is when a state that the host has stopped sending is taken for the last, and forgetAfter how long it is repeated.
	partAfter   = 500 * time.Millisecond
	forgetAfter = 2 * time.Second
)

var lifetime = world.Lifetime{Patience: patience, Stragglers: patience, Part: partAfter, Withdraw: forgetAfter}

// Age implements games.Ager.
func (r *roster) Age(now time.Time) {
	r.lives.Age(now)
	r.nodes.age(now)
}

// spawn follows a spawn call. Another player's call speaks only of that player's streams.
func (r *roster) spawn(source uint32, key entityKey) error {
	if source == rpc.Server {
		return r.lives.Spawn(key)
	}
	for _, o := range r.objectsOf(source, key) {
		r.table.Await(o, r.table.Receipt())
		r.table.Void(o)
	}
	return nil
}

func (r *roster) despawn(source uint32, key entityKey) {
	if source == rpc.Server {
		r.lives.Despawn(key)
	}
	for _, o := range r.objectsOf(source, key) {
		r.lives.Remove(o)
	}
}

func (r *roster) objectsOf(source uint32, key entityKey) []*world.Object {
	return slices.DeleteFunc(r.lives.Objects(key), func(o *world.Object) bool { return r.byObject[o.Key].key.source != source })
}

// castChanged orders the snapshots that are not split against a spawn or a despawn. One that is
// waiting for a spawn does not wait for the next too, or a game that spawns all the time would get none.
func (r *roster) castChanged(source uint32, p purpose) {
	for s := range r.wholes {
		switch {
		case s.key.source != source:
		case p == forDespawn:
			r.table.Withdraw(s.object)
		case !s.gated:
			s.gated = true
			r.table.Await(s.object, r.table.Receipt())
			r.table.AfterDelivery(func() { s.gated = false })
		}
	}
}

// possess makes an object the player's own, in place of any other of its group.
func (r *roster) possess(key entityKey) error {
	if !r.isOwn(key) {
		r.own[key.entityKind], r.table.Anchor = key.id, nil
	}
	return r.lives.Spawn(key)
}

func (r *roster) peerLeft(peer uint32) {
	for _, kind := range r.book.peerKinds {
		r.lives.Despawn(entityKey{entityKind: kind, id: ident{number: int64(peer)}})
	}
	for o := range r.table.All() {
		if s := r.byObject[o.Key]; s != nil && s.key.source == peer {
			r.lives.Remove(o)
		}
	}
}
