package tessera

import (
	"encoding/binary"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// The engine's channels.
const (
	reliableChannel   = 0
	unreliableChannel = 1
)

// A stamp's header is the bytes of a snapshot between its tick and its count: ack, interval and depth.
const (
	stampOffset    = 5
	intervalOffset = 9
	countOffset    = 11
)

// part is one SnapshotPart being built.
type part struct {
	stamp      *world.Stamp
	reliable   bool
	count      int
	data       []byte
	compressed []byte
}

// start keeps the host's tick, ack, interval and depth as they were received.
func (p *part) start(stamp *world.Stamp, reliable bool) {
	p.stamp, p.reliable, p.count = stamp, reliable, 0
	p.data = binary.LittleEndian.AppendUint32(append(p.data[:0], wire.TypePart), stamp.Tick)
	p.data = append(append(p.data, stamp.Header...), 0, 0)
}

func (p *part) add(records []byte, count int) {
	p.data = append(p.data, records...)
	p.count += count
}

func (p *part) finish() []byte {
	binary.LittleEndian.PutUint16(p.data[countOffset:], uint16(p.count))
	return p.data
}

func (p *part) message(data []byte) world.Message {
	if p.reliable {
		return world.Message{Data: data, Channel: reliableChannel, Delivery: world.Reliable}
	}
	// The client orders keys by their ticks, so sequencing would only turn reordering into loss.
	return world.Message{Data: data, Channel: unreliableChannel, Delivery: world.Unsequenced, StaysUnreliable: true}
}
