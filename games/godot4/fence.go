package godot4

import (
	"maps"
	"slices"
	"time"

	"snaprelay/world"
)

// So many calls in a row have all that is owed settled before them, and then one in each interval.
// Otherwise a game that makes a call in every frame would be sent every value.
const (
	settlingBurst    = 8
	settlingInterval = 200 * time.Millisecond
	// settlingBytes keeps each of those deltas within a datagram.
	settlingBytes = 1200
)

// Fences implements games.Fencer. A reliable message that runs a script may free any node that goes by its path.
func (s *session) Fences(m *world.Message) bool {
	if s.byPath == 0 || m.Delivery != world.Reliable {
		return false
	}
	_, command, _ := peek(m.Data)
	return command == commandCall || command == commandRaw || command == commandDespawn
}

// peek returns a message's origin and command, and the rest of it.
func peek(data []byte) (origin uint32, command byte, r reader) {
	r = reader{rest: data}
	origin, command = serverID, r.u8()&commandMask
	if command == commandSys && r.u8() == sysRelay {
		origin, command = r.u32(), r.u8()&commandMask
	}
	return origin, command, r
}

// Settle implements games.Settler. The host will not repeat an "on change" value, and the
// client logs an error for one whose node has been freed. So what is owed goes ahead of a fence.
func (s *session) Settle(now time.Time, m *world.Message) (deltas []world.Message) {
	var owing []*watch
	if origin, command, r := peek(m.Data); command != commandDespawn {
		if s.settledUntil.Sub(now) > settlingBurst*settlingInterval {
			return nil
		}
		if owing = slices.DeleteFunc(slices.Collect(maps.Keys(s.watchesByPath)), (*watch).isSettled); len(owing) > 0 {
			s.settledUntil = now.Add(max(s.settledUntil.Sub(now), 0) + settlingInterval)
		}
	} else if from := s.origins[origin]; from != nil {
		for sync := range s.below[from.nodes[r.u32()].name] {
			if w := s.origins[sync.origin].watches[sync.id]; w != nil && !w.isSettled() {
				owing = append(owing, w)
			}
		}
	}
	slices.SortFunc(owing, func(a, b *watch) int { return int(a.object.Key) - int(b.object.Key) })
	packet, room := deltaPacket{}, world.Room{Bytes: settlingBytes, Whole: true}
	for _, w := range owing {
		if w.queued |= w.owed | w.unsure; !packet.add(w, world.Reliable, room) {
			deltas, packet = append(deltas, packet.messages...), deltaPacket{}
			packet.add(w, world.Reliable, room)
		}
		s.note(w.object, false)
	}
	return append(deltas, packet.messages...)
}

func (w *watch) isSettled() bool { return w.owed|w.unsure == 0 }
