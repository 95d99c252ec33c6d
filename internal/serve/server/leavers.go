package server

import (
	"net/netip"
	"slices"
	"time"

	"snaprelay/internal/serve/pipeline"
)

const mostLeavers = 50

// Leaver is a player who has gone.
type Leaver struct {
	ID           uint64
	Remote       netip.AddrPort
	Joined, Gone time.Time
	Reason       pipeline.Reason
	Detail       string
}

// leavers is what the server keeps of those who have gone, under its lock.
type leavers struct {
	recent   []Leaver // newest first
	byReason map[pipeline.Reason]uint64
	traffic  pipeline.Traffic
}

func (l *leavers) add(p *Player, gone pipeline.Departure, now time.Time) {
	l.recent = slices.Insert(l.recent[:min(len(l.recent), mostLeavers-1)], 0, Leaver{p.ID, p.Remote, p.Joined, now, gone.Reason, gone.Detail})
	l.byReason = l.counts()
	l.byReason[gone.Reason]++
	l.traffic.Add(p.Traffic())
}

func (l *leavers) counts() map[pipeline.Reason]uint64 {
	counts := map[pipeline.Reason]uint64{}
	for reason := range pipeline.Reasons {
		counts[reason] = l.byReason[reason]
	}
	return counts
}

// Leavers returns the last players to go, newest first.
func (s *Server) Leavers() []Leaver {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.leavers.recent)
}
