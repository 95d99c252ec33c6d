package layout

import (
	"bytes"

	"snaprelay/games"
	"snaprelay/games/internal/records"
	"snaprelay/world"
)

// format is the records.Format of a layout. A stamp's header is its snapshot without any records.
// For a client that tolerates no omission, a state's record is a whole message.
type format struct {
	reader
	listed [][]byte
}

func (f *format) Joins(first, next *world.State) bool {
	return f.client.Omission && (first.Stamp == next.Stamp || bytes.Equal(first.Stamp.Header, next.Stamp.Header))
}

func (f *format) Size(state *world.State) (alone, joined int) {
	size := len(state.Record)
	if !f.client.Omission {
		return size, size
	}
	return len(state.Stamp.Header) + f.snapshot.Growth() + size, size
}

func (f *format) Message(dst []byte, states []*world.State) world.Message {
	f.listed = f.listed[:0]
	for _, state := range states {
		f.listed = append(f.listed, state.Record)
	}
	if f.client.Omission && f.isSnapshot(states[0].Stamp.Header) {
		dst = f.Compose(dst, f.listed...)
	} else {
		dst = append(dst, states[0].Record...)
	}
	m := world.Message{Data: dst, Channel: f.snapshot.channel, Delivery: world.Sequenced, StaysUnreliable: true}
	if f.client.Unsequenced {
		m.Delivery = world.Unsequenced
	}
	return m
}

// Rebuilder implements games.Game. It makes nothing of a layout that version 1 of frames cannot carry.
func (g *Game) Rebuilder() games.Rebuilder {
	f := &format{reader: reader{Game: g}}
	return &records.Rebuilder{Format: f, MostRecords: g.snapshot.MostRecords(), Restore: f.restore, Valid: f.valid}
}

func (f *format) restore(dst []byte, _ world.Key, state *world.State) []byte {
	if !f.released {
		return dst
	}
	return f.Reader.Join(f.snapshot.Format, dst, state.Opaque, state.Pose, f.description.Up)
}

func (f *format) valid(state *world.State) bool {
	if !f.client.Omission {
		return f.released && f.isSnapshot(state.Record)
	}
	return f.released && f.isSnapshot(state.Stamp.Header) && len(f.Records) == 0 && f.IsRecord(f.snapshot.Format, state.Record)
}
