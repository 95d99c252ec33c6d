package shaping

import (
	"errors"
	"fmt"
	"slices"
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
	// floodLifetime takes its place from the first expiry until none waits. A lasting excess must be
	// dropped anyway, and a long queue would only make the rest stale.
	floodLifetime = 100 * time.Millisecond
	// entryCost makes empty messages count toward the bound too.
	entryCost = 64
	// laneReach is how far into the queue a message of a lower lane is looked for.
	laneReach = 256
)

// queue holds the messages that pass through untouched, in order.
type queue struct {
	entries    []queued
	head       int
	bytes      int
	unreliable int     // of those bytes
	rate       float64 // bytes a second
	flooded    bool
	limit      int
	sorted     bool // the entries have more than one lane
	counters   *world.Counters
}

type queued struct {
	world.Message
	at     time.Time
	paid   int    // toward its cost on the wire
	number uint64 // among the reliable messages from the other link, or zero
	lane   Lane
	missed int // packets
}

func (q *queue) push(m queued) error {
	size := len(m.Data) + entryCost
	if q.bytes+size > q.limit {
		if m.Delivery == world.Reliable {
			return fmt.Errorf("%w: more than %d bytes are waiting (limits.queue_bytes)", ErrOverflow, q.limit)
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
		if q.sorted {
			q.promote()
		}
		next := &q.entries[q.head]
		// One that is partly paid for stays, or a slow link would pay for every large one and carry none.
		if next.Delivery == world.Reliable || next.paid > 0 || !q.expired(now, next) {
			return next
		}
		q.counters[world.Expired]++
		q.flooded = true
		q.pop()
	}
	return nil
}

func (q *queue) expired(now time.Time, m *queued) bool {
	lifetime := unreliableLifetime
	if q.flooded {
		lifetime = floodLifetime
	}
	return now.Sub(m.at) > lifetime && float64(q.unreliable) > q.rate*lifetime.Seconds()/2
}

// promote moves the first message of the lowest lane to the head. If its channel keeps
// it behind an earlier message, that one goes instead.
func (q *queue) promote() {
	window := q.entries[q.head:min(q.head+laneReach, len(q.entries))]
	best := 0
	for i := range window {
		if window[i].lane < window[best].lane {
			best = i
		}
	}
	if chosen := window[best]; chosen.Delivery != world.Unsequenced {
		best = slices.IndexFunc(window, func(m queued) bool { return m.Channel == chosen.Channel && m.Delivery != world.Unsequenced })
	}
	chosen := window[best]
	copy(window[1:], window[:best])
	window[0] = chosen
}

// missPacket notes that the waiting messages did not fit a packet, and drops the unreliable ones that are out of tries.
func (q *queue) missPacket(tries, largest int) {
	kept := q.head
	for i := q.head; i < len(q.entries); i++ {
		m := q.entries[i]
		if m.missed++; m.Delivery != world.Reliable && m.missed >= tries && len(m.Data) <= largest {
			q.counters[world.Expired]++
			q.count(&m, -len(m.Data)-entryCost)
			continue
		}
		q.entries[kept] = m
		kept++
	}
	clear(q.entries[kept:])
	q.entries = q.entries[:kept]
}

func (q *queue) count(m *queued, size int) {
	if q.bytes += size; m.Delivery != world.Reliable {
		q.unreliable += size
		q.flooded = q.flooded && q.unreliable > 0
	}
}

func (q *queue) pop() {
	first := &q.entries[q.head]
	q.count(first, -len(first.Data)-entryCost)
	*first = queued{}
	q.head++
}
