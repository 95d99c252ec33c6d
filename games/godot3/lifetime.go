package godot3

import (
	"slices"
	"time"

	wire "snaprelay/games/godot3/internal/godot3wire"
)

func (r *roster) entity(key entityKey) *entity {
	e := r.entities[key]
	if e == nil {
		e = &entity{key: key}
		r.entities[key] = e
	}
	return e
}

// wait puts an entity into a phase that lasts for patience at most.
func (r *roster) wait(now time.Time, e *entity, p phase) {
	e.phase, e.since = p, now
	r.deadlines = append(r.deadlines, deadline{e, now})
}

// spawn follows a spawn call. Another player's call speaks only of that player's streams.
func (r *roster) spawn(source uint32, key entityKey) {
	if source == wire.Server {
		r.entity(key).phase = spawned
	}
	for _, s := range r.streamsOf(source, key) {
		r.gate(s)
		r.table.Void(s.object)
	}
}

func (r *roster) despawn(now time.Time, source uint32, key entityKey) {
	for _, s := range r.streamsOf(source, key) {
		r.remove(s)
	}
	if source == wire.Server {
		r.wait(now, r.entity(key), gone)
	}
}

func (r *roster) streamsOf(source uint32, key entityKey) []*stream {
	e := r.entities[key]
	if e == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.streams), func(s *stream) bool { return source != wire.Server && s.key.source != source })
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
			r.gate(s)
			r.table.AfterDelivery(func() { s.gated = false })
		}
	}
}

// possess makes an object the player's own, in place of any other of its group.
func (r *roster) possess(key entityKey) {
	if !r.isOwn(key) {
		r.own[key.group], r.table.Anchor = key.id, nil
	}
	if e := r.entities[key]; e != nil || len(r.entities) < maxEntities {
		r.spawn(wire.Server, key)
	}
}

func (r *roster) peerLeft(now time.Time, peer uint32) {
	for _, group := range r.game.groups {
		r.despawn(now, wire.Server, entityKey{group, true, ident{number: int64(peer)}})
	}
	for o := range r.table.All() {
		if s := r.byObject[o.Key]; s.key.source == peer {
			r.remove(s)
		}
	}
}

// age ends the waits that are over.
func (r *roster) age(now time.Time) {
	for len(r.deadlines) > maxEntities || len(r.deadlines) > 0 && now.Sub(r.deadlines[0].since) >= patience {
		e, since := r.deadlines[0].entity, r.deadlines[0].since
		r.deadlines[0], r.deadlines = deadline{}, r.deadlines[1:]
		if e.phase != awaited && e.phase != gone || !e.since.Equal(since) {
			continue
		}
		// No spawn call came, so the node is taken to be part of the scene.
		if e.phase = assumed; len(e.streams) == 0 {
			delete(r.entities, e.key)
		}
		for _, s := range e.streams {
			r.gate(s)
		}
	}
	for s := range r.owned {
		if now.Sub(s.heardAt) >= ownSilence {
			r.setOwned(s, false)
		}
	}
}
