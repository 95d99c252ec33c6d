package layout

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"time"

	"snaprelay/games"
	"snaprelay/games/internal/fields"
	"snaprelay/games/internal/records"
	"snaprelay/games/outline"
	"snaprelay/world"
)

// mostParts is how many whole messages are kept of one round, and read of one batch.
const mostParts = 1024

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
		Packer: records.NewPacker(table, &format{reader: reader{Game: g}}),
		reader: reader{Game: g},
		roster: newRoster(g, table),
		ticks:  ticks{rate: int64(g.description.TickRate)},
	}
	s.OnePerRound, s.MostRecords = g.client.Omission && !g.client.Splitting, g.snapshot.MostRecords()
	s.Retune(tolerance)
	return s
}

// Retune implements games.Retuner. With no tolerance every record travels verbatim, and its pose only ranks it.
func (s *session) Retune(tolerance world.Deviation) {
	s.precision = cmp.Or(float64(tolerance.Position), math.MaxFloat32)
	s.Rates = &world.Deviation{Position: outline.RateFactor * tolerance.Position, Rotation: outline.RateFactor * tolerance.Rotation}
}

// Close implements games.Session.
func (*session) Close() {}

// Decode implements games.Session.
func (s *session) Decode(now time.Time, m *world.Message) (games.Verdict, error) {
	s.Age(now)
	var shaped bool
	var refused error
	_, err := s.read(m, func(part *message, err error) {
		if shaped = part.Format == s.snapshot.Format; err == nil && part.kind != State && part.kind != Other {
			refused = cmp.Or(refused, s.learn(part.kind))
		}
	})
	if err = cmp.Or(err, refused); err != nil || !shaped || s.snapshot.reliable || s.batchOn(m.Channel) != nil {
		return games.Forward, err
	}
	stamp := s.stamp(now, m)
	switch {
	case s.Event:
		return games.Forward, s.passEvents(stamp, m)
	case s.client.Omission:
		err = s.enterRecords(stamp, m.Data, s.Records)
	default:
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
	s.scratch = s.Compose(s.scratch[:0])
	if seen, ticked := s.tick(); ticked {
		seen.Ordered, seen.Contradicts = m.Delivery != world.Unsequenced, s.ticks.host.Holds(seen.Value) && s.contradictsRound(m.Data)
		stamp = s.ticks.stamp(s.table, now, seen, s.scratch)
	} else {
		stamp = s.rounds.Stamp(s.table, now, s.scratch, s.repeatsRound())
	}
	if s.table.Newest() != newest {
		s.parted, s.parts = s.parts > 1, 1
		if len(s.Records) > 0 {
			s.leader = s.Records[0].ID
		}
	} else if stamp == newest {
		s.parts = s.parts%mostParts + 1
	}
	return stamp
}

// tick returns the snapshot's tick, or its time in ticks.
func (s *session) tick() (_ records.Tick, known bool) {
	if seconds, timed := s.Time(); timed && math.Abs(seconds) < 1e15 {
		return records.Tick{Value: uint64(uint32(int64(math.Round(seconds * float64(s.ticks.rate))))), Bits: 32}, true
	}
	value, bits, _ := s.Number(fields.Tick)
	return records.Tick{Value: value, Bits: bits}, s.ticked
}

// repeatsRound reports whether the snapshot starts with an object that the newest round has already.
func (s *session) repeatsRound() bool {
	if len(s.Records) == 0 {
		return true
	}
	first := s.Records[0].ID
	if !s.client.Omission {
		return s.Records[0].Named && first == s.leader
	}
	o := s.table.Find(world.Key(first))
	return o != nil && o.State.Stamp == s.table.Newest()
}

// contradictsRound reports whether the snapshot would replace something that the newest round has.
func (s *session) contradictsRound(data []byte) bool {
	if !s.client.Omission {
		return s.repeatsRound()
	}
	return slices.ContainsFunc(s.Records, func(r fields.Record) bool {
		o := s.table.Find(world.Key(r.ID))
		return o != nil && o.State.Stamp == s.table.Newest() && !bytes.Equal(o.State.Record, r.In(data))
	})
}

func (s *session) enterRecords(stamp *world.Stamp, data []byte, listed []fields.Record) error {
	for _, place := range listed {
		o, err := s.object(world.Key(place.ID))
		if err != nil {
			return err
		}
		record := place.In(data)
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
	state := world.State{Stamp: stamp, Record: record}
	s.scratch = s.Split(s.snapshot.Format, &state, s.description.Up, s.precision, s.scratch[:0])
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
