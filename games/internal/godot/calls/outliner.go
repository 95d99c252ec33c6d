package calls

import (
	"time"

	"snaprelay/games/internal/fields"
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/games/outline"
	"snaprelay/world"
)

// The first part of a key. These stay clear of the small numbers that synchronizers use.
const (
	keyCall = 1<<32 + iota
	keyRow
	keyBetween
)

// Outliner outlines the calls that the host sends one player.
type Outliner struct {
	reader
	input  reader // follows the player's own messages
	own    map[entityKind]digest
	series map[world.Key]*series
	packed fields.Reader
	values []outline.Value // of all the rows of a message
}

// NewOutliner starts on the messages of one player.
func (b *Book) NewOutliner() *Outliner {
	return &Outliner{reader: reader{book: b}, input: reader{book: b}, own: map[entityKind]digest{}, series: map[world.Key]*series{}}
}

// Outline implements outline.Outliner.
func (o *Outliner) Outline(now time.Time, m world.Message, into *outline.Outline) error {
	if err := o.open(&m); o.rule == nil {
		into.Removes = into.Removes || o.message.Command == rpc.PeerLeft
		return err
	}
	if o.rule.purpose != forState {
		into.Removes = into.Removes || o.rule.purpose == forDespawn
		return o.explain(o.announce(m.Data))
	}
	if err := o.match(m.Data, &o.message, o.rule, intoRows); err != nil {
		return o.explain(err)
	}
	if o.misfit != nil && o.allMisfit() {
		return o.explain(o.misfit)
	}
	o.values = o.values[:0]
	id, own := o.subject()
	kind := outline.KeyOf(keyCall+uint64(o.rule.index)<<40, uint64(o.message.Source), hash(o.path), id.value)
	traits := o.traits(id.number())
	switch {
	case o.rule.layout != nil:
		if err := o.outlineBytes(kind, outline.Row{Own: own, Traits: traits}, into); err != nil || len(into.Rows) == 0 {
			return o.explain(err)
		}
		if o.placeInSeries(now, kind, into); o.packed.Event {
			into.Delivery, into.Replaceable = world.Reliable, false
			return nil
		}
	case len(o.rule.tables) == 0:
		into.Kind, into.Replaceable = uint64(kind), true
		into.Rows = append(into.Rows, outline.Row{Key: kind, End: len(m.Data), Values: o.valuesOf(o.places, 0), Own: own, Traits: traits})
	default:
		o.outlineTables(kind, outline.Row{Own: own, Traits: traits}, into)
		o.placeInSeries(now, kind, into)
	}
	if len(into.Rows) > 0 && o.dialect == variant.Godot3 && m.Delivery == world.Reliable &&
		m.Channel == unreliableChannel && len(m.Data) > mostUnfragmented {
		into.Delivery = o.book.unreliable()
	}
	// The next may lack a row that this has. That is no worse than a loss, which a script must bear only if it sends unreliably.
	into.Replaceable = into.Replaceable && (len(o.rule.tables) == 0 && o.rule.layout == nil || into.Delivery != world.Reliable)
	return nil
}

// allMisfit reports whether no row says more than an id, although there are some.
func (o *Outliner) allMisfit() bool {
	for i := range o.tables {
		if c := &o.tables[i]; c.matched > 0 && !c.onlyIDs() {
			return false
		}
	}
	for i := range o.tables { // the other keys of a Dictionary that has no rows yet are no mistake
		if c := &o.tables[i]; c.seen > c.matched && (c.kind != variant.Dictionary || int(c.seen) == c.elements) {
			return true
		}
	}
	return false
}

// announce learns the player's own object from a spawn call.
func (o *Outliner) announce(data []byte) error {
	if o.rule.words[wordOwn] == 0 || o.message.Source != rpc.Server {
		return nil
	}
	err := o.match(data, &o.message, o.rule, pastRows)
	if err == nil {
		o.own[o.rule.ownKind] = o.places.find(wordOwn).digest(data)
	}
	return err
}

// number returns the id that the policy's rules see.
func (d digest) number() uint64 {
	if d.isText {
		return 0
	}
	return d.value
}

// id returns that of the message's node or arguments, outside its rows.
func (r *reader) id() (id digest, ok bool) {
	switch {
	case r.rule.node.word != wordAny:
		return digestOfText(r.nodeID), true
	case r.rule.words.ids() > 0:
		return r.places.find(wordID, wordPeer).digest(r.data), true
	}
	return digest{}, false
}

