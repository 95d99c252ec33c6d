package tessera

import (
	"cmp"
	"slices"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// mostMoving bounds what a rebuilder remembers while ticks stand still.
const mostMoving = 1 << 16

// stops finds the moving objects that frames have fallen silent about. A
// later client lengthens its delay until they get a Sleeping key.
type stops struct {
	moving  map[world.Key]lastKey // nil for an earlier client
	latest  uint32
	started bool
	due     []lastKey
}

// lastKey is an object's newest record, with its id, and marked as Sleeping.
type lastKey struct {
	key    world.Key
	tick   uint32
	record []byte
}

// Overhear implements games.Overhearer.
func (r *rebuilder) Overhear(m world.Message) {
	if len(m.Data) == 0 || m.Data[0] != wire.TypeWelcome {
		return
	}
	r.stops = stops{}
	if welcome, err := wire.ParseWelcome(m.Data); err == nil && welcome.Later {
		r.stops.moving = map[world.Key]lastKey{}
	}
}

// Pass hears of a snapshot that reaches the client as the host sent it, and so outdates the last keys.
func (r *rebuilder) Pass([]byte) { clear(r.stops.moving) }

// note takes in a frame, and returns the keys of the objects that missed the round before it, oldest first.
func (s *stops) note(tick uint32, objects []world.Sighting) []lastKey {
	for i := range objects {
		o := &objects[i]
		last, known := s.moving[o.Key]
		switch {
		case known && o.Role == world.Watched && !after(tick, last.tick):
		case o.Role != world.Watched || o.State.Asleep:
			delete(s.moving, o.Key)
		case known || len(s.moving) < mostMoving:
			s.moving[o.Key] = lastKey{o.Key, tick, appendSighting(last.record[:0], o.Key, o.State.Record, o.State.Pose, true)}
		}
	}
	s.due = s.due[:0]
	if s.started && !after(tick, s.latest) {
		return nil
	}
	for key, last := range s.moving {
		if s.started && after(s.latest, last.tick) {
			s.due = append(s.due, last)
			delete(s.moving, key)
		}
	}
	s.latest, s.started = tick, true
	slices.SortFunc(s.due, func(a, b lastKey) int { return cmp.Or(int(int32(a.tick-b.tick)), cmp.Compare(a.key, b.key)) })
	return s.due
}

// writeStops repeats each key one tick later, where no round has a state that it could shut out.
func (r *rebuilder) writeStops(stamp *world.Stamp, objects []world.Sighting) {
	if r.stops.moving == nil || intervalOf(stamp) == 1 {
		return
	}
	due := r.stops.note(stamp.Tick, objects)
	for i, last := range due {
		if r.open.count == 0 || i == 0 {
			r.open.start(&world.Stamp{Header: stamp.Header, Tick: last.tick + 1}, false)
		}
		r.open.add(last.record, 1)
		if i == len(due)-1 || due[i+1].tick != last.tick || len(r.open.data)+len(due[i+1].record) > rebuiltPart {
			r.emit()
			r.open.count = 0
		}
	}
}
