package godot4web

import (
	"errors"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc/dialect"
	"snaprelay/world"
)

// defaultChannel says where the engine's three data channels are in the layout. Those of transfer channels 1 and up follow.
var defaultChannel = [...]int{world.Reliable: 0, world.Unsequenced: 1, world.Sequenced: 2}

// conn carries each message as it is. Its data channel stands for its ENet channel and mode.
type conn struct {
	dialect.Conn
	peer  *peer
	id    uint32
	limit int // of a message that arrives
}

func (c *conn) Hello() adapters.Hello { return adapters.Hello{Data: c.id, Channels: enetChannels} }

// Send keeps a message's mode even if that costs it its channel, which a client does not act on.
func (c *conn) Send(m world.Message) error {
	if m.Channel >= enetChannels || len(m.Data) > min(largestPacket, c.peer.buffer-bufferEntry-1) {
		return adapters.ErrUnsendable
	}
	via := int(m.Channel) + 1
	if m.Channel < 2 || via >= len(c.peer.layout) || c.peer.layout[via].Delivery != m.Delivery {
		via = defaultChannel[m.Delivery]
	}
	m.Channel = uint8(via)
	return c.Conn.Send(m)
}

func (c *conn) Receive(into []world.Message) ([]world.Message, error) {
	all, ended := c.Conn.Receive(into)
	for i := len(into); i < len(all); i++ {
		m := &all[i]
		if len(m.Data) > c.limit {
			return all[:i], c.Reject(errors.New("a message is larger than the limit"))
		}
		if m.StaysUnreliable = true; m.Channel > 1 {
			m.Channel--
		}
	}
	return all, ended
}
