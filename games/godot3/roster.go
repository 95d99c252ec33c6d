package godot3

import (
	"slices"
	"time"

	wire "snaprelay/games/godot3/internal/godot3wire"
	"snaprelay/world"
)

const (
	// patience is how long a state waits for its spawn call, and how long a despawned id is refused.
	patience = time.Second
	// ownSilence is when an own object that the host has stopped sending is
	// handed to the policy, which repeats its last state against loss.
	ownSilence = 500 * time.Millisecond

	maxEntities = 1 << 18
	// What other players send must not fill this one's table.
	maxStreamsOfPeer  = 1024
	maxStreamsOfPeers = 16384
)

// entityKey is an object as the game's script knows it.
type entityKey struct {
	group  string
	byPeer bool
	id     ident
}

func (r *rule) entity(id ident) entityKey { return entityKey{r.group, r.byPeer, id} }

type entity struct {
	key     entityKey
	streams []*stream
	phase   phase
	since   time.Time // when it became awaited or gone
}

type phase uint8

const (
	assumed phase = iota // nothing has announced it, and nothing is expected to
	awaited              // its state came before its spawn call
	spawned
	gone
)

// streamKey is one succession of states, each of which replaces the one before. An entity can have several.
type streamKey struct {
	rule   *rule
	source uint32
	path   string
	id     ident
}

type stream struct {
	key     streamKey
	object  *world.Object
	entity  *entity // nil if the rule has no id
	pathID  uint32
	heardAt time.Time
	gated   bool // a whole snapshot waits for a spawn call to be delivered
}

type deadline struct {
	entity *entity
	since  time.Time
}

// roster follows which objects the client has, and keeps their states between their spawn and their despawn.
type roster struct {
	game  *game
	table *world.Table
	self  int32 // the player's peer id, once a message has named it
	own   map[string]ident

	entities  map[entityKey]*entity
	deadlines []deadline // oldest first
	streams   map[streamKey]*stream
	byObject  map[world.Key]*stream
	owned     map[*stream]bool
	wholes    map[*stream]bool
	ofPeer    map[uint32]int
	ofPeers   int
	lastKey   world.Key
}

func newRoster(g *game, table *world.Table) roster {
	return roster{
		game: g, table: table, own: map[string]ident{}, entities: map[entityKey]*entity{},
		streams: map[streamKey]*stream{}, byObject: map[world.Key]*stream{},
		owned: map[*stream]bool{}, wholes: map[*stream]bool{}, ofPeer: map[uint32]int{},
	}
}

// streamOf finds or adds a stream. It returns nil for an object that has just been despawned.
func (r *roster) streamOf(now time.Time, key streamKey, hasID bool) (*stream, error) {
	if s := r.streams[key]; s != nil {
		return s, nil
	}
	e := r.entities[key.rule.entity(key.id)]
	if hasID && e != nil && e.phase == gone {
		return nil, nil //nolint:nilnil // being gone is no error
	}
	o, err := r.table.Add(r.lastKey+1, world.Traits{ID: uint64(key.id.number), Prefab: key.path})
	if err != nil {
		return nil, err
	}
	s := &stream{key: key, object: o}
	r.lastKey, r.streams[key], r.byObject[o.Key] = o.Key, s, s
	r.tally(key.source, 1)
	if key.rule.whole() {
		r.wholes[s] = true
	}
	if hasID {
		s.entity = r.entity(key.rule.entity(key.id))
		s.entity.streams = append(s.entity.streams, s)
		if e == nil && key.source == wire.Server && r.game.announced[key.rule.entity(ident{})] {
			r.wait(now, s.entity, awaited)
		}
	}
	r.gate(s)
	return s, nil
}

func (r *roster) tally(source uint32, change int) {
	if source == wire.Server {
		return
	}
	r.ofPeers += change
	if r.ofPeer[source] += change; r.ofPeer[source] == 0 {
		delete(r.ofPeer, source)
	}
}

// gate keeps a stream behind every reliable message so far. One of them may create its node or name its path.
func (r *roster) gate(s *stream) {
	if s.entity != nil && s.entity.phase == awaited {
		r.table.Hold(s.object)
	} else {
		r.table.Release(s.object)
	}
}

// heard notes that a stream has had a state.
func (r *roster) heard(now time.Time, s *stream, pathID uint32) {
	if s.heardAt = now; s.pathID != pathID {
		s.pathID = pathID
		r.gate(s)
	}
	mine := s.entity != nil && r.isOwn(s.entity.key)
	if mine && s.key.rule.positioned && r.table.Anchor == nil {
		r.table.Anchor = s.object
	}
	r.setOwned(s, mine || s.object.Treatment.Owned)
}

func (r *roster) isOwn(key entityKey) bool {
	if key.byPeer {
		return r.self != 0 && key.id == ident{number: int64(r.self)}
	}
	own, named := r.own[key.group]
	return named && key.id == own
}

func (r *roster) setOwned(s *stream, owned bool) {
	switch {
	case owned == (s.object.Role == world.Owned):
	case owned:
		r.owned[s] = true
		r.table.SetRole(s.object, world.Owned)
	default:
		delete(r.owned, s)
		r.table.SetRole(s.object, world.Watched)
	}
}

func (r *roster) remove(s *stream) {
	r.table.Remove(s.object)
	r.tally(s.key.source, -1)
	delete(r.streams, s.key)
	delete(r.byObject, s.object.Key)
	delete(r.owned, s)
	delete(r.wholes, s)
	if e := s.entity; e != nil {
		e.streams = slices.DeleteFunc(e.streams, func(other *stream) bool { return other == s })
		if len(e.streams) == 0 && e.phase == assumed {
			delete(r.entities, e.key)
		}
	}
}

// expire stops repeating a state. A spawned object keeps its stream, so that its next state need not wait.
func (r *roster) expire(o *world.Object) {
	if s := r.byObject[o.Key]; s.entity != nil && s.entity.phase == spawned {
		r.table.Withdraw(o)
	} else {
		r.remove(s)
	}
}
