package godot4

import (
	"slices"

	"snaprelay/games/internal/records"
	"snaprelay/world"
)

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

	addresses []uint64 // of the message being written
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
	f.addresses = f.addresses[:0]
	for _, state := range states {
		f.addresses = append(f.addresses, le.Uint64(state.Record))
	}
	dst = le.AppendUint16(append(dst, commandSync), f.nextTime())
	for _, state := range states {
		id, body := state.Record[4:addressBytes], state.Record[addressBytes:]
		dst = append(le.AppendUint32(append(dst, id...), uint32(len(body))), body...)
	}
	return world.Message{Data: dst, Channel: unreliableChannel, Delivery: world.Unsequenced, StaysUnreliable: true}
}

func (f *format) nextTime() uint16 {
	if f.sent == nil {
		f.sent = map[uint64]bool{}
	}
	if f.time == 0 || len(f.sent) >= mostPerTime || slices.ContainsFunc(f.addresses, func(address uint64) bool { return f.sent[address] }) {
		f.time = max(f.time+1, 1) // older clients take a first record at time 0 for stale
		clear(f.sent)
	}
	for _, address := range f.addresses {
		f.sent[address] = true
	}
	return f.time
}

type rebuilder struct {
	records.Rebuilder
	format *format
}

// Pass puts a SYNC message of the host's under the counter that the client has been following.
func (b *rebuilder) Pass(data []byte) {
	r, f, origin := reader{rest: data}, b.format, uint32(serverID)
	if r.u8()&commandMask == commandSys {
		r.u8()
		origin = r.u32()
		r.u8()
	}
	time := r.take(2)
	f.addresses = f.addresses[:0]
	for id, _, ok := r.record(); ok; id, _, ok = r.record() {
		f.addresses = append(f.addresses, uint64(origin)|uint64(id)<<32)
	}
	if time != nil {
		le.PutUint16(time, f.nextTime())
	}
}
