package tunnel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

const (
	// chunkHeader is the kind, then the message's number, the chunk's index and the count of chunks.
	chunkHeader = 1 + 3*2
	// chunkLifetime is how long an incomplete message waits for another chunk.
	chunkLifetime  = time.Second
	mostIncomplete = 32
	// chunkCost makes empty chunks count toward the bound too.
	chunkCost = 64
)

var le = binary.LittleEndian

// sendChunks sends an envelope in single datagrams, and returns their bytes on the wire.
//
// Only the last chunk keeps the delivery mode. It holds the message's place in
// the channel's order, and the others may be reordered freely.
func (c *Conn) sendChunks(m world.Message, scratch *[]byte) (int, error) {
	overhead := c.Conn.Overhead()
	size := overhead.Payload - chunkHeader
	count := (len(m.Data) + size - 1) / size
	if count > math.MaxUint16 {
		return 0, fmt.Errorf("%w: %d bytes are too many to stay unreliable", adapters.ErrUnsendable, len(m.Data))
	}
	c.chunked++
	wire := 0
	for index := range count {
		header := le.AppendUint16(le.AppendUint16(le.AppendUint16(append((*scratch)[:0], kindChunk), c.chunked), uint16(index)), uint16(count))
		*scratch = append(header, m.Data[index*size:min((index+1)*size, len(m.Data))]...)
		chunk := world.Message{Data: *scratch, Channel: m.Channel, Delivery: world.Unsequenced}
		if index == count-1 {
			chunk.Delivery = m.Delivery
		}
		if err := c.Conn.Send(chunk); err != nil && index == 0 {
			return 0, err
		} else if err != nil {
			c.unfinished++ // some chunks are queued, so the message is lost and not refused
			break
		}
		wire += overhead.Cost(len(chunk.Data))
	}
	return wire, nil
}

// assembler puts chunks together.
type assembler struct {
	limit   int         // of all that is incomplete, in bytes
	pending []*assembly // oldest first
	bytes   int
	dropped uint64
}

type assembly struct {
	number, count uint16
	channel       uint8
	delivery      world.Delivery // Sequenced once the chunk that holds its place has come
	chunks        map[uint16][]byte
	bytes         int
	touched       time.Time
}

// add takes a chunk without its kind, and returns the envelope that it completes. Otherwise Data is nil.
func (a *assembler) add(now time.Time, m world.Message) (world.Message, error) {
	if len(m.Data) < chunkHeader || m.Delivery == world.Reliable {
		return world.Message{}, errors.New("a chunk is empty or reliable")
	}
	number, index, count, body := le.Uint16(m.Data), le.Uint16(m.Data[2:]), le.Uint16(m.Data[4:]), m.Data[chunkHeader-1:]
	if index >= count {
		return world.Message{}, fmt.Errorf("a chunk is number %d of %d", index, count)
	}
	at := slices.IndexFunc(a.pending, func(p *assembly) bool { return p.number == number && p.count == count && p.channel == m.Channel })
	if at < 0 {
		at = len(a.pending)
		a.pending = append(a.pending, &assembly{number: number, count: count, channel: m.Channel, delivery: world.Unsequenced, chunks: map[uint16][]byte{}})
	}
	p := a.pending[at]
	if p.chunks[index] == nil {
		p.chunks[index], p.touched = body, now
		p.bytes += len(body) + chunkCost
		a.bytes += len(body) + chunkCost
	}
	if m.Delivery == world.Sequenced {
		p.delivery = world.Sequenced
	}
	if len(p.chunks) < int(count) {
		for a.bytes > a.limit || len(a.pending) > mostIncomplete {
			oldest := a.pending[0]
			a.drop(func(p *assembly) bool { return p == oldest })
		}
		return world.Message{}, nil
	}
	a.pending, a.bytes = slices.Delete(a.pending, at, at+1), a.bytes-p.bytes
	whole := make([]byte, 0, p.bytes-int(count)*chunkCost)
	for index := range count {
		whole = append(whole, p.chunks[index]...)
	}
	return world.Message{Data: whole, Channel: p.channel, Delivery: p.delivery}, nil
}

// overtake drops the message that was holding its place on a channel, since a later one has come.
func (a *assembler) overtake(channel uint8) {
	a.drop(func(p *assembly) bool { return p.channel == channel && p.delivery == world.Sequenced })
}

func (a *assembler) expire(now time.Time) {
	a.drop(func(p *assembly) bool { return now.Sub(p.touched) > chunkLifetime })
}

func (a *assembler) drop(unwanted func(*assembly) bool) {
	a.pending = slices.DeleteFunc(a.pending, func(p *assembly) bool {
		if !unwanted(p) {
			return false
		}
		a.bytes -= p.bytes
		a.dropped++
		return true
	})
}
