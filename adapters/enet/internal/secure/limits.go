package secure

import (
	"net/netip"
	"slices"
	"time"

	"snaprelay/adapters"
)

const (
	maxHandshakes, maxPerHousehold = 512, 64
	// grace is how long a handshake is safe from those of its own household.
	grace = 2 * time.Second
)

func (v *visitor) household() netip.Addr { return adapters.Household(v.path.Remote.Addr()) }

func older(a, b *visitor) *visitor {
	if a == nil || b.arrived < a.arrived {
		return b
	}
	return a
}

// roomForHandshake displaces another if it must, or forged hellos could close the port. A hello that finds no room is sent again.
func (s *Server) roomForHandshake(remote netip.AddrPort) bool {
	var oldest, unverified, neighbour *visitor
	household, neighbours := adapters.Household(remote.Addr()), 0
	for _, v := range s.pending {
		if oldest = older(oldest, v); !v.verified.Load() {
			unverified = older(unverified, v)
		}
		if v.household() == household {
			neighbour, neighbours = older(neighbour, v), neighbours+1
		}
	}
	displace := func(v *visitor, safeFor time.Duration) bool {
		if s.now()-v.arrived < safeFor {
			return false
		}
		s.drop(v)
		return true
	}
	switch own := s.pending[remote]; {
	case own != nil && own.verified.Load():
		return displace(own, grace)
	case own != nil:
		return displace(own, 0)
	case neighbours >= maxPerHousehold:
		return displace(neighbour, grace)
	case len(s.pending) < maxHandshakes:
		return true
	case unverified != nil:
		return displace(unverified, 0)
	default:
		return displace(oldest, grace)
	}
}

// roomForAssociation displaces one without a connection if it must: the oldest of the household that has most of those.
func (s *Server) roomForAssociation() bool {
	if s.opened < s.config.MaxAssociations {
		return true
	}
	var chosen *visitor
	unused, shares := s.unused(func(*visitor) bool { return true }), map[netip.Addr]int{}
	for _, v := range unused {
		shares[v.household()]++
	}
	for _, v := range unused {
		if chosen == nil || shares[v.household()] > shares[chosen.household()] {
			chosen = v
		} else if shares[v.household()] == shares[chosen.household()] {
			chosen = older(chosen, v)
		}
	}
	if chosen != nil {
		s.drop(chosen)
	}
	return chosen != nil
}

// unused returns the open associations that pass a test and have no connection.
func (s *Server) unused(test func(*visitor) bool) (found []*visitor) {
	for _, value := range s.open.Range {
		if v := value.(*visitor); test(v) {
			found = append(found, v)
		}
	}
	if len(found) == 0 {
		return nil
	}
	inUse := s.config.InUse()
	return slices.DeleteFunc(found, func(v *visitor) bool { return inUse[v.path.Remote] })
}

// sweep frees the associations that have expired, until Close.
func (s *Server) sweep() {
	for ticks := time.Tick(s.config.Linger / 2); ; {
		select {
		case <-ticks:
		case <-s.ctx.Done():
			return
		}
		for _, v := range s.unused(func(v *visitor) bool { return int64(s.now()) > v.expires.Load() }) {
			s.remove(v)
		}
	}
}
