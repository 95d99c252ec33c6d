package bundle

import (
	"bytes"
	"math"
	"slices"

	"snaprelay/adapters"
	"snaprelay/internal/edge/lossless"
	"snaprelay/world"
)

const (
	// bookkeeping is added to each entry's size under the limits, so that they bound empty ones too.
	bookkeeping = 128
	// sendLimit is how much may be unsent or unacknowledged before Send refuses.
	sendLimit = 8 << 20
	// mostEarly bounds what a receiver must hold behind reliable entries that are missing. It also keeps numbers within reach.
	mostEarly = 2 << 20
	reach     = mostEarly / bookkeeping
)

// outbox holds entries from Send until they have left or, if reliable, are acknowledged.
type outbox struct {
	channels map[uint8]*outChannel
	fresh    []*entry // in the order of Send
	flushed  int      // of those
	sifted   bool     // none of the flushed is reliable
	blocked  []*entry // reliable, and found no room
	lost     []*entry // to be sent again
	stream   stream

	held    int // against sendLimit
	early   int // sent, and not settled together with all before them on their channel
	backlog int
	passing int // bytes of packed entries that have not left yet
	room    int // as Overhead.Append counts it for the batch
	ledger  adapters.Ledger
}

type outChannel struct {
	numbered  uint16
	unsettled []*entry // in order
}

type entry struct {
	lossless.Entry
	message   *message // nil if unreliable
	predicted int      // its share of what Overhead gives for its message
	sent      bool
	waiting   bool // among the lost
	settled   bool
}

// message is a reliable one.
type message struct {
	number    uint64
	unsettled int
}

// stream is the message that leaves as it is released.
type stream struct {
	entries  []*entry
	released int // bytes, too few for the next entry
}

func (e *entry) cost() int { return len(e.Data) + bookkeeping }

// Full reports whether Send refuses. That ignores the size of the next message, so that a large one cannot be refused for ever.
func (s *Session) Full() bool { return s.outbox.held >= sendLimit }

// Drained reports whether every message has left, and the reliable ones are acknowledged.
func (s *Session) Drained() bool { return s.outbox.held == 0 }

// Send copies a message into the batch that Flush lets go. It returns adapters.ErrFull or adapters.ErrUnsendable.
func (s *Session) Send(m world.Message) error {
	o := &s.outbox
	if len(o.stream.entries) > 0 && o.stream.entries[0].Channel == m.Channel && m.Delivery == world.Reliable {
		s.Release(math.MaxInt) // what follows a message must not use up the room that it needs
	}
	if channel := o.channels[m.Channel]; m.Delivery == world.Sequenced && channel != nil && len(channel.unsettled) > reach {
		s.stats.Discarded++ // its number could be taken for a recent one
		return nil
	}
	queued := len(o.fresh)
	var err error
	if o.fresh, err = s.cut(o.fresh, m); err == nil {
		o.fresh[queued].predicted, o.room = s.overhead.Append(len(m.Data), o.room)
		o.backlog += len(m.Data)
	}
	return err
}

// Begin is Send for a reliable message that leaves only as far as Release lets it.
func (s *Session) Begin(m world.Message) (err error) {
	s.Release(math.MaxInt)
	m.Delivery = world.Reliable
	s.outbox.stream.entries, err = s.cut(nil, m)
	for _, e := range s.outbox.stream.entries {
		e.predicted = s.overhead.Cost(len(e.Data))
	}
	s.Release(0)
	return err
}

// Release lets more of that message leave with the next Flush.
func (s *Session) Release(bytes int) {
	o := &s.outbox
	t := &o.stream
	for t.released += min(bytes, math.MaxInt-t.released); len(t.entries) > 0 && len(t.entries[0].Data) <= t.released; t.entries = t.entries[1:] {
		e := t.entries[0]
		o.fresh, o.backlog, t.released = append(o.fresh, e), o.backlog+len(e.Data), t.released-len(e.Data)
	}
	if len(t.entries) == 0 {
		*t = stream{}
	}
}

// Flush lets the batch leave with the next Emit.
func (s *Session) Flush() {
	o := &s.outbox
	o.flushed, o.sifted, o.room = len(o.fresh), false, 0
}

// block moves the flushed entries that are reliable out of the way of the others.
func (o *outbox) block() {
	if o.sifted {
		return
	}
	kept := o.fresh[:0]
	for _, e := range o.fresh[:o.flushed] {
		if e.message != nil {
			o.blocked = append(o.blocked, e)
		} else {
			kept = append(kept, e)
		}
	}
	o.fresh, o.flushed, o.sifted = slices.Delete(o.fresh, len(kept), o.flushed), len(kept), true
}

// without drops a queue's first entries, in time that does not depend on how many follow.
func without(queue []*entry, first int) []*entry {
	if len(queue) <= 2*first {
		return slices.Delete(queue, 0, first)
	}
	clear(queue[:first])
	return queue[first:]
}

// cut appends a message's entries, each of which fits a datagram uncoded. Equal sizes keep those of one snapshot in line with the next's.
func (s *Session) cut(into []*entry, m world.Message) ([]*entry, error) {
	o, size := &s.outbox, s.overhead.Payload
	switch {
	case m.Delivery != world.Reliable && len(m.Data) > size:
		return into, adapters.ErrUnsendable
	case s.Full():
		return into, adapters.ErrFull
	case o.channels == nil:
		o.channels = map[uint8]*outChannel{}
	}
	channel := o.channels[m.Channel]
	if channel == nil {
		channel = new(outChannel)
		o.channels[m.Channel] = channel
	}
	var whole *message
	if m.Delivery == world.Reliable {
		whole = &message{number: o.ledger.Number()}
	}
	packed := s.config.Packed != nil && s.config.Packed(m.Data)
	for data, more := bytes.Clone(m.Data), true; more; data = data[min(size, len(data)):] {
		more = len(data) > size
		e := &entry{Entry: lossless.Entry{Data: data[:min(size, len(data))], Channel: m.Channel, Delivery: m.Delivery, More: more, Packed: packed}, message: whole}
		if whole != nil {
			channel.numbered++
			channel.unsettled = append(channel.unsettled, e)
			whole.unsettled++
		}
		if m.Delivery != world.Unsequenced {
			e.Number = channel.numbered
		}
		into, o.held, o.passing = append(into, e), o.held+e.cost(), o.passing+e.Passed()
	}
	return into, nil
}

// settle notes that a reliable entry has arrived.
func (o *outbox) settle(e *entry) {
	if e.settled {
		return
	}
	e.settled, o.held = true, o.held-e.cost()
	if e.message.unsettled--; e.message.unsettled == 0 {
		o.ledger.Arrived(e.message.number)
	}
	for channel := o.channels[e.Channel]; len(channel.unsettled) > 0 && channel.unsettled[0].settled; {
		o.early -= channel.unsettled[0].cost()
		channel.unsettled[0], channel.unsettled = nil, channel.unsettled[1:]
	}
}

func (o *outbox) retry(entries []*entry) {
	for _, e := range entries {
		if !e.settled && !e.waiting {
			e.waiting, o.lost = true, append(o.lost, e)
		}
	}
}

// Overtakers is adapters.Reporter's.
func (s *Session) Overtakers(into []uint64) []uint64 { return s.outbox.ledger.Overtakers(nil, into) }

// tooFarAhead leaves room for one more bundle of the smallest entries.
func (o *outbox) tooFarAhead() bool {
	return o.early >= mostEarly-lossless.MostPlain*bookkeeping/lossless.MostHead
}