func (o *Outliner) subject() (id digest, own bool) {
	id, ok := o.id()
	return id, ok && o.isOwn(o.rule.kind, id) || o.onOwnNode()
}

func (o *Outliner) isOwn(kind entityKind, id digest) bool {
	if kind.byPeer {
		return o.self != 0 && id == digest{value: uint64(o.self)}
	}
	own, named := o.own[kind]
	return named && id == own
}

// stretches makes a row of each stretch outside the tables that holds a stamp or motion.
type stretches struct {
	*Outliner
	left  places
	kind  world.Key
	outer outline.Row
	into  *outline.Outline
	made  uint64
}

func (o *Outliner) stretches(kind world.Key, outer outline.Row, into *outline.Outline) stretches {
	return stretches{Outliner: o, left: o.places, kind: kind, outer: outer, into: into}
}

func (s *stretches) upTo(end int32) {
	n := 0
	for n < len(s.left) && s.left[n].end <= end {
		n++
	}
	before := s.left[:n]
	for s.left = s.left[n:]; len(before) > 0 && !before[0].hasValues(); {
		before = before[1:]
	}
	for len(before) > 0 && !before[len(before)-1].hasValues() {
		before = before[:len(before)-1]
	}
	if len(before) > 0 {
		r := s.outer
		r.Key, r.Start, r.End = outline.KeyOf(keyBetween, uint64(s.kind), s.made), int(before[0].start), int(before[len(before)-1].end)
		r.Values, s.made = s.valuesOf(before, before[0].start), s.made+1
		s.into.Rows = append(s.into.Rows, r)
	}
}

// outlineTables adds the rows, and the stretches between them.
func (o *Outliner) outlineTables(kind world.Key, outer outline.Row, into *outline.Outline) {
	between := o.stretches(kind, outer, into)
	var last *table
	var seed uint64
	var own digest
	var hasOwn bool
	for i := range o.rows {
		r := &o.rows[i]
		if len(between.left) > 0 && between.left[0].end <= r.start {
			between.upTo(r.start)
		}
		id, entities, named := o.rowID(r)
		if r.table != last {
			last, seed = r.table, uint64(outline.KeyOf(keyRow, uint64(kind), uint64(r.table.index)))
			if own, hasOwn = o.own[entities]; entities.byPeer {
				own, hasOwn = digest{value: uint64(o.self)}, o.self != 0
			}
		}
		into.Rows = append(into.Rows, outer)
		added := &into.Rows[len(into.Rows)-1]
		added.Key, added.Start, added.End = outline.KeyOf(seed, id.value), int(r.start), int(r.end)
		added.Values, added.Own, added.Traits.ID = o.valuesOf(o.placesOf(r), r.start), named && hasOwn && id == own, id.number()
	}
	between.upTo(int32(len(o.data)))
}

// rowID returns a row's id. Without one, its key or its index stands in.
func (m *matcher) rowID(r *row) (id digest, kind entityKind, named bool) {
	if p, kind := m.idOf(r); p != nil {
		return p.digest(m.data), kind, true
	}
	if r.keyEnd > r.start {
		return digest{hash(m.data[r.start:r.keyEnd]), true}, kind, false
	}
	return digest{value: uint64(r.index)}, kind, false
}

// Locate implements outline.Locator, for a player that sends its own state to the others.
func (o *Outliner) Locate(m world.Message) (world.Vec3, bool) {
	in := &o.input
	var err error
	if in.message, err = rpc.Read(o.book.settings.Dialect, m); err != nil {
		return world.Vec3{}, false
	}
	in.message.Source = rpc.Server + 1 // whatever it says, it has the limits of one player
	if in.follow() != nil || in.rule == nil || in.rule.purpose != forState || in.rule.words.positions() == 0 ||
		in.match(m.Data, &in.message, in.rule, pastRows) != nil {
		return world.Vec3{}, false
	}
	in.message.Source, in.ownName = rpc.Server, o.ownName
	if id, ok := in.id(); !in.onOwnNode() && (!ok || !o.isOwn(in.rule.kind, id)) {
		return world.Vec3{}, false
	}
	at := in.places.position(m.Data)
	return at, at.Length() < farthest
}
