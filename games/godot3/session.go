package godot3

import (
	"bytes"
	"fmt"
	"time"

	"snaprelay/games"
	wire "snaprelay/games/godot3/internal/godot3wire"
	"snaprelay/games/internal/records"
	"snaprelay/world"
)

// largestPeerState bounds a message of state that the server passes on from another player.
const largestPeerState = 4096

// session reads what the host sends one player.
type session struct {
	*records.Packer
	*roster
	paths  wire.Paths
	rounds records.Rounds

	read      reading
	objects   []mention // of the message being read
	rowPlaces places

	header, envelope, record, opaque []byte
}

// mention is what a message says of one object.
type mention struct {
	id     ident
	hasID  bool
	row    span // empty unless the message has rows
	stream *stream
}

func (s *session) Close() {}

func (s *session) Decode(now time.Time, m *world.Message) (games.Verdict, error) {
	s.Age(now)
	if m.Channel == wire.SystemChannel {
		return games.Forward, s.notice(m.Data)
	}
	head, err := wire.ParseHead(m.Data)
	if err != nil {
		return games.Forward, err
	}
	if head.Target > wire.Server {
		s.self = head.Target // a client is sent only what is for it
	}
	if head.Command > wire.Set {
		if head.Command == wire.SimplifyPath {
			s.naming[m.Channel] = s.table.Receipt()
		}
		return games.Forward, s.paths.Learn(&head)
	}
	if s.game.byName[string(head.Name)] == nil {
		return games.Forward, nil
	}
	s.paths.Shorten(&head)
	path, known := s.paths.Node(&head)
	if !known {
		return games.Forward, fmt.Errorf("%v %q: node at byte 9: peer %d has not announced path %d", head.Command, head.Name, head.Source, head.PathID)
	}
	r, nodeID := s.game.find(&head, path)
	if r == nil {
		return games.Forward, nil
	}
	s.read.rule, s.read.message = r, head
	verdict, err := s.follow(now, m, path, nodeID)
	if err != nil {
		return games.Forward, fmt.Errorf("%v %q on %.100q: %w", head.Command, head.Name, path, err)
	}
	return verdict, nil
}

func (s *session) notice(data []byte) error {
	notice, err := wire.ParseNotice(data)
	if err == nil && notice.Left {
		s.paths.Forget(notice.Peer)
		s.peerLeft(notice.Peer)
	}
	return err
}

// follow acts on a message that has a rule. Nothing changes until all of it has been matched.
func (s *session) follow(now time.Time, m *world.Message, path, nodeID string) (games.Verdict, error) {
	r, source := s.read.rule, s.read.message.Source
	switch {
	case len(path) > longestID:
		return games.Forward, fmt.Errorf("the path has %d bytes; the limit is %d", len(path), longestID)
	case source != wire.Server && len(m.Data) > largestPeerState:
		return games.Forward, fmt.Errorf("peer %d sent %d bytes; the limit for a player is %d", source, len(m.Data), largestPeerState)
	}
	if err := s.read.match(m.Data, r.args); err != nil {
		return games.Forward, err
	}
	if err := s.findObjects(nodeID); err != nil {
		return games.Forward, err
	}
	if r.purpose != forState {
		return games.Forward, s.announce()
	}
	if len(s.objects) == 0 {
		return games.Forward, nil // it has no row to carry its other arguments
	}
	if err := s.admit(source, path); err != nil {
		return games.Forward, err
	}
	return s.keep(now, m, path)
}

// admit checks that there is room for the streams that another player's message would add.
func (s *session) admit(source uint32, path string) error {
	if source == wire.Server {
		return nil
	}
	n := 0
	for _, o := range s.objects {
		if s.streams[streamKey{s.read.rule, source, path, o.id}] == nil {
			n++
		}
	}
	if s.ofPeer[source]+n > maxStreamsOfPeer || s.ofPeers+n > maxStreamsOfPeers {
		return fmt.Errorf("peer %d has too many objects; the limit is %d for a player, and %d for all players", source, maxStreamsOfPeer, maxStreamsOfPeers)
	}
	return nil
}

