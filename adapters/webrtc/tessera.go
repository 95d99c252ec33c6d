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

// tessera is the dialect of the engine's own web builds: one message or piece
// per packet. It has no acks or echoes, so both are inferred from the bytes that
// SCTP has finished with. Under loss that count includes packets beyond a gap,
// and a message can count as delivered while it is being resent.
type tessera struct {
	prober *prober
	pieces joiner

	packed    [lanes]uint64
	awaited   []tesseraMessage
	probes    []tesseraProbe
	delivered uint64
}

type tesseraMessage struct {
	end    uint64 // in the reliable lane
	counts bool   // as Delivered
}

type tesseraProbe struct {
	end uint64 // in both lanes together
	id  uint16
}

func newTessera(_, maxMessage int, p *prober) dialect {
	return &tessera{prober: p, pieces: joiner{limit: maxMessage}}
}

func (*tessera) labels() [lanes]string { return [lanes]string{"r", "u"} }

func (*tessera) overhead() world.Overhead {
	const chunk = 20 + 2 // each message has its own
	return world.Overhead{Datagram: datagramHeaders - chunk, Message: chunk + 1, Piece: chunk, Payload: datagramPacket - 1}
}

func (*tessera) shortestPacket() int { return 1 }

func (*tessera) pad(packet []byte) []byte { return packet }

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
	t.awaited = append(t.awaited, tesseraMessage{t.packed[reliableLane], m.Delivery == world.Reliable})
}

func (t *tessera) packProbe(_ *batch, id uint16) {
	t.probes = append(t.probes, tesseraProbe{t.packed[reliableLane] + t.packed[unreliableLane], id})
}

func (*tessera) packClose(*batch, uint32) {}

func (*tessera) takeAck() []byte { return nil }

func (t *tessera) progress(finished [lanes]uint64, now time.Time) progress {
	for ; len(t.awaited) > 0 && t.awaited[0].end <= finished[reliableLane]; t.awaited = t.awaited[1:] {
		if t.awaited[0].counts {
			t.delivered++
		}
	}
	answered := 0
	for answered < len(t.probes) && t.probes[answered].end <= finished[reliableLane]+finished[unreliableLane] {
		answered++
	}
	if answered > 0 { // the newest drew the acknowledgement, so it alone waited for no other packet
		t.prober.answerThrough(t.probes[answered-1].id, now)
		t.probes = t.probes[answered:]
	}
	return progress{delivered: t.delivered, awaited: len(t.awaited), watching: len(t.awaited)+len(t.probes) > 0}
}

func (t *tessera) unpack(from lane, packet []byte, _ time.Time) (a arrival, err error) {
	switch {
	case len(packet) == 0:
		return a, errors.New("a packet is empty")
	case packet[0] > tesseraLast || packet[0] != tesseraWhole && from != reliableLane:
		return a, fmt.Errorf("a packet on %s starts with %d", t.labels()[from], packet[0])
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
