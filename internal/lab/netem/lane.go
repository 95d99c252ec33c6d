package netem

import (
	"bytes"
	"sync"
	"time"

	"snaprelay/adapters/memory"
)

// lane is one direction of one client's link. It holds datagrams until they are due.
type lane struct {
	write func([]byte)

	mu    sync.Mutex
	model *memory.Model
	held  []heldDatagram // in order of arrival
	timer *time.Timer    // set for held[0]
}

type heldDatagram struct {
	data    []byte
	arrival time.Time
}

func (l *lane) carry(link Link, datagram []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	l.model.Link = link
	arrival, ok := l.model.Carry(len(datagram), now)
	if !ok {
		return
	}
	if len(l.held) == 0 {
		if !arrival.After(now) {
			l.write(datagram)
			return
		}
		l.timer = time.AfterFunc(arrival.Sub(now), l.release)
	}
	l.held = append(l.held, heldDatagram{bytes.Clone(datagram), arrival})
}

func (l *lane) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.held) > 0 {
		if wait := time.Until(l.held[0].arrival); wait > 0 {
			l.timer.Reset(wait)
			return
		}
		l.write(l.held[0].data)
		l.held[0] = heldDatagram{}
		l.held = l.held[1:]
	}
}

func (l *lane) discard() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil {
		l.timer.Stop()
	}
	l.held = nil
}
