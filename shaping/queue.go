package shaping

import (
	"errors"
	"fmt"
	"time"

	"snaprelay/world"
)

// ErrOverflow means that a reliable message would pass the bound of its queue.
// It cannot be dropped, so the connection must end.
var ErrOverflow = errors.New("reliable queue overflow")

const (
	// unreliableLifetime is how long an unreliable message may wait for tokens,
	// when there are too many of its kind for the rate. Behind reliable ones it waits its turn.
	unreliableLifetime = 500 * time.Millisecond
	// entryCost makes empty messages count toward the bound too.
	entryCost = 64
)

// queue holds the messages that pass through untouched, in order.
type queue struct {
	entries    []queued
	head       int
	bytes      int
	unreliable int // of those bytes
	tolerated  int // unreliable bytes, below which none expires
	limit      int
	counters   *world.Counters
}

type queued struct {
	world.Message
	at        time.Time
	paid      int  // toward its cost on the wire
	forwarded bool // it came from the other link, and was not built from state
}

func (q *queue) push(m queued) error {
	size := len(m.Data) + entryCost
	if q.bytes+size > q.limit {
		if m.Delivery == world.Reliable {
			return fmt.Errorf("%w: more than %d bytes are waiting", ErrOverflow, q.limit)
		}
		q.counters[world.Refused]++
		return nil
	}
	if q.head > len(q.entries)/2 {
		kept := copy(q.entries, q.entries[q.head:])
		clear(q.entries[kept:])
		q.entries, q.head = q.entries[:kept], 0
	}
	q.entries = append(q.entries, m)
	q.count(&m, size)
	return nil
}

// peek returns the next message that is still worth sending, or nil.
func (q *queue) peek(now time.Time) *queued {
	for q.head < len(q.entries) {
		next := &q.entries[q.head]
		if next.Delivery == world.Reliable || q.unreliable <= q.tolerated || now.Sub(next.at) <= unreliableLifetime {
			return next
		}
		q.counters[world.Expired]++
		q.pop()
	}
	return nil
}

func (q *queue) count(m *queued, size int) {
	if q.bytes += size; m.Delivery != world.Reliable {
		q.unreliable += size
	}
}

func (q *queue) pop() {
	first := &q.entries[q.head]
	q.count(first, -len(first.Data)-entryCost)
	*first = queued{}
	q.head++
}
