package godot4

import (
	"errors"
	"time"

	"snaprelay/games"
	"snaprelay/games/internal/records"
	"snaprelay/world"
)

// serverLead is how long after the server's last SYNC other peers' records join its round, and start none.
const serverLead = 100 * time.Millisecond

// session follows what the host sends one player.
type session struct {
	*output
	*roster
	standIn *world.Object // for a player that the client moves: it has a pose and never a state

	rounds       records.Rounds
	serverTime   uint16
	serverAt     time.Time // of its last SYNC
	deltaAt      time.Time // of its last delta with motion
	settledUntil time.Time
	stripped     []byte      // room for what is left of a delta
	state        world.State // reused for every record
}

func (g *game) Join(table *world.Table, _ world.Deviation) games.Session {
	r := newRoster(g, table)
	return g.withCalls(&session{output: &output{Packer: records.NewPacker(table, new(format)), watches: r.watches, unreliable: g.UnreliableDeltas}, roster: r})
}

func (s *session) Close() { s.audit.over = true }

// Decode takes SYNC messages and the motion in deltas, and learns from those that create and remove their subjects.
func (s *session) Decode(now time.Time, m *world.Message) (games.Verdict, error) {
	s.Age(now)
	r := reader{rest: m.Data}
	from, first, err := s.open(&r)
	if err != nil {
		return games.Forward, err
	}
	isSync := first&(commandMask|deltaFlag) == commandSync
	switch {
	case isSync && from == nil: // it has overtaken the peer's arrival, or trails its departure
		s.table.Counters[world.Stale]++
		return s.taken(), nil
	case isSync:
		return s.decodeSync(now, from, &r)
	case from == nil:
		return games.Forward, nil
	case first&commandMask == commandSync:
		return s.decodeDelta(now, from, &r, m)
	}
	if s.Fences(m) {
		s.lives.Doubt()
	}
	return games.Forward, s.follow(from, first&commandMask, &r)
}

// decodeSync forwards a damaged message only if its first record is the damaged one. Otherwise the
// client would apply the records before it under the host's time, and then take the relay's for stale.
func (s *session) decodeSync(now time.Time, from *origin, r *reader) (games.Verdict, error) {
	s.audit.heard(now)
	sent := r.u16()
	id, body, ok := r.record()
	if !ok {
		r.fail()
		return games.Forward, r.err("the first record of SYNC")
	}
	var period time.Duration
	if newest := s.table.Newest(); newest != nil {
		period = newest.Period
	}
	sent = from.clock.read(now, sent, period)
	stamp := s.stampFor(now, from, sent, id)
	for ; ok; id, body, ok = r.record() {
		err := s.update(from, id, sent, stamp, body)
		if errors.Is(err, world.ErrTableFull) {
			return games.Forward, err
		}
		if err != nil {
			s.table.Counters[world.Undecodable]++
		}
	}
	if r.failed {
		s.table.Counters[world.Undecodable]++
	}
	return games.PartOfRound, nil
}

// taken is the verdict on a message of state that changed nothing. Even that needs a round to belong to.
func (s *session) taken() games.Verdict {
	s.someStamp()
	return games.PartOfRound
}

func (s *session) someStamp() *world.Stamp {
	if s.table.Newest() == nil {
		s.rounds.Stamp(s.table, s.now, nil, false)
	}
	return s.table.Newest()
}

// stampFor makes a round of each network poll of the server. Other peers poll
// at moments of their own, which would break up the rhythm that prediction needs.
func (s *session) stampFor(now time.Time, from *origin, sent uint16, first uint32) *world.Stamp {
	if from.id == serverID {
		again := !stale(sent, s.serverTime) || now.Sub(s.serverAt) >= serverLead
		if s.serverAt = now; again {
			s.serverTime = sent
		}
		return s.rounds.Stamp(s.table, now, nil, again)
	}
	if s.serverLeads(now) {
		return s.table.Newest()
	}
	known := from.synchronizers[first]
	return s.rounds.Stamp(s.table, now, nil, known != nil && known.object.State.Stamp == s.table.Newest())
}

func (s *session) serverLeads(now time.Time) bool {
	return now.Sub(s.serverAt) < serverLead || now.Sub(s.deltaAt) < serverLead
}

func (s *session) update(from *origin, id uint32, sent uint16, stamp *world.Stamp, body []byte) error {
	if len(body) == 0 {
		return nil
	}
	sync, err := s.synchronizer(from, id)
	if err != nil {
		return err
	}
	if sync == nil {
		s.lives.Heard(nil, stamp)
		return nil
	}
	o := sync.object
	if o.State.Stamp != nil && stale(sent, sync.time) {
		s.table.Counters[world.Stale]++
		return nil
	}
	if err := s.reserve(from, sync, len(body)); err != nil {
		return err
	}
	s.lives.Heard(o, stamp)
	sync.time = sent
	s.state.Stamp, s.state.Record = stamp, append(appendAddress(s.state.Record[:0], from.id, id), body...)
	if sync.own {
		sync.place.trust()
	}
	s.read(sync, &s.state)
	s.table.Update(o, &s.state)
	if sync.own && o.State.Has&world.HasPose != 0 && (s.table.Anchor == nil || s.table.Anchor == s.standIn) {
		s.table.Anchor = o
	}
	return nil
}
