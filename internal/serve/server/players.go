package server

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/serve/forward"
	"snaprelay/internal/serve/pipeline"
)

// Player is a connected player.
type Player struct {
	*pipeline.Player
	ID               uint64
	Remote, Listener netip.AddrPort
	// Source is where the host sees the player, if players keep separate addresses.
	Source            netip.Addr
	Transport, Output string
	Joined            time.Time

	port *port
}

// Players returns the players, in the order in which they joined.
func (s *Server) Players() []*Player {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.players), func(a, b *Player) int { return cmp.Compare(a.ID, b.ID) })
}

// Player returns a player, or nil.
func (s *Server) Player(id uint64) *Player {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.players[id]
}

// Stats describes the players who are connected, and counts for all who ever were.
type Stats struct {
	Players []pipeline.Stats
	// Lifetime adds up every player since the start, those who have left included.
	Lifetime pipeline.Totals
	Traffic  pipeline.Traffic
	Joined   uint64
	// Refused and Left have every reason, from the start.
	Refused map[Refusal]uint64
	Left    map[pipeline.Reason]uint64
	// Junk counts datagrams and requests that were malformed or belonged to no connection.
	Junk uint64
	// Forwarded counts the plain datagrams of queries and side ports.
	Forwarded forward.Stats
}

// Stats returns the present figures.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := Stats{Lifetime: s.departed, Joined: s.joined, Refused: map[Refusal]uint64{}, Junk: s.closedJunk, Forwarded: s.side.Stats()}
	stats.Left, stats.Traffic = s.leavers.counts(), s.leavers.traffic
	for _, r := range s.Refusals() {
		stats.Refused[r.Reason] = r.Count
	}
	for _, p := range s.ports {
		stats.Junk += adapters.Junk(p.Listener)
	}
	for _, player := range s.players {
		figures := player.Stats()
		stats.Players = append(stats.Players, figures)
		stats.Lifetime.Add(figures.Totals)
		stats.Traffic.Add(player.Traffic())
	}
	return stats
}
