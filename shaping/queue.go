package shaping

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"snaprelay/adapters"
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
	// entryMemory is what an entry takes of a line, which may be half empty.
	entryMemory = 256
	// laneReach is how far into the queue a message of a lower lane is looked for.
	laneReach = 256
)

// queue holds the messages that pass through untouched, each channel's in order.
type queue struct {
	main       line
	aside      []*line // one for each channel that others may pass; an empty one is free
	clock      uint64
	bytes      int
	unreliable int     // of those bytes
	reliable   []int   // of those bytes, by channel
	exempt     int     // of those bytes, what the limit leaves out
	memory     int     // that the messages take, until the transport has them
	oversized  bool    // a message waits that alone is beyond the limit
	rate       float64 // bytes a second
	flooded    bool
	limit      int
	sorted     bool // the entries have more than one lane
	counters   *world.Counters
	recycle    func([]byte)
}

func (q *queue) tick() uint64 {
	q.clock++
	return q.clock
}

func (q *queue) push(m queued) error {
	m.order, m.size, m.left = q.tick(), len(m.Data), len(m.Data)
	size := m.size + entryCost
	q.memory += adapters.Footprint(m.Data) + entryMemory
	switch {
	case size > q.limit && !q.oversized:
		m.exempt, q.oversized = true, true // it is in memory already
	case q.bytes-q.exempt+size > q.limit:
		q.letGo(&m)
		if m.Delivery == world.Reliable {
			return fmt.Errorf("%w: more than %d bytes are waiting (limits.queue_bytes)", ErrOverflow, q.limit)
		}
		q.counters[world.Refused]++
		return nil
	}
	for len(q.reliable) <= int(m.Channel) {
		q.reliable = append(q.reliable, 0)
	}
	q.main.push(m)
	q.count(&m, size)
	return nil
}

// peek returns a line's next message that is still worth sending, or nil.
func (q *queue) peek(now time.Time, l *line) *queued {
	for !l.empty() {
		if q.sorted && l == &q.main {
			l.promote()
		}
		next := l.first()
		// One that is partly paid for stays, or a slow link would pay for every large one and carry none.
		if next.Delivery == world.Reliable || next.paid > 0 || !q.expired(now, next) {
			return next
		}
		q.counters[world.Expired]++
		q.flooded = true
		q.pop(l)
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

func (q *queue) longBacklogOn(channel uint8) bool {
	return int(channel) < len(q.reliable) && q.reliable[channel] > orderedBytes
}

// asideOn returns the line in which a channel's messages are set aside, or nil.
func (q *queue) asideOn(channel uint8) *line {
	for _, l := range q.aside {
		if l.channel == channel && !l.empty() {
			return l
		}
	}
	return nil
}

// setAside moves the first message of the main line to its channel's own, and returns that.
func (q *queue) setAside() *line {
	m := q.main.pop()
	l := q.asideOn(m.Channel)
	if l == nil {
		free := slices.IndexFunc(q.aside, (*line).empty)
		if free < 0 {
			free, q.aside = len(q.aside), append(q.aside, &line{})
		}
		l = q.aside[free]
		*l = line{entries: l.entries[:0], channel: m.Channel}
	}
	l.push(m)
	return l
}

// missPacket notes that the waiting messages did not fit a packet, and drops the unreliable ones that are out of tries.
func (q *queue) missPacket(tries, largest int) {
	miss := func(l *line) {
		kept := l.head
		for _, m := range l.entries[l.head:] {
			if m.missed++; m.Delivery != world.Reliable && m.missed >= tries && m.size <= largest {
				q.counters[world.Expired]++
				q.forget(&m)
				continue
			}
			l.entries[kept] = m
			kept++
		}
		clear(l.entries[kept:])
		l.entries = l.entries[:kept]
	}
	miss(&q.main)
	for _, l := range q.aside {
		miss(l)
	}
}

func (q *queue) count(m *queued, size int) {
	if q.bytes += size; m.exempt {
		q.exempt += size
	}
	if m.Delivery == world.Reliable {
		q.reliable[m.Channel] += size
		return
	}
	q.unreliable += size
	q.flooded = q.flooded && q.unreliable > 0
}

// begin notes that the transport has taken a message to stream. It keeps its place, but takes no more room.
func (q *queue) begin(m *queued) {
	q.letGo(m)
	if !m.exempt {
		q.exempt += m.left + entryCost
	}
	m.begun, m.exempt = true, true
}

func (q *queue) shrink(m *queued, released int) {
	m.left -= released
	q.count(m, -released)
}

func (q *queue) pop(l *line) {
	m := l.pop()
	q.forget(&m)
}

func (q *queue) forget(m *queued) {
	if q.count(m, -m.left-entryCost); !m.begun {
		q.letGo(m)
	}
}

func (q *queue) letGo(m *queued) {
	q.memory -= adapters.Footprint(m.Data) + entryMemory
	if m.exempt {
		q.oversized = false
	}
	if !m.own {
		q.recycle(m.Data)
	}
	m.Data = nil
}
