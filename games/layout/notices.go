package layout

import (
	"slices"

	"snaprelay/games/internal/fields"
	"snaprelay/world"
)

// learn follows the notice that was just read.
func (s *session) learn(kind Kind) error {
	id := s.number(fields.ID)
	switch {
	case !s.client.Omission:
		if kind == Despawn {
			s.withdrawListing(id.value)
		}
	case kind == Welcome:
		s.welcome(s.number(fields.Player), id)
	case kind == Spawn:
		return s.spawn(world.Key(id.value), s.number(fields.Owner), s.Prefab())
	default:
		s.lives.Despawn(world.Key(id.value))
	}
	return nil
}

// withdrawListing keeps a whole snapshot from following the despawn of an object in it.
func (s *session) withdrawListing(id uint64) {
	kept := reader{Game: s.Game} // the session's is within a packet
	for o := range s.table.All() {
		if o.State.Stamp != nil && kept.isSnapshot(o.State.Record) &&
			slices.ContainsFunc(kept.Records, func(r fields.Record) bool { return r.ID == id }) {
			s.table.Withdraw(o)
			s.table.Counters[world.Stale]++
		}
	}
}

// passEvents prepares a snapshot with an event set for being forwarded, since the table would merge or repeat it.
// If the client takes several messages for a tick, only the records with an event stay in it.
func (s *session) passEvents(stamp *world.Stamp, m *world.Message) error {
	if !s.client.Omission {
		for o := range s.table.All() {
			if o.State.Stamp != stamp {
				s.supersede(o, stamp)
			}
		}
		return nil
	}
	var quiet []fields.Record
	var passed [][]byte
	for _, record := range s.Records {
		if !record.Event && !s.OuterEvent && s.client.Splitting {
			quiet = append(quiet, record)
			continue
		}
		passed = append(passed, record.In(m.Data))
		if o := s.table.Find(world.Key(record.ID)); o != nil {
			s.supersede(o, stamp)
		}
	}
	if len(quiet) == 0 {
		return nil
	}
	events := s.Compose(nil, passed...)
	err := s.enterRecords(stamp, m.Data, quiet)
	if err == nil {
		m.Data = events
	}
	return err
}

// supersede keeps a state from following a newer one that is forwarded.
func (s *session) supersede(o *world.Object, stamp *world.Stamp) {
	if o.State.Stamp != nil && !before(stamp, o.State.Stamp) {
		s.table.Withdraw(o)
	}
}
