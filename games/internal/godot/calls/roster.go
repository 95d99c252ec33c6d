package calls

import (
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/world"
)

const (
	// What other players send must not fill this one's table.
	maxStreamsOfPeer  = 1024
	maxStreamsOfPeers = 16384
)

// entityKey is an object as the game's script knows it.
type entityKey struct {
	entityKind
	id    ident
	alone world.Key // in place of the rest, for a stream whose rule has no id
}

// streamKey is one succession of states, each of which replaces the one before. An entity can have several.
type streamKey struct {
	rule   *rule
	table  *table
	source uint32
	path   string
	id     ident
}

type stream struct {
	hostBytes int
	key       streamKey
	object    *world.Object
	entity    entityKey
	pathID    uint32
	gated     bool // a whole snapshot waits for a spawn call to be delivered

	reliable, positioned, onOwnNode bool
}

// roster follows which streams the client can take, and which are the player's own.
type roster struct {
	reader
	table *world.Table
	lives *world.Roster[entityKey]
	own   map[entityKind]ident
	nodes nodes

	streams  map[streamKey]*stream
	byObject map[world.Key]*stream
	wholes   map[*stream]bool
	naming   map[uint8]world.Receipt // the last message on each channel that gave a path its id
	ofPeer   map[uint32]int
	ofPeers  int
	lastKey  world.Key
}

func newRoster(b *Book, table *world.Table, above world.Key) *roster {
	r := &roster{
		reader: reader{book: b}, table: table, lastKey: above, own: map[entityKind]ident{}, streams: map[streamKey]*stream{}, byObject: map[world.Key]*stream{},
		wholes: map[*stream]bool{}, naming: map[uint8]world.Receipt{}, ofPeer: map[uint32]int{},
	}
	r.lives = world.NewRoster[entityKey](table, lifetime, r.removed)
	return r
}

// streamOf finds or adds a stream. It returns nil for an object that has just been despawned.
func (r *roster) streamOf(key streamKey, entity entityKey, hasID bool) (*stream, error) {
	if s := r.streams[key]; s != nil {
		return s, nil
	}
	if !hasID {
		entity = entityKey{alone: r.lastKey + 1}
	}
	expected := hasID && key.source == rpc.Server && r.book.announced[entity.entityKind]
	o, err := r.lives.Enter(entity, r.lastKey+1, r.traits(uint64(key.id.number)), expected)
	if o == nil {
		return nil, err
	}
	s := &stream{key: key, object: o, entity: entity, onOwnNode: r.onOwnNode() && key.table == nil}
	r.lastKey, r.streams[key], r.byObject[o.Key] = o.Key, s, s
	r.tally(key.source, 1)
	r.enterNodes(s)
	if key.rule.whole() {
		r.wholes[s] = true
	}
	if key.rule.whole() || key.source != rpc.Server || !expected && !r.lives.Spawned(entity) {
		r.table.Await(o, r.table.Receipt()) // any call so far may have created its nodes
	}
	return s, nil
}

func (r *roster) tally(source uint32, change int) {
	if source == rpc.Server {
		return
	}
	r.ofPeers += change
	if r.ofPeer[source] += change; r.ofPeer[source] == 0 {
		delete(r.ofPeer, source)
	}
}

// heard notes that a stream has had a state, and reports whether to take it. A nil stream has been despawned.
func (r *roster) heard(s *stream, stamp *world.Stamp) bool {
	if s == nil {
		return r.lives.Heard(nil, stamp)
	}
	if !r.lives.Heard(s.object, stamp) {
		return false
	}
	if s.pathID != r.message.PathID {
		s.pathID = r.message.PathID
		for _, message := range r.naming {
			r.table.Await(s.object, message)
		}
	}
	role := world.Watched
	if r.isMine(s) || s.object.Treatment.Owned {
		role = world.Owned
	}
	r.table.SetRole(s.object, role)
	return true
}

func (r *roster) isMine(s *stream) bool {
	return s.onOwnNode || s.entity.alone == 0 && r.isOwn(s.entity)
}

func (r *roster) isOwn(key entityKey) bool {
	if key.byPeer {
		return r.self != 0 && key.id == ident{number: int64(r.self)}
	}
	own, named := r.own[key.entityKind]
	return named && key.id == own
}

func (r *roster) removed(o *world.Object) {
	s := r.byObject[o.Key]
	r.tally(s.key.source, -1)
	delete(r.streams, s.key)
	delete(r.byObject, o.Key)
	delete(r.wholes, s)
	r.leaveNodes(s)
}
