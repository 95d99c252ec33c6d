package webrtc

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"snaprelay/adapters/internal/order"
	"snaprelay/adapters/webrtc/dialect"
	"snaprelay/world"
)

// kind is the first byte of a record.
type kind uint8

const (
	kindPadding kind = iota
	kindReliable
	kindPiece
	kindSequenced
	kindUnsequenced
	kindFragment
	kindAck
	kindProbe
	kindEcho
	kindClose
)

// layouts gives each kind's lane, and the bytes of its fields before any data.
var layouts = [...]struct {
	lane   lane
	fields int
}{
	kindReliable:    {reliableLane, 1},
	kindPiece:       {reliableLane, 1},
	kindSequenced:   {unreliableLane, 5},
	kindUnsequenced: {unreliableLane, 1},
	kindFragment:    {unreliableLane, 6},
	kindAck:         {reliableLane, 4},
	kindProbe:       {unreliableLane, 2},
	kindEcho:        {unreliableLane, 2},
	kindClose:       {reliableLane, 4},
}

const (
	recordHeader   = 3
	messageHeader  = recordHeader + 5
	fragmentHeader = recordHeader + 6
	probeBytes     = recordHeader + 2
	// framedPayload leaves room in the datagram for the largest header and a probe.
	framedPayload = datagramPacket - fragmentHeader - probeBytes
	// largestENetDatagram is the size past which ENet makes a message reliable whatever its MTU.
	largestENetDatagram = 4096
)

var be = binary.BigEndian

// framing is the relay's own codec.
type framing struct {
	prober *prober

	sent       []order.Position // by channel
	fragmentID uint16
	awaited    []bool // for each unacknowledged record, whether it counts as Delivered
	acked      uint32
	delivered  uint64

	order     order.Restorer
	pieces    joiner
	fragments reassembly
	received  uint32
	ackOwed   bool
}

func newFraming(channels, maxMessage int, p *prober) codec {
	return &framing{
		prober:    p,
		sent:      make([]order.Position, channels),
		order:     order.Restorer{Newest: make([]order.Position, channels)},
		pieces:    joiner{limit: maxMessage},
		fragments: reassembly{limit: maxMessage + messageHeader},
	}
}

func (*framing) dataChannels() []dialect.Channel {
	return []dialect.Channel{{ID: 0, Label: "reliable", Delivery: world.Reliable}, {ID: 1, Label: "unreliable", Delivery: world.Unsequenced}}
}

func (*framing) overhead() world.Overhead {
	return world.Overhead{Datagram: datagramHeaders, Message: messageHeader, Piece: fragmentHeader, Payload: framedPayload}
}

// shortestPacket makes data larger on the wire than a SACK with three gaps, which the pacer can then tell from it.
func (*framing) shortestPacket() int { return 13 }

func (f *framing) pad(packet []byte) []byte {
	missing := f.shortestPacket() - len(packet)
	if missing <= 0 {
		return packet
	}
	return appendHeader(packet, kindPadding, make([]byte, max(missing-recordHeader, 0)), 0)
}

func appendHeader(to []byte, k kind, fields []byte, dataBytes int) []byte {
	return append(be.AppendUint16(append(to, byte(k)), uint16(len(fields)+dataBytes)), fields...)
}

func addRecord(b *batch, k kind, fields, data []byte) {
	var header [fragmentHeader]byte
	b.add(layouts[k].lane, datagramPacket, appendHeader(header[:0], k, fields, len(data)), data)
}

func (f *framing) pack(b *batch, m world.Message) {
	large := len(m.Data) > framedPayload
	if m.Delivery == world.Reliable || len(m.Data) > largestENetDatagram && !m.StaysUnreliable {
		f.packReliable(b, m)
		return
	}
	k, fields := kindUnsequenced, append(make([]byte, 0, messageHeader), m.Channel)
	if m.Delivery == world.Sequenced {
		at := &f.sent[m.Channel]
		at.Sequence++
		k, fields = kindSequenced, be.AppendUint16(be.AppendUint16(fields, at.After), at.Sequence)
	}
	if large {
		f.packFragments(b, slices.Concat([]byte{byte(k)}, fields, m.Data))
	} else {
		addRecord(b, k, fields, m.Data)
	}
}

func (f *framing) packReliable(b *batch, m world.Message) {
	data := m.Data
	for ; len(data) > framedPayload; data = data[framedPayload:] {
		addRecord(b, kindPiece, []byte{m.Channel}, data[:framedPayload])
	}
	addRecord(b, kindReliable, []byte{m.Channel}, data)
	f.sent[m.Channel].PassReliable()
	f.awaited = append(f.awaited, m.Delivery == world.Reliable)
}