// findObjects lists the objects of the message.
func (s *session) findObjects(nodeID string) error {
	r := s.read.rule
	s.objects, s.rowPlaces = s.objects[:0], s.rowPlaces[:0]
	if r.node.word != wordAny {
		s.objects = append(s.objects, mention{id: identOfText(nodeID), hasID: true})
	}
	if v, ok := s.read.args.places.find(wordID, wordPeer); ok {
		s.objects = append(s.objects, mention{id: identOf(v), hasID: true})
	}
	if r.purpose == forState && !r.split {
		if len(s.objects) == 0 {
			s.objects = append(s.objects, mention{})
		}
		return nil
	}
	rows, ok := s.read.args.places.find(wordRows)
	switch {
	case !ok:
		return nil
	case rows.Len() > maxEntities:
		return fmt.Errorf("the %v at byte %d has %d rows; the limit is %d", rows.Type(), rows.Offset, rows.Len(), maxEntities)
	case rows.Type() == wire.PoolIntArray:
		for i := range rows.Len() {
			s.objects = append(s.objects, mention{id: ident{number: int64(rows.PoolInt(i))}, hasID: true})
		}
		return nil
	}
	for contents := rows.Items(); len(contents.Bytes()) > 0; {
		row, err := s.rowPlaces.nextRow(r.rows, &contents)
		if err != nil {
			return err
		}
		if v, ok := row.places.find(wordID, wordPeer); ok {
			s.objects = append(s.objects, mention{id: identOf(v), hasID: true, row: row})
		}
	}
	return nil
}

// announce follows a spawn or a despawn.
func (s *session) announce() error {
	r, source := s.read.rule, s.read.message.Source
	s.castChanged(source, r.purpose)
	for _, o := range s.objects {
		if r.purpose != forSpawn {
			s.despawn(source, r.entity(o.id))
		} else if err := s.spawn(source, r.entity(o.id)); err != nil {
			return err
		}
	}
	if v, ok := s.read.args.places.find(wordOwn); ok && source == wire.Server {
		return s.possess(r.entity(identOf(v)))
	}
	return nil
}

// keep puts the message's objects into the table.
func (s *session) keep(now time.Time, m *world.Message, path string) (games.Verdict, error) {
	r := &s.read
	if r.channel, r.delivery = m.Channel, m.Delivery; m.Delivery == world.Reliable {
		if r.delivery = world.Unsequenced; s.game.settings.AlwaysOrdered {
			r.delivery = world.Sequenced
		}
	}
	again := false
	for i := range s.objects {
		o := &s.objects[i]
		var err error
		if o.stream, err = s.streamOf(streamKey{r.rule, r.message.Source, path, o.id}, o.hasID); err != nil {
			return games.Forward, err
		}
		again = again || o.stream != nil && o.stream.object.State.Stamp == s.table.Newest()
	}
	s.header, s.envelope = r.appendHeader(s.header[:0]), r.appendEnvelope(s.envelope[:0], appendUnchanged)
	stamp := s.rounds.Stamp(s.table, now, s.header, again)
	for _, o := range s.objects {
		if s.heard(o.stream, stamp, r.message.PathID) {
			s.update(o.stream.object, o.row, stamp)
		}
	}
	if r.rule.rows != nil {
		return games.WholeRound, nil
	}
	return games.PartOfRound, nil
}

func (s *session) update(o *world.Object, row span, stamp *world.Stamp) {
	s.record = append(append(s.record[:0], s.envelope...), row.bytes...)
	if o.State.Stamp != nil && bytes.Equal(o.State.Record, s.record) {
		s.table.Repeat(o, stamp)
		return
	}
	values := s.read.args.places
	if s.read.rule.split {
		values = row.places
	}
	state := values.motion()
	if state.Stamp, state.Record = stamp, s.record; state.Has&world.HasPose != 0 {
		s.opaque = row.rewrite(s.read.appendEnvelope(s.opaque[:0], appendBlank), appendBlank)
		state.Opaque = s.opaque
	}
	s.table.Update(o, &state)
}
