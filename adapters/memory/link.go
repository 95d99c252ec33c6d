package memory

import (
	"math/rand/v2"
	"time"
)

// HeaderBytes is what UDP and IPv4 add to each datagram.
const HeaderBytes = 28

// Link describes one direction of a path. The zero Link is perfect.
type Link struct {
	Delay time.Duration // one way
	Loss  float64       // the chance that a datagram is lost, 0 to 1
	Rate  int           // bytes a second, counting HeaderBytes per datagram; 0 is no cap
	Queue time.Duration // a datagram that would wait longer for the rate cap is dropped; 0 is no bound
}

// Model decides the fate of the datagrams that enter a Link. It reads no clock,
// and is not safe for concurrent use.
type Model struct {
	// Link may be changed between datagrams. Those under way keep their fate.
	Link Link

	random      *rand.Rand
	busyUntil   time.Time
	lastArrival time.Time
}

// NewModel returns an idle link. Models that share a seed lose datagrams
// independently as long as their streams differ.
func NewModel(link Link, seed, stream uint64) *Model {
	return &Model{Link: link, random: rand.New(rand.NewPCG(seed, stream))}
}

// Carry offers a datagram with size bytes of UDP payload, and returns when it
// arrives, or false if it is dropped. Datagrams never overtake each other.
func (m *Model) Carry(size int, now time.Time) (arrival time.Time, ok bool) {
	if m.random.Float64() < m.Link.Loss {
		return time.Time{}, false
	}
	departure := now
	if m.Link.Rate > 0 {
		wait := max(0, m.busyUntil.Sub(now))
		if m.Link.Queue > 0 && wait > m.Link.Queue {
			return time.Time{}, false
		}
		departure = now.Add(wait + time.Duration(size+HeaderBytes)*time.Second/time.Duration(m.Link.Rate))
		m.busyUntil = departure
	}
	if arrival = departure.Add(m.Link.Delay); arrival.After(m.lastArrival) {
		m.lastArrival = arrival
	}
	return m.lastArrival, true
}