func (f *framing) packFragments(b *batch, whole []byte) {
	parts := slices.Collect(slices.Chunk(whole, framedPayload))
	for index, part := range parts {
		fields := be.AppendUint16(be.AppendUint16(be.AppendUint16(nil, f.fragmentID), uint16(index)), uint16(len(parts)))
		addRecord(b, kindFragment, fields, part)
	}
	f.fragmentID++
}

func (*framing) packProbe(b *batch, id uint16) {
	addRecord(b, kindProbe, be.AppendUint16(nil, id), nil)
}

func (f *framing) packClose(b *batch, data uint32) {
	addRecord(b, kindClose, be.AppendUint32(nil, data), nil)
	f.awaited = append(f.awaited, false)
}

func (f *framing) takeAck() []byte {
	if !f.ackOwed {
		return nil
	}
	f.ackOwed = false
	return appendHeader(nil, kindAck, be.AppendUint32(nil, f.received), 0)
}

func (f *framing) progress([lanes]uint64, time.Time) progress {
	return progress{delivered: f.delivered, awaited: len(f.awaited)}
}

func (f *framing) incomplete() int {
	bytes := cap(f.pieces.data) + f.order.Holding()
	for i := range f.fragments.slots {
		bytes += f.fragments.slots[i].weight()
	}
	return bytes
}

func (f *framing) unpack(from lane, packet []byte, now time.Time) (a arrival, err error) {
	for len(packet) > 0 && err == nil && !a.closed {
		if len(packet) < recordHeader || len(packet) < recordHeader+int(be.Uint16(packet[1:])) {
			return a, fmt.Errorf("a record of kind %d is cut short", packet[0])
		}
		end := recordHeader + int(be.Uint16(packet[1:]))
		err = f.unpackRecord(&a, from, kind(packet[0]), packet[recordHeader:end], now)
		packet = packet[end:]
	}
	return a, err
}

func (f *framing) unpackRecord(a *arrival, from lane, k kind, body []byte, now time.Time) error {
	switch {
	case k == kindPadding || int(k) >= len(layouts):
		return nil
	case from != layouts[k].lane:
		return fmt.Errorf("a record of kind %d is on the wrong data channel", k)
	case len(body) < layouts[k].fields:
		return fmt.Errorf("a record of kind %d is cut short", k)
	}
	switch k {
	case kindFragment:
		whole, err := f.fragments.add(be.Uint16(body), be.Uint16(body[2:]), be.Uint16(body[4:]), body[6:])
		if len(whole) == 0 {
			return err
		}
		if k = kind(whole[0]); k != kindSequenced && k != kindUnsequenced {
			return fmt.Errorf("fragments hold a record of kind %d", k)
		}
		return f.unpackRecord(a, from, k, whole[1:], now)
	case kindAck:
		return f.acknowledge(be.Uint32(body))
	case kindProbe:
		a.echo = appendHeader(nil, kindEcho, body[:2], 0)
	case kindEcho:
		f.prober.answer(be.Uint16(body), now)
	case kindClose:
		f.received, f.ackOwed = f.received+1, true
		a.closed, a.data = true, be.Uint32(body)
	default:
		return f.unpackMessage(a, k, body)
	}
	return nil
}

func (f *framing) unpackMessage(a *arrival, k kind, body []byte) error {
	channel, data := body[0], body[layouts[k].fields:]
	switch {
	case int(channel) >= len(f.sent):
		return fmt.Errorf("a message names channel %d of %d", channel, len(f.sent))
	case len(data) > f.pieces.limit:
		return errTooLarge
	}
	switch k {
	case kindUnsequenced:
		a.messages = append(a.messages, world.Message{Data: slices.Clone(data), Channel: channel, Delivery: world.Unsequenced, StaysUnreliable: len(data) > framedPayload})
	case kindSequenced:
		m := world.Message{Data: slices.Clone(data), Channel: channel, Delivery: world.Sequenced, StaysUnreliable: len(data) > framedPayload}
		a.messages = f.order.Sequenced(a.messages, m, order.Position{After: be.Uint16(body[1:]), Sequence: be.Uint16(body[3:])})
	default:
		if err := f.pieces.add(data); err != nil || k == kindPiece {
			return err
		}
		f.received, f.ackOwed = f.received+1, true
		a.messages = f.order.Reliable(a.messages, world.Message{Data: f.pieces.take(), Channel: channel})
	}
	return nil
}

func (f *framing) acknowledge(count uint32) error {
	fresh := count - f.acked
	if fresh > uint32(len(f.awaited)) {
		return fmt.Errorf("an ack counts %d messages, of which some were never sent", count)
	}
	for _, counts := range f.awaited[:fresh] {
		if counts {
			f.delivered++
		}
	}
	f.acked, f.awaited = count, f.awaited[fresh:]
	return nil
}
