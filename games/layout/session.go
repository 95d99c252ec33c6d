package layout

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"snaprelay/games"
	"snaprelay/games/internal/records"
	"snaprelay/world"
)

const (
	maxPrefabBytes = 256  // that are kept of a name
	mostParts      = 1024 // whole messages that are kept of one round
)

// session reads the host's messages into one player's table.
type session struct {
	*records.Packer
	reader
	*roster
	precision float64 // with which a pose must hold a position

	ticks  ticks
	rounds records.Rounds
	parts  int    // messages in the newest round
	parted bool   // the round before had several
	leader uint64 // the first id of the newest round

	scratch []byte
}

// Join implements games.Game.
func (g *Game) Join(table *world.Table, tolerance world.Deviation) games.Session {
	s := &session{
		Packer: records.NewPacker(table, &format{reader{Game: g}}),
		reader: reader{Game: g},
		roster: newRoster(g, table),
		ticks:  ticks{rate: int64(g.description.TickRate)},
	}
	s.OnePerRound, s.MostRecords = g.client.Omission && !g.client.Splitting, g.mostRecords()
	s.Retune(tolerance)
	return s
}

// Retune implements games.Retuner. With no tolerance every record travels verbatim, and its pose only ranks it.
func (s *session) Retune(tolerance world.Deviation) {
	s.precision = cmp.Or(float64(tolerance.Position), math.MaxFloat32)
}

// Close implements games.Session.
func (*session) Close() {}

// Decode implements games.Session.
func (s *session) Decode(now time.Time, m *world.Message) (games.Verdict, error) {
	s.Age(now)
	kind, err := s.read(m)
	switch {
	case err != nil || kind == Other:
		return games.Forward, err
	case kind != State:
		return games.Forward, s.learn(kind, m.Data)
	}
	stamp := s.stamp(now, m)
	if s.client.Omission {
		err = s.enterRecords(stamp, m.Data)
	} else {
		err = s.enterWhole(stamp, m.Data)
	}
	if err != nil {
		return games.Forward, err
	}
	if s.parted || s.parts > 1 {
		return games.PartOfRound, nil
	}
	return games.WholeRound, nil
}

// stamp returns the stamp of the snapshot that was just read.
func (s *session) stamp(now time.Time, m *world.Message) (stamp *world.Stamp) {
	newest := s.table.Newest()
	s.scratch = s.appendHeader(s.scratch[:0], m.Data[:s.headerSize], 0)
	if tick := s.header.find(&s.head, roleTick); tick != nil {
		seen := records.Tick{Value: tick.value, Bits: tick.typ.bits(), Ordered: m.Delivery != world.Unsequenced}
		seen.Contradicts = s.ticks.host.Holds(tick.value) && s.contradictsRound(m.Data)
		stamp = s.ticks.stamp(s.table, now, seen, s.scratch)
	} else {
		stamp = s.rounds.Stamp(s.table, now, s.scratch, s.repeatsRound())
	}
	if s.table.Newest() != newest {
		s.parted, s.parts = s.parts > 1, 1
		if len(s.records) > 0 {
			s.leader = s.records[0].ID
		}
	} else if stamp == newest {
		s.parts = s.parts%mostParts + 1
	}
	return stamp
}

// repeatsRound reports whether the snapshot starts with an object that the newest round has already.
func (s *session) repeatsRound() bool {
	if len(s.records) == 0 {
		return true
	}
	first := s.records[0].ID
	if !s.client.Omission {
		return first == s.leader
	}
	o := s.table.Find(world.Key(first))
	return o != nil && o.State.Stamp == s.table.Newest()
}

// contradictsRound reports whether the snapshot would replace something that the newest round has.
func (s *session) contradictsRound(data []byte) bool {
	if !s.client.Omission {
		return s.repeatsRound()
	}
	return slices.ContainsFunc(s.records, func(r Record) bool {
		o := s.table.Find(world.Key(r.ID))
		return o != nil && o.State.Stamp == s.table.Newest() && !bytes.Equal(o.State.Record, data[r.Offset:][:r.Size])
	})
}

func (s *session) enterRecords(stamp *world.Stamp, data []byte) error {
	for _, place := range s.records {
		o, err := s.object(world.Key(place.ID))
		if err != nil {
			return err
		}
		record := data[place.Offset:][:place.Size]
		switch {
		case !s.lives.Heard(o, stamp):
		case o.State.Stamp != nil && before(stamp, o.State.Stamp):
			s.table.Counters[world.Stale]++
		case o.State.Stamp != nil && bytes.Equal(o.State.Record, record):
			s.table.Repeat(o, stamp)
		default:
			s.update(o, stamp, record)
		}
	}
	return nil
}

func (s *session) update(o *world.Object, stamp *world.Stamp, record []byte) {
	s.record.scan(&s.body, record, 0)
	state := world.State{Stamp: stamp, Record: record}
	pose, opaque, ok := s.split(&s.body, record, s.scratch[:0], s.precision)
	if s.scratch = opaque; ok {
		state.Pose, state.Opaque, state.Has = pose, opaque, world.HasPose
	}
	s.table.Update(o, &state)
}

// enterWhole keeps a snapshot in one piece. Its key is its place among the messages of its round.
func (s *session) enterWhole(stamp *world.Stamp, data []byte) (err error) {
	if stamp != s.table.Newest() {
		s.table.Counters[world.Stale]++
		return nil
	}
	if s.parts == 1 {
		for o := range s.table.All() {
			if o.Key > 0 {
				s.table.Withdraw(o) // this round may have fewer
			}
		}
	}
	key := world.Key(s.parts - 1)
	o := s.table.Find(key)
	if o == nil {
		if o, err = s.lives.Enter(key, key, world.Traits{}, false); err != nil {
			return err
		}
	}
	s.lives.Heard(o, stamp)
	s.table.Update(o, &world.State{Stamp: stamp, Record: data})
	return nil
}

// learn follows the notice that was just read.
func (s *session) learn(kind Kind, data []byte) error {
	id := s.number(roleID)
	switch {
	case !s.client.Omission:
		if kind == Despawn {
			s.withdrawListing(id.value)
		}
	case kind == Welcome:
		s.welcome(s.number(rolePlayer), id)
	case kind == Spawn:
		return s.spawn(world.Key(id.value), s.number(roleOwner), s.prefab(data))
	default:
		s.lives.Despawn(world.Key(id.value))
	}
	return nil
}

// withdrawListing keeps a whole snapshot from following the despawn of an object in it.
func (s *session) withdrawListing(id uint64) {
	for o := range s.table.All() {
		if o.State.Stamp == nil {
			continue
		}
		_, _ = s.snapshot(o.State.Record) // it was read without a fault when it came
		if slices.ContainsFunc(s.records, func(r Record) bool { return r.ID == id }) {
			s.table.Withdraw(o)
			s.table.Counters[world.Stale]++
		}
	}
}

func (s *session) number(r role) optional {
	if found := s.notice.find(&s.head, r); found != nil {
		return optional{found.value, true}
	}
	return optional{}
}

func (s *session) prefab(data []byte) string {
	found := s.notice.find(&s.head, rolePrefab)
	if found == nil {
		return ""
	}
	if found.typ.integer() {
		return strconv.FormatInt(int64(found.value), 10)
	}
	name, _, _ := bytes.Cut(data[found.start:found.end], []byte{0})
	return string(name[:min(len(name), maxPrefabBytes)])
}
