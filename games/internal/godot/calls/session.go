package calls

import (
	"bytes"
	"fmt"
	"time"

	"snaprelay/games"
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/games/internal/records"
	"snaprelay/world"
)

// largestPeerState bounds a message of state that the server passes on from another player.
const largestPeerState = 4096

// Session puts the calls that the host sends one player into a table.
type Session struct {
	*roster
	rounds *records.Rounds
	format format

	objects    []mention // of the message being read
	pieces     []*row    // of one of those
	rowsPlaces places
	channel    uint8
	delivery   world.Delivery

	header, envelope, blank, record, opaque []byte
}

// mention is what a message says of one object.
type mention struct {
	entity entityKey
	hasID  bool
	row    *row // nil unless the message has rows
	stream *stream
}

// Join starts the session of one player. Its objects have the keys above some key.
func (b *Book) Join(table *world.Table, rounds *records.Rounds, above world.Key) *Session {
	return &Session{roster: newRoster(b, table, above), rounds: rounds, format: format{reader: reader{book: b}}}
}

// alone is the session of a game that has nothing but calls.
type alone struct {
	*Session
	*records.Packer
}

func (alone) Close() {}

// JoinAlone starts the session of a game that has nothing but calls.
func (b *Book) JoinAlone(table *world.Table) games.Session {
	s := alone{b.Join(table, new(records.Rounds), 0), records.NewPacker(table, nil)}
	s.Packer.Route = s.Session.Route
	return s
}

// Route says how a records.Packer is to send an object. It is the zero value for one that is not the session's.
func (s *Session) Route(o *world.Object) records.Route {
	if of := s.byObject[o.Key]; of != nil {
		return records.Route{Format: &s.format, Assured: of.reliable, Rated: of.key.rule.extended}
	}
	return records.Route{}
}

// HostBytes returns what an object's newest state took of the host's message. Its record also has the call around it.
func (s *Session) HostBytes(o *world.Object) int {
	if of := s.byObject[o.Key]; of != nil {
		return of.hostBytes
	}
	return 0
}

// Decode is that of games.Session.
func (s *Session) Decode(now time.Time, m *world.Message) (games.Verdict, error) {
	s.Age(now)
	err := s.open(m)
	switch s.message.Command {
	case rpc.PeerLeft:
		s.peerLeft(s.message.Source)
	case rpc.SimplifyPath:
		s.naming[m.Channel] = s.table.Receipt()
	}
	if s.rule == nil {
		return games.Forward, err
	}
	verdict, err := s.take(now, m)
	return verdict, s.explain(err)
}

// take acts on a message that has a rule. Nothing changes until all of it has been matched.
func (s *Session) take(now time.Time, m *world.Message) (games.Verdict, error) {
	r, source, how := s.rule, s.message.Source, intoRows
	switch {
	case r.layout != nil:
		return games.Forward, nil // the table would keep only the last of a snapshot's messages
	case len(s.path) > longestID:
		return games.Forward, fmt.Errorf("the path has %d bytes; the limit is %d", len(s.path), longestID)
	case source != rpc.Server && len(m.Data) > largestPeerState:
		return games.Forward, fmt.Errorf("peer %d sent %d bytes; the limit for a player is %d", source, len(m.Data), largestPeerState)
	case r.purpose == forState && !r.split:
		how = pastRows
	}
	if err := s.match(m.Data, &s.message, r, how); err != nil {
		return games.Forward, err
	}
	if err := s.findObjects(); err != nil {
		return games.Forward, err
	}
	if r.purpose != forState {
		return games.Forward, s.announce()
	}
	if len(s.objects) == 0 {
		return games.Forward, nil // it has no row to carry its other arguments
	}
	if err := s.admit(source); err != nil {
		return games.Forward, err
	}
	return s.keep(now, m)
}

func (s *Session) keyOf(o *mention) streamKey {
	key := streamKey{rule: s.rule, source: s.message.Source, path: s.path, id: o.entity.id}
	if o.row != nil {
		key.table = o.row.table
	}
	return key
}

// admit checks that there is room for the streams that another player's message would add.
func (s *Session) admit(source uint32) error {
	if source == rpc.Server {
		return nil
	}
	n := 0
	for i := range s.objects {
		if s.streams[s.keyOf(&s.objects[i])] == nil {
			n++
		}
	}
	if s.ofPeer[source]+n > maxStreamsOfPeer || s.ofPeers+n > maxStreamsOfPeers {
		return fmt.Errorf("peer %d has too many objects; the limit is %d for a player, and %d for all players", source, maxStreamsOfPeer, maxStreamsOfPeers)
	}
	return nil
}

// findObjects lists the objects of the message.
func (s *Session) findObjects() error {
	r := s.rule
	s.objects = s.objects[:0]
	if r.node.word != wordAny {
		s.objects = append(s.objects, mention{entity: entityKey{entityKind: r.kind, id: identOfText(s.nodeID)}, hasID: true})
	} else if p := s.places.find(wordID, wordPeer); p != nil {
		s.objects = append(s.objects, mention{entity: entityKey{entityKind: r.kind, id: p.ident(s.data)}, hasID: true})
	}
	if s.reach == pastRows {
		if len(s.objects) == 0 {
			s.objects = append(s.objects, mention{})
		}
		return nil
	}
	if err := s.checkTables(); err != nil {
		return err
	}
	for i := range s.rows {
		row := &s.rows[i]
		if p := s.placesOf(row).find(wordID, wordPeer); p != nil {
			s.objects = append(s.objects, mention{entity: entityKey{entityKind: row.table.kind, id: p.ident(s.data)}, hasID: true, row: row})
		}
	}
	return nil
}

