package server

import (
	"crypto/sha256"
	"net/netip"

	"snaprelay/adapters"
)

// sourceFor returns the loopback address at which the host sees a player. It depends on
// the player's address alone, so a ban outlives a restart of the relay.
func sourceFor(player netip.Addr) netip.Addr {
	sum := sha256.Sum256(adapters.Household(player).AsSlice())
	// 127.0.0.0/16 is left to the machine, whose own address a host may trust.
	return netip.AddrFrom4([4]byte{127, 1 + sum[0]%254, sum[1], sum[2]})
}

// warnOfSharedSource names a player at another address whom a ban of this one would also hit. Moving
// either would cost it its stable source. The caller holds the lock.
func (s *Server) warnOfSharedSource(player *Player) {
	for _, other := range s.players {
		if other.Source == player.Source && adapters.Household(other.Remote.Addr()) != adapters.Household(player.Remote.Addr()) {
			s.arrivals.Warn().Stringer("remote", player.Remote).Stringer("other", other.Remote).Stringer("source", player.Source).
				Msg("two addresses share one source, so the host's ban of either hits both")
			return
		}
	}
}
