package protocol

import (
	"cmp"
	"fmt"
	"slices"

	"snaprelay/adapters/enet/internal/buffer"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/world"
)

const (
	// Reliable numbers form sixteen windows. A number in the next keptWindows is new,
	// one in the two after those is too early to tell, and any other is an old duplicate.
	numberWindow, keptWindows, earlyWindows = 4096, 7, 2
	// groupMemory is how many unsequenced messages are remembered, to drop their copies.
	groupMemory = 1024
	// mostIncomplete bounds a channel's unreliable messages that lack pieces.
	mostIncomplete = 8
)

// outcome is what became of a command.
type outcome uint8

const (
	taken   outcome = iota // or dropped for good
	early                  // it must be sent again
	invalid                // so the rest of its datagram cannot be trusted
)

// receiver turns commands into messages, in the order that their modes promise.
type receiver struct {
	channels               []*inChannel // nil until used
	maxMessage, maxWaiting int
	waiting                int // bytes that are incomplete or out of order
	arrivals               []world.Message

	newestGroup uint16
	groups      [groupMemory / 64]uint64
}

type inChannel struct {
	number     uint8
	reliable   uint16               // the last number delivered
	sequenced  uint16               // likewise, since that reliable message
	held       table[*assembly]     // reliable, by their first number
	ahead      table[[]heldMessage] // sequenced, by the reliable number that they wait for
	aheadBytes int
	incomplete []*assembly // sequenced, oldest first
}

type heldMessage struct {
	data     []byte
	place    uint16
	inPieces bool
}

// windowsAhead returns how far a number lies ahead of the last one delivered.
func (c *inChannel) windowsAhead(number uint16) int {
	windows := int(number/numberWindow) - int(c.reliable/numberWindow)
	if number < c.reliable {
		windows += 16
	}
	return windows
}

// take handles a command with a payload. After an error the connection must end, since a reliable message cannot be skipped.
func (r *receiver) take(c *wire.Command) (result outcome, err error) {
	inPieces := c.Kind == wire.SendFragment || c.Kind == wire.SendUnreliableFragment
	if c.Kind == wire.Connect || int(c.Channel) >= len(r.channels) || inPieces && !validPiece(c) {
		return invalid, nil
	}
	if size := max(uint64(c.Total), uint64(len(c.Payload))); size > uint64(r.maxMessage) {
		return invalid, fmt.Errorf("it sent a message of %d bytes, over the limit of %d", size, r.maxMessage)
	}
	if r.channels[c.Channel] == nil {
		r.channels[c.Channel] = &inChannel{number: c.Channel}
	}
	switch channel := r.channels[c.Channel]; c.Kind {
	case wire.SendReliable:
		result, err = r.takeReliable(channel, c, c.Number)
	case wire.SendFragment:
		result, err = r.takeReliable(channel, c, c.Place)
	case wire.SendUnreliable:
		if channel.awaits(c.Number, c.Place) {
			r.takeSequenced(channel, c.Number, heldMessage{data: buffer.Clone(c.Payload), place: c.Place})
		}
	case wire.SendUnreliableFragment:
		r.takeSequencedPiece(channel, c)
	default:
		if c.Kind == wire.SendBare || r.firstOfGroup(c.Place) {
			r.arrivals = append(r.arrivals, world.Message{Data: buffer.Clone(c.Payload), Channel: c.Channel, Delivery: world.Unsequenced})
		}
	}
	if r.waiting > r.maxWaiting {
		err = fmt.Errorf("it sent more than %d bytes of incomplete or out-of-order messages", r.maxWaiting)
	}
	if err != nil {
		return invalid, err
	}
	return result, nil
}

func (r *receiver) takeReliable(channel *inChannel, c *wire.Command, first uint16) (outcome, error) {
	switch windows := channel.windowsAhead(first); {
	case first == channel.reliable || windows >= keptWindows+earlyWindows:
		return taken, nil
	case windows >= keptWindows:
		return early, nil
	}
	a := channel.held.items[first]
	if a == nil && c.Kind == wire.SendReliable && first == channel.reliable+1 {
		r.deliverReliable(channel, buffer.Clone(c.Payload), 1)
	} else {
		if a == nil {
			a = newAssembly(c)
			channel.held.put(first, a)
		}
		if err := a.add(c, &r.waiting); err != nil {
			return invalid, err
		}
	}
	for a = channel.held.items[channel.reliable+1]; a != nil && a.complete(); a = channel.held.items[channel.reliable+1] {
		channel.held.remove(channel.reliable + 1)
		count := uint16(a.count)
		r.deliverReliable(channel, a.finish(&r.waiting), count)
	}
	return taken, nil
}

