package godot4

import "snaprelay/world"

// A state's Record is its address and then the body of its SYNC record.
// The address is the origin's peer id and the synchronizer's net id.
const addressBytes = 8

func appendAddress(dst []byte, origin, id uint32) []byte {
	return le.AppendUint32(le.AppendUint32(dst, origin), id)
}

func originOf(state *world.State) uint32 { return le.Uint32(state.Record) }

const (
	unreliableChannel = 1
	// mostPerTime bounds what format remembers.
	mostPerTime = 1 << 17
)

// format writes SYNC messages under a counter of its own, so the client never sees the host's.
//
// The client judges each synchronizer's time separately, so the counter only has to rise when
// one comes round again. That keeps it as slow as the host's, however many messages a round takes.
type format struct {
	time uint16
	sent map[uint64]bool // the addresses that have gone under time
}

func (*format) Joins(first, next *world.State) bool { return originOf(first) == originOf(next) }

func (*format) Size(state *world.State) (alone, joined int) {
	joined = recordHeaderBytes + len(state.Record) - addressBytes
	if originOf(state) != serverID {
		return sysHeaderBytes + syncHeaderBytes + joined, joined
	}
	return syncHeaderBytes + joined, joined
}

func (f *format) Message(dst []byte, states []*world.State) world.Message {
	if origin := originOf(states[0]); origin != serverID {
		dst = le.AppendUint32(append(dst, commandSys, sysRelay), origin)
	}
	dst = le.AppendUint16(append(dst, commandSync), f.timeFor(states))
	for _, state := range states {
		id, body := state.Record[4:addressBytes], state.Record[addressBytes:]
		dst = append(le.AppendUint32(append(dst, id...), uint32(len(body))), body...)
	}
	return world.Message{Data: dst, Channel: unreliableChannel, Delivery: world.Unsequenced, StaysUnreliable: true}
}

func (f *format) timeFor(states []*world.State) uint16 {
	if f.sent == nil {
		f.sent = map[uint64]bool{}
	}
	rises := f.time == 0 || len(f.sent) >= mostPerTime
	for _, state := range states {
		rises = rises || f.sent[le.Uint64(state.Record)]
	}
	if rises {
		f.time = max(f.time+1, 1) // older clients take a first record at time 0 for stale
		clear(f.sent)
	}
	for _, state := range states {
		f.sent[le.Uint64(state.Record)] = true
	}
	return f.time
}
