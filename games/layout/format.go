package layout

import (
	"bytes"
	"encoding/binary"

	"snaprelay/games"
	"snaprelay/games/internal/records"
	"snaprelay/world"
)

// format is the records.Format of a layout. Stamps hold the header with its count at zero.
// For a client that tolerates no omission, a state's record is a whole message.
type format struct{ reader }

func (f *format) Joins(first, next *world.State) bool {
	return f.client.Omission && (first.Stamp == next.Stamp || bytes.Equal(first.Stamp.Header, next.Stamp.Header))
}

func (f *format) Size(state *world.State) (alone, joined int) {
	size := len(state.Record)
	if !f.client.Omission {
		return size, size
	}
	alone = len(state.Stamp.Header) + size
	if t := f.countType(); t != nil && t.size == 0 {
		alone += binary.MaxVarintLen16 - 1
	}
	return alone, size
}

func (f *format) Message(dst []byte, states []*world.State) world.Message {
	if header := states[0].Stamp.Header; f.client.Omission && f.header.spans(&f.head, header) {
		dst = f.appendHeader(dst, header, len(states))
	}
	for _, state := range states {
		dst = append(dst, state.Record...)
	}
	m := world.Message{Data: dst, Channel: f.channel, Delivery: world.Sequenced, StaysUnreliable: true}
	if f.client.Unsequenced {
		m.Delivery = world.Unsequenced
	}
	return m
}

// appendHeader appends the header that was last scanned, with another count.
func (r *reader) appendHeader(dst, header []byte, records int) []byte {
	count := r.header.find(&r.head, roleCount)
	if count == nil {
		return append(dst, header...)
	}
	dst = count.typ.append(append(dst, header[:count.start]...), uint64(records))
	return append(dst, header[count.end:]...)
}

func (g *Game) countType() *wireType {
	if !g.header.has(roleCount) {
		return nil
	}
	return &g.header.steps[g.header.byRole[roleCount]].narrow
}

// mostRecords returns how many records one message can announce.
func (g *Game) mostRecords() int {
	if t := g.countType(); t != nil {
		return int(t.nearest(maxCount))
	}
	return maxCount
}

// Rebuilder implements games.Game.
func (g *Game) Rebuilder() games.Rebuilder {
	f := &format{reader{Game: g}}
	return &records.Rebuilder{Format: f, MostRecords: g.mostRecords(), Restore: f.restore, Valid: f.valid}
}

func (f *format) restore(dst []byte, _ world.Key, state *world.State) []byte {
	if !f.record.spans(&f.body, state.Opaque) {
		return dst
	}
	return f.join(dst, &f.body, state.Opaque, state.Pose)
}

func (f *format) valid(state *world.State) bool {
	if !f.client.Omission {
		kind, err := f.snapshot(state.Record)
		return kind == State && err == nil
	}
	return f.header.spans(&f.head, state.Stamp.Header) && f.record.spans(&f.body, state.Record)
}
