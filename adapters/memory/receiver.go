package memory

import "snaprelay/world"

// As in the ENet adapter, unreliable messages are dropped once this much is
// unread, and each message counts for more than its data.
const (
	unreadLimit = 6 << 20
	bookkeeping = 256
)

// receiver puts messages in ENet's order.
type receiver struct {
	channels []channel
	inbox    []world.Message
	unread   int // the inbox's share of unreadLimit
	dropped  uint64
}

type channel struct {
	position uint64              // reliable messages delivered
	early    map[uint64]*message // reliable messages behind a gap, by position
	held     []*message          // sequenced messages behind a gap, in the order sent
}

func (r *receiver) handlePiece(c *command) {
	if c.received {
		return
	}
	c.received = true
	m := c.message
	if m.missing--; m.missing > 0 {
		return
	}
	ch := &r.channels[m.Channel]
	switch m.Delivery {
	case world.Reliable:
		if ch.early == nil {
			ch.early = map[uint64]*message{}
		}
		ch.early[m.position] = m
	case world.Sequenced:
		ch.held = append(ch.held, m)
	default:
		r.deliver(m.Message)
	}
	r.release(ch)
}

func (r *receiver) deliver(m world.Message) {
	unread := r.unread + len(m.Data) + bookkeeping
	if unread > unreadLimit && m.Delivery != world.Reliable {
		r.dropped++
		return
	}
	r.inbox, r.unread = append(r.inbox, m), unread
}

// release delivers every reliable message that it can before it looks at the
// sequenced ones, as ENet does. Those sent between the reliable ones are then stale.
func (r *receiver) release(ch *channel) {
	for m := ch.early[ch.position+1]; m != nil; m = ch.early[ch.position+1] {
		ch.position++
		delete(ch.early, ch.position)
		r.deliver(m.Message)
	}
	for len(ch.held) > 0 && ch.held[0].position <= ch.position {
		if m := pop(&ch.held); m.position == ch.position {
			r.deliver(m.Message)
		}
	}
}