// checkTables makes sure that every row has its object. A Dictionary with keys of its own may have more, which are kept as those are.
func (s *Session) checkTables() error {
	for i := range s.tables {
		switch c := &s.tables[i]; {
		case c.matched < c.seen && (c.kind != variant.Dictionary || int(c.seen) == c.elements):
			return s.misfit
		case !s.rule.split:
		case c.takesIDs() && c.idsFrom == nil && c.seen > 0:
			return fmt.Errorf("table %d has %d rows, and no list of ids is as long", i+1, c.seen)
		case c.kind != c.container && !s.rule.extended:
			return fmt.Errorf("a %v of ids alone cannot be split", c.kind)
		}
	}
	return nil
}

// announce follows a spawn or a despawn.
func (s *Session) announce() error {
	r, source := s.rule, s.message.Source
	s.castChanged(source, r.purpose)
	for _, o := range s.objects {
		if r.purpose != forSpawn {
			s.despawn(source, o.entity)
		} else if err := s.spawn(source, o.entity); err != nil {
			return err
		}
	}
	if p := s.places.find(wordOwn); p != nil && source == rpc.Server {
		return s.possess(entityKey{entityKind: r.ownKind, id: p.ident(s.data)})
	}
	return nil
}

// meantReliably tells what the script sent reliably from what may have been made so by its size.
func (s *Session) meantReliably(m *world.Message) bool {
	doubtful := m.Channel == unreliableChannel || m.Channel > unreliableChannel && len(m.Data) > mostUnfragmented
	return m.Delivery == world.Reliable && (s.dialect == variant.Godot4 || !doubtful)
}

// keep puts the message's objects into the table.
func (s *Session) keep(now time.Time, m *world.Message) (games.Verdict, error) {
	if s.channel, s.delivery = m.Channel, m.Delivery; m.Delivery == world.Reliable {
		s.delivery = s.book.unreliable()
	}
	again := false
	for i := range s.objects {
		o := &s.objects[i]
		var err error
		if o.stream, err = s.streamOf(s.keyOf(o), o.entity, o.hasID); err != nil {
			return games.Forward, err
		}
		again = again || o.stream != nil && o.stream.object.State.Stamp == s.table.Newest()
	}
	s.header, s.envelope = s.appendHeader(s.header[:0]), s.appendEnvelope(s.envelope[:0], s.channel, s.delivery, appendUnchanged)
	s.blank = s.appendEnvelope(s.blank[:0], s.channel, s.delivery, appendBlank)
	stamp, reliable := s.rounds.Stamp(s.table, now, s.header, again), s.meantReliably(m)
	for i := range s.objects {
		if o := &s.objects[i]; s.heard(o.stream, stamp) {
			o.stream.reliable = reliable
			s.update(o.stream, s.gather(o.row), stamp)
		}
	}
	// Godot 4's games often keep a snapshot below the size of a datagram, in several calls.
	if len(s.rule.tables) > 0 && (s.dialect == variant.Godot3 || !s.rule.split) {
		return games.WholeRound, nil
	}
	return games.PartOfRound, nil
}

// gather finds an object's row in each table that is parallel to its own, and returns the places that describe it.
func (s *Session) gather(own *row) places {
	if s.pieces = s.pieces[:0]; own == nil {
		return s.places
	}
	s.pieces, s.rowsPlaces = append(s.pieces, own), append(s.rowsPlaces[:0], s.placesOf(own)...)
	for i := range s.tables {
		if c := &s.tables[i]; c.idsFrom != nil && c.idsFrom.table == own.table {
			parallel := &s.rows[c.firstRow+int(own.index)]
			s.pieces, s.rowsPlaces = append(s.pieces, parallel), append(s.rowsPlaces, s.placesOf(parallel)...)
		}
	}
	return s.rowsPlaces
}

func (s *Session) update(to *stream, values places, stamp *world.Stamp) {
	o := to.object
	if to.hostBytes = 0; len(s.pieces) == 0 {
		to.hostBytes = len(s.data)
	}
	for _, piece := range s.pieces {
		to.hostBytes += int(piece.end - piece.start)
	}
	s.record = s.appendRows(append(s.record[:0], s.envelope...), s.pieces, appendUnchanged)
	if o.State.Stamp != nil && bytes.Equal(o.State.Record, s.record) {
		s.table.Repeat(o, stamp)
	} else {
		var state world.State
		if !s.rule.whole() && !values.repeatMotion() {
			state = values.motion(s.data)
		}
		if state.Stamp, state.Record = stamp, s.record; state.Has&world.HasPose != 0 {
			s.opaque = s.appendRows(append(s.opaque[:0], s.blank...), s.pieces, appendBlank)
			state.Opaque = s.opaque
		}
		s.table.Update(o, &state)
		to.positioned = values.holdPosition() && !s.rule.whole()
		o.Steered = state.Has&world.HasPose != 0 && !to.positioned // nothing says how far away it is
	}
	if to.positioned && s.table.Anchor == nil && s.isMine(to) {
		s.table.Anchor = o
	}
}

// repeatMotion reports whether parallel tables give an object some part of its motion twice, so that only one would be watched.
func (ps places) repeatMotion() bool {
	var t tally
	for i := range ps {
		if ps[i].word.isMotion() {
			t[ps[i].word]++
		}
	}
	return t.repeatsMotion()
}
