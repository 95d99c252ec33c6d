package records

import "snaprelay/world"

// rebuiltMessage is the size of a message for the hop to the client, which stays under ENet's fragment threshold.
const rebuiltMessage = 1200

// Rebuilder is the games.Rebuilder of such a game.
type Rebuilder struct {
	Format Format
	// MostRecords is how many one message can hold. Zero: any number.
	MostRecords int
	// Restore appends the record of an object that came as motion and opaque bytes. All
	// of it is from the network: for what it cannot use, it returns dst as it was.
	Restore func(dst []byte, key world.Key, state *world.State) []byte
	// Valid reports whether Format can be trusted with a state, whose record and header are from the network.
	Valid func(*world.State) bool

	restored []byte
	states   []world.State
	group    []*world.State
}

// Rebuild implements games.Rebuilder.
func (r *Rebuilder) Rebuild(into []world.Message, _ *world.Stamp, objects []world.Sighting) []world.Message {
	r.restored, r.states = r.restored[:0], r.states[:0]
	for i := range objects {
		state := objects[i].State
		if start := len(r.restored); state.Record == nil {
			r.restored = r.Restore(r.restored, objects[i].Key, &state)
			state.Record = r.restored[start:len(r.restored):len(r.restored)]
		}
		if len(state.Record) > 0 && r.Valid(&state) {
			r.states = append(r.states, state)
		}
	}
	size := 0
	for i := range r.states {
		state := &r.states[i]
		alone, joined := r.Format.Size(state)
		if len(r.group) > 0 && (size+joined > rebuiltMessage || len(r.group) == r.MostRecords || !r.Format.Joins(r.group[0], state)) {
			into = r.emit(into)
		}
		if size += joined; len(r.group) == 0 {
			size = alone
		}
		r.group = append(r.group, state)
	}
	return r.emit(into)
}

func (r *Rebuilder) emit(into []world.Message) []world.Message {
	if len(r.group) > 0 {
		into = append(into, r.Format.Message(nil, r.group))
	}
	r.group = r.group[:0]
	return into
}
