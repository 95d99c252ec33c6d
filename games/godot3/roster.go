package godot3

import (
	wire "snaprelay/games/godot3/internal/godot3wire"
	"snaprelay/world"
)

const (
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
	alone  world.Key // in place of the rest, for a stream whose rule has no id
}

func (r *rule) entity(id ident) entityKey { return entityKey{group: r.group, byPeer: r.byPeer, id: id} }

// streamKey is one succession of states, each of which replaces the one before. An entity can have several.
type streamKey struct {
	rule   *rule
	source uint32
	path   string
	id     ident
}

type stream struct {
	key    streamKey
	object *world.Object
	entity entityKey
	pathID uint32
	gated  bool // a whole snapshot waits for a spawn call to be delivered
}

// roster follows which streams the client can take, and which are the player's own.
type roster struct {
	game  *game
	table *world.Table
	lives *world.Roster[entityKey]
	self  int32 // the player's peer id, once a message has named it
	own   map[string]ident

	streams  map[streamKey]*stream
	byObject map[world.Key]*stream
	wholes   map[*stream]bool
	naming   map[uint8]world.Receipt // the last message on each channel that gave a path its id
	ofPeer   map[uint32]int
	ofPeers  int
	lastKey  world.Key
}

func newRoster(g *game, table *world.Table) *roster {
	r := &roster{
		game: g, table: table, own: map[string]ident{}, streams: map[streamKey]*stream{}, byObject: map[world.Key]*stream{},
		wholes: map[*stream]bool{}, naming: map[uint8]world.Receipt{}, ofPeer: map[uint32]int{},
	}
	r.lives = world.NewRoster[entityKey](table, lifetime, r.removed)
	return r
}

// streamOf finds or adds a stream. It returns nil for an object that has just been despawned.
func (r *roster) streamOf(key streamKey, hasID bool) (*stream, error) {
	if s := r.streams[key]; s != nil {
		return s, nil
	}
	entity := entityKey{alone: r.lastKey + 1}
	if hasID {
		entity = key.rule.entity(key.id)
	}
	expected := hasID && key.source == wire.Server && r.game.announced[key.rule.entity(ident{})]
	o, err := r.lives.Enter(entity, r.lastKey+1, world.Traits{ID: uint64(key.id.number), Prefab: key.path}, expected)
	if o == nil {
		return nil, err
	}
	s := &stream{key: key, object: o, entity: entity}
	r.lastKey, r.streams[key], r.byObject[o.Key] = o.Key, s, s
	r.tally(key.source, 1)
	if key.rule.whole() {
		r.wholes[s] = true
	}
	if key.rule.whole() || key.source != wire.Server || !expected && !r.lives.Spawned(entity) {
		r.table.Await(o, r.table.Receipt()) // any call so far may have created its nodes
	}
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

// heard notes that a stream has had a state, and reports whether to take it. A nil stream has been despawned.
func (r *roster) heard(s *stream, stamp *world.Stamp, pathID uint32) bool {
	if s == nil {
		return r.lives.Heard(nil, stamp)
	}
	if !r.lives.Heard(s.object, stamp) {
		return false
	}
	if s.pathID != pathID {
		s.pathID = pathID
		for _, message := range r.naming {
			r.table.Await(s.object, message)
		}
	}
	mine, role := s.entity.alone == 0 && r.isOwn(s.entity), world.Watched
	if mine && s.key.rule.positioned && r.table.Anchor == nil {
		r.table.Anchor = s.object
	}
	if mine || s.object.Treatment.Owned {
		role = world.Owned
	}
	r.table.SetRole(s.object, role)
	return true
}

func (r *roster) isOwn(key entityKey) bool {
	if key.byPeer {
		return r.self != 0 && key.id == ident{number: int64(r.self)}
	}
	own, named := r.own[key.group]
	return named && key.id == own
}

func (r *roster) removed(o *world.Object) {
	s := r.byObject[o.Key]
	r.tally(s.key.source, -1)
	delete(r.streams, s.key)
	delete(r.byObject, o.Key)
	delete(r.wholes, s)
}
