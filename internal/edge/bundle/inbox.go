package bundle

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"snaprelay/internal/edge/lossless"
	"snaprelay/world"
)

var errEarly = errors.New("too many reliable messages have come ahead of their turn")

// inbox turns entries into messages, in the order that their modes promise.
type inbox struct {
	maxMessage int
	channels   map[uint8]*inChannel
	early      map[place]*early
	// Bytes of the early entries of each kind, and of the messages that have begun.
	reliable, sequenced, begun int

	// Bundles up to stale are so old that the numbers in them may have come round again.
	stale, staleNext uint64
	taken            int // reliable entries since staleNext was the newest bundle
}

func (in *inbox) age(newest uint64) {
	if in.taken >= reach/2 {
		in.stale, in.staleNext, in.taken = in.staleNext, newest, 0
	}
}

type inChannel struct {
	number uint16 // of the last reliable entry taken
	bundle uint64 // of the last sequenced one since
	begun  []byte
}

type place struct {
	channel uint8
	number  uint16
}

// early is a reliable entry that has come ahead of its turn, or is still missing, with the sequenced ones that follow it.
type early struct {
	entry     *lossless.Entry
	followers []follower
}

type follower struct {
	bundle uint64
	data   []byte
}

func (in *inbox) take(bundle uint64, entries []lossless.Entry, into []world.Message, dropped *uint64) (_ []world.Message, err error) {
	for i := 0; i < len(entries) && err == nil; i++ {
		e := &entries[i]
		if e.Delivery == world.Unsequenced {
			into = append(into, world.Message{Data: bytes.Clone(e.Data), Channel: e.Channel, Delivery: e.Delivery})
			continue
		}
		channel := in.channel(e.Channel)
		switch ahead := int16(e.Number - channel.number); {
		case e.Delivery == world.Reliable && ahead == 1:
			into, err = in.takeReliable(channel, e, into)
		case e.Delivery == world.Reliable && ahead > 1:
			err = in.hold(e)
		case e.Delivery == world.Reliable || ahead < 0:
		case ahead == 0:
			into = channel.takeSequenced(e.Channel, follower{bundle, bytes.Clone(e.Data)}, into)
		case in.sequenced > mostEarly/2:
			*dropped++
		default:
			at := in.at(e)
			at.followers, in.sequenced = append(at.followers, follower{bundle, bytes.Clone(e.Data)}), in.sequenced+len(e.Data)+bookkeeping
		}
	}
	return into, err
}

func (in *inbox) channel(number uint8) *inChannel {
	if in.channels == nil {
		in.channels, in.early = map[uint8]*inChannel{}, map[place]*early{}
	}
	if in.channels[number] == nil {
		in.channels[number] = new(inChannel)
	}
	return in.channels[number]
}

func (in *inbox) at(e *lossless.Entry) *early {
	p := place{e.Channel, e.Number}
	if in.early[p] == nil {
		in.early[p] = new(early)
	}
	return in.early[p]
}

func (in *inbox) hold(e *lossless.Entry) error {
	if at := in.at(e); at.entry == nil {
		at.entry, in.reliable = new(*e), in.reliable+len(e.Data)+bookkeeping
		at.entry.Data = bytes.Clone(e.Data)
	}
	if in.reliable > mostEarly {
		return errEarly
	}
	return nil
}

// takeReliable takes the entry whose turn it is, and then all that has waited for it.
func (in *inbox) takeReliable(channel *inChannel, e *lossless.Entry, into []world.Message) ([]world.Message, error) {
	for number := e.Channel; e != nil; {
		in.taken++
		// A streamed message and one other can be under way, besides those that wait for a lost entry.
		if in.begun += len(e.Data); len(channel.begun)+len(e.Data) > in.maxMessage || in.begun-mostEarly > 2*in.maxMessage {
			return into, fmt.Errorf("a message is larger than the limit of %d bytes", in.maxMessage)
		}
		if channel.number, channel.bundle, channel.begun = e.Number, 0, append(channel.begun, e.Data...); !e.More {
			into = append(into, world.Message{Data: channel.begun, Channel: number})
			in.begun, channel.begun = in.begun-len(channel.begun), nil
		}
		if e = nil; len(in.early) == 0 {
			break
		}
		if at := in.early[place{number, channel.number}]; at != nil {
			delete(in.early, place{number, channel.number})
			slices.SortStableFunc(at.followers, func(a, b follower) int { return cmp.Compare(a.bundle, b.bundle) })
			for _, f := range at.followers {
				into, in.sequenced = channel.takeSequenced(number, f, into), in.sequenced-len(f.data)-bookkeeping
			}
		}
		if next := in.early[place{number, channel.number + 1}]; next != nil && next.entry != nil {
			e, in.reliable = next.entry, in.reliable-len(next.entry.Data)-bookkeeping
		}
	}
	return into, nil
}

func (c *inChannel) takeSequenced(number uint8, f follower, into []world.Message) []world.Message {
	if f.bundle < c.bundle {
		return into
	}
	c.bundle = f.bundle
	return append(into, world.Message{Data: f.data, Channel: number, Delivery: world.Sequenced})
}
