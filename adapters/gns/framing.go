package gns

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"snaprelay/adapters"
	"snaprelay/adapters/internal/order"
	"snaprelay/world"
)

// relayName is the identity of a relay's player's end. Nothing else of a dialer's choosing reaches a
// listener before it must answer. It holds for a whole process, so one that dials stock hosts has none.
const relayName = "snaprelay/1"

// lanes is how many of the library's work: a message on a higher one ends its connection.
const lanes = 8

// A message between a relay's own ends starts with a byte: its kind in the top two bits, then whether it stays
// unreliable, then its channel divided by lanes. Its lane is the remainder. A sequenced one's position follows.
const (
	kindShift     = 6
	kindHello     = 3 // the others are the delivery modes
	flagStays     = 0x20
	longestHeader = 5
	helloSize     = 6
	mostChannels  = 255
)

var le = binary.LittleEndian

// framing writes and reads those headers.
type framing struct {
	sent  []order.Position // by channel
	order order.Restorer
	hello adapters.Hello // zero until the dialer's has come
}

func newFraming(hello adapters.Hello) *framing {
	return &framing{sent: make([]order.Position, mostChannels), order: order.Restorer{Newest: make([]order.Position, mostChannels)}, hello: hello}
}

func helloMessage(h adapters.Hello) []byte {
	return le.AppendUint32([]byte{kindHello << kindShift, byte(h.Channels)}, h.Data)
}

// header changes nothing, since the message may yet be refused.
func (f *framing) header(into []byte, m world.Message) []byte {
	first := byte(m.Delivery)<<kindShift | m.Channel/lanes
	if m.StaysUnreliable && m.Delivery != world.Reliable {
		first |= flagStays
	}
	into = append(into, first)
	if at := f.sent[m.Channel]; m.Delivery == world.Sequenced {
		into = le.AppendUint16(le.AppendUint16(into, at.After), at.Sequence+1)
	}
	return into
}

func (f *framing) noteSent(m world.Message) {
	switch m.Delivery {
	case world.Reliable:
		f.sent[m.Channel].PassReliable()
	case world.Sequenced:
		f.sent[m.Channel].Sequence++
	case world.Unsequenced:
	}
}

// read appends the messages that are now due. It keeps nothing of data.
func (f *framing) read(into []world.Message, lane uint8, data []byte) ([]world.Message, error) {
	if len(data) == 0 {
		return into, errors.New("a message has no header")
	}
	kind, channel := data[0]>>kindShift, data[0]&(flagStays-1)*lanes+lane
	if kind == kindHello {
		if f.hello.Channels > 0 || len(data) != helloSize || data[1] == 0 {
			return into, errors.New("a greeting is malformed or repeated")
		}
		f.hello = adapters.Hello{Channels: int(data[1]), Data: le.Uint32(data[2:])}
		return into, nil
	}
	// Other lanes may overtake the greeting.
	if channel >= mostChannels || f.hello.Channels > 0 && int(channel) >= f.hello.Channels {
		return into, fmt.Errorf("a message is on channel %d, which does not exist", channel)
	}
	m := world.Message{Channel: channel, Delivery: world.Delivery(kind), StaysUnreliable: data[0]&flagStays != 0}
	if m.Delivery == world.Sequenced {
		if len(data) < longestHeader {
			return into, errors.New("a sequenced message has no position")
		}
		m.Data = bytes.Clone(data[longestHeader:])
		return f.order.Sequenced(into, m, order.Position{After: le.Uint16(data[1:]), Sequence: le.Uint16(data[3:])}), nil
	}
	if m.Data = bytes.Clone(data[1:]); m.Delivery == world.Reliable {
		return f.order.Reliable(into, m), nil
	}
	return append(into, m), nil
}
