package shaping

import (
	"slices"
	"time"

	"snaprelay/world"
)

type queued struct {
	world.Message // without its data once it has begun
	at            time.Time
	order         uint64 // of arrival
	number        uint64 // among the reliable messages from the other link, or zero
	size          int    // of its data
	left          int    // of that, what has not been released
	paid          int    // toward its cost on the wire
	lane          Lane
	missed        int  // packets
	own           bool // it is state, and was not forwarded
	exempt        bool // from the queue's bound
	begun         bool // the transport has it, and waits for its bytes to be released
}

// keptEntries is the most room that an empty line keeps, so that one backlog does not cost memory for good.
const keptEntries = 1024

// line holds messages, first in first out.
type line struct {
	entries []queued
	head    int

	// Only for a line that is set aside:
	channel uint8
	refused bool   // the transport is full, and will signal when it is not
	turn    uint64 // it goes after the messages that arrived before this
	spent   int    // in its present turn
}

func (l *line) empty() bool { return l.head == len(l.entries) }

func (l *line) first() *queued { return &l.entries[l.head] }

func (l *line) push(m queued) {
	if l.head > len(l.entries)/2 {
		l.entries, l.head = slices.Delete(l.entries, 0, l.head), 0
	}
	l.entries = append(l.entries, m)
}

func (l *line) pop() queued {
	m := *l.first()
	*l.first() = queued{}
	if l.head++; l.empty() && cap(l.entries) > keptEntries {
		l.entries, l.head = nil, 0
	}
	return m
}

// promote moves the first message of the lowest lane to the head. If its channel keeps
// it behind an earlier message, that one goes instead.
func (l *line) promote() {
	window := l.entries[l.head:min(l.head+laneReach, len(l.entries))]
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
