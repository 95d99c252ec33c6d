package webrtc

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// The first byte of a Tessera packet.
const (
	tesseraWhole byte = iota
	tesseraMore
	tesseraLast
)

const tesseraPiece = largestPacket - 1

// tesseraHello is what the engine's ENet client asks for. Its web client states nothing.
var tesseraHello = adapters.Hello{Data: 0, Channels: 2}

// tessera is the dialect of the engine's own web builds: one message or piece per packet.
type tessera struct {
	inferred
	pieces joiner
}

func newTessera(_, maxMessage int, p *prober) dialect {
	return &tessera{inferred: inferred{prober: p}, pieces: joiner{limit: maxMessage}}
}

func (*tessera) dataChannels() []dataChannel { return twoChannels("r", "u") }

func (*tessera) overhead() world.Overhead {
	return world.Overhead{Datagram: datagramHeaders - chunkHeaders, Message: chunkHeaders + 1, Piece: chunkHeaders, Payload: datagramPacket - 1}
}

func (t *tessera) pack(b *batch, m world.Message) {
	add := func(to lane, marker byte, data []byte) {
		b.add(to, 0, []byte{marker}, data)
		t.packed[to] += uint64(1 + len(data))
	}
	if m.Delivery != world.Reliable && len(m.Data) <= tesseraPiece {
		add(unreliableLane, tesseraWhole, m.Data)
		return
	}
	data, marker := m.Data, tesseraWhole
	for ; len(data) > tesseraPiece; data, marker = data[tesseraPiece:], tesseraLast {
		add(reliableLane, tesseraMore, data[:tesseraPiece])
	}
	add(reliableLane, marker, data)
	t.await(m.Delivery == world.Reliable)
}

func (t *tessera) unpack(from lane, packet []byte, _ time.Time) (a arrival, err error) {
	switch {
	case len(packet) == 0:
		return a, errors.New("a packet is empty")
	case packet[0] > tesseraLast || packet[0] != tesseraWhole && from != reliableLane:
		return a, fmt.Errorf("a packet on %s starts with %d", t.dataChannels()[from].label, packet[0])
	case len(packet)-1 > t.pieces.limit:
		return a, errTooLarge
	case from == unreliableLane:
		a.messages = []world.Message{{Data: slices.Clone(packet[1:]), Channel: 1, Delivery: world.Sequenced}}
	case packet[0] == tesseraWhole:
		a.messages = []world.Message{{Data: slices.Clone(packet[1:])}}
	default:
		if err = t.pieces.add(packet[1:]); err == nil && packet[0] == tesseraLast {
			a.messages = []world.Message{{Data: t.pieces.take()}}
		}
	}
	return a, err
}
