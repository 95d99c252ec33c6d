package tesseraweb

import (
	"errors"
	"fmt"
	"slices"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc/dialect"
	"snaprelay/world"
)

// The first byte of a packet.
const (
	whole byte = iota
	more
	last
)

// The data channels, which are also the engine's ENet channels.
const (
	reliable uint8 = iota
	unreliable
	channels
)

const (
	largestPiece = 16<<10 - 1
	// largestMessage is what ENet takes.
	largestMessage = 32 << 20
)

var errTooLarge = errors.New("a message is larger than the limit")

var plan = dialect.Plan{
	Channels: []dialect.Channel{reliable: {ID: 0, Label: "r", Delivery: world.Reliable}, unreliable: {ID: 1, Label: "u", Delivery: world.Unsequenced}},
	Wrap:     func(packets dialect.Conn, limit int) adapters.Conn { return &conn{Conn: packets, limit: limit} },
}

// conn puts one message, or one piece of it, in each packet.
type conn struct {
	dialect.Conn
	limit  int    // of a message that arrives
	pieces []byte // of the one that is arriving
}

// Hello is what the engine's ENet client asks for. Its web client states nothing.
func (*conn) Hello() adapters.Hello { return adapters.Hello{Channels: int(channels)} }

func (c *conn) Overhead() world.Overhead {
	o := c.Conn.Overhead()
	o.Message++
	o.Payload--
	return o
}

func (c *conn) Stats() adapters.Stats {
	stats := c.Conn.Stats()
	stats.Holding.Receiving += cap(c.pieces)
	return stats
}

func (c *conn) Send(m world.Message) error {
	if m.Channel >= channels || len(m.Data) > largestMessage {
		return adapters.ErrUnsendable
	}
	via := reliable
	if m.Delivery != world.Reliable && len(m.Data) <= largestPiece {
		via = unreliable
	}
	var packets [][]byte
	data, marker := m.Data, whole
	for ; len(data) > largestPiece; data, marker = data[largestPiece:], last {
		packets = append(packets, slices.Concat([]byte{more}, data[:largestPiece]))
	}
	return c.SendPackets(via, m.Delivery, append(packets, slices.Concat([]byte{marker}, data))...)
}

func (c *conn) Receive(into []world.Message) ([]world.Message, error) {
	all, ended := c.Conn.Receive(into)
	into, packets := all[:len(into)], all[len(into):]
	for _, p := range packets {
		var err error
		if into, err = c.unpack(into, p.Channel, p.Data); err != nil {
			return into, c.Reject(err)
		}
	}
	return into, ended
}

// unpack appends the message that a packet completes, if any.
func (c *conn) unpack(into []world.Message, from uint8, packet []byte) ([]world.Message, error) {
	if len(packet) == 0 {
		return into, errors.New("a packet is empty")
	}
	switch marker, data := packet[0], packet[1:]; {
	case marker > last || marker != whole && from != reliable:
		return into, fmt.Errorf("a packet on %s starts with %d", plan.Channels[from].Label, marker)
	case len(data) > c.limit, marker != whole && len(c.pieces)+len(data) > c.limit:
		return into, errTooLarge
	case from == unreliable:
		into = append(into, world.Message{Data: data, Channel: unreliable, Delivery: world.Sequenced})
	case marker == whole:
		into = append(into, world.Message{Data: data})
	case marker == more:
		c.pieces = append(c.pieces, data...)
	default:
		into, c.pieces = append(into, world.Message{Data: append(c.pieces, data...)}), nil
	}
	return into, nil
}