// deliverReliable also delivers the sequenced messages that have waited for this one.
func (r *receiver) deliverReliable(channel *inChannel, data []byte, numbers uint16) {
	r.arrivals = append(r.arrivals, world.Message{Data: data, Channel: channel.number})
	channel.reliable, channel.sequenced = channel.reliable+numbers, 0
	if ahead := channel.ahead.items[channel.reliable]; ahead != nil {
		channel.ahead.remove(channel.reliable)
		slices.SortStableFunc(ahead, func(a, b heldMessage) int { return cmp.Compare(a.place, b.place) })
		for _, m := range ahead {
			if r.waiting, channel.aheadBytes = r.waiting-m.cost(), channel.aheadBytes-m.cost(); m.place > channel.sequenced {
				r.takeSequenced(channel, channel.reliable, m)
			}
		}
	}
	r.abandonOvertaken(channel)
}

// awaits reports whether a sequenced message can still be delivered.
func (c *inChannel) awaits(after, place uint16) bool {
	if after == c.reliable {
		return place > c.sequenced
	}
	return c.windowsAhead(after) < keptWindows
}

func (r *receiver) takeSequenced(channel *inChannel, after uint16, m heldMessage) {
	if after == channel.reliable {
		r.arrivals = append(r.arrivals, world.Message{Data: m.data, Channel: channel.number, Delivery: world.Sequenced, StaysUnreliable: m.inPieces})
		channel.sequenced = m.place
		r.abandonOvertaken(channel)
		return
	}
	channel.ahead.put(after, append(channel.ahead.items[after], m))
	r.waiting, channel.aheadBytes = r.waiting+m.cost(), channel.aheadBytes+m.cost()
}

func (r *receiver) takeSequencedPiece(channel *inChannel, c *wire.Command) {
	if !channel.awaits(c.Number, c.Place) {
		return
	}
	i := slices.IndexFunc(channel.incomplete, func(a *assembly) bool { return a.after == c.Number && a.place == c.Place })
	if i < 0 {
		// What is lost anyway must not bring the connection to its limit.
		for len(channel.incomplete) == mostIncomplete || len(channel.incomplete) > 0 && r.waiting > r.maxWaiting/4 {
			r.abandon(channel, 0)
		}
		i, channel.incomplete = len(channel.incomplete), append(channel.incomplete, newAssembly(c))
	}
	if a := channel.incomplete[i]; a.add(c, &r.waiting) != nil || r.waiting > r.maxWaiting/2 {
		r.abandon(channel, i)
	} else if a.complete() {
		channel.incomplete = slices.Delete(channel.incomplete, i, i+1)
		r.takeSequenced(channel, c.Number, heldMessage{data: a.finish(&r.waiting), place: c.Place, inPieces: true})
	}
}

func (r *receiver) abandon(channel *inChannel, i int) {
	buffer.Put(channel.incomplete[i].finish(&r.waiting))
	channel.incomplete = slices.Delete(channel.incomplete, i, i+1)
}

func (r *receiver) abandonOvertaken(channel *inChannel) {
	for i := len(channel.incomplete) - 1; i >= 0; i-- {
		if a := channel.incomplete[i]; !channel.awaits(a.after, a.place) {
			r.abandon(channel, i)
		}
	}
}

// firstOfGroup reports whether an unsequenced message is new. One that is too old to tell is not.
func (r *receiver) firstOfGroup(group uint16) bool {
	bit := func(group uint16) (*uint64, uint64) { return &r.groups[group%groupMemory/64], 1 << (group % 64) }
	if ahead := int16(group - r.newestGroup); ahead <= -groupMemory {
		return false
	} else if ahead > 0 {
		for skipped := range min(uint16(ahead), groupMemory) {
			word, mask := bit(group - skipped)
			*word &^= mask
		}
		r.newestGroup = group
	}
	word, mask := bit(group)
	seen := *word&mask != 0
	*word |= mask
	return !seen
}
