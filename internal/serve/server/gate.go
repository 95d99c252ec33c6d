package server

import (
	"maps"
	"net/netip"
	"time"

	"golang.org/x/time/rate"

	"snaprelay/adapters"
	"snaprelay/conf"
)

// mostRemembered bounds the addresses that have no connection and are remembered for their rate.
const mostRemembered = 1 << 14

// gate applies the limits on each address.
type gate struct {
	visitors map[netip.Addr]*visitor
	sweepAt  int
}

type visitor struct {
	connections int
	attempts    *rate.Limiter
}

func newGate() gate { return gate{visitors: map[netip.Addr]*visitor{}} }

// count adds a connection to an address.
func (g *gate) count(now time.Time, address netip.Addr, limits conf.Limits) *visitor {
	v, burst := g.visitors[adapters.Household(address)], max(limits.PlayersPerAddress, limits.ConnectionRate)
	if v == nil {
		g.sweep(now)
		v = &visitor{attempts: rate.NewLimiter(rate.Limit(limits.ConnectionRate), burst)}
		g.visitors[adapters.Household(address)] = v
	}
	v.connections++
	v.attempts.SetLimitAt(now, rate.Limit(limits.ConnectionRate))
	v.attempts.SetBurstAt(now, burst)
	return v
}

// move counts a connection at another address, and reports whether it is one too many there.
func (g *gate) move(now time.Time, from, to netip.Addr, limits conf.Limits) (crowded bool) {
	if adapters.Household(from) == adapters.Household(to) {
		return false
	}
	g.leave(from)
	return g.count(now, to, limits).connections > limits.PlayersPerAddress
}

// enter counts a connection until leave, and returns why it may not stay, if so.
func (g *gate) enter(now time.Time, address netip.Addr, limits conf.Limits) Refusal {
	switch v := g.count(now, address, limits); {
	case !v.attempts.AllowN(now, 1):
		return TooFast
	case v.connections > limits.PlayersPerAddress:
		return Crowded
	}
	return ""
}

// foresee returns what enter would, after so many others from that address. It counts nothing.
func (g *gate) foresee(now time.Time, address netip.Addr, others int, limits conf.Limits) Refusal {
	tokens, connections := float64(max(limits.PlayersPerAddress, limits.ConnectionRate)), 0
	if v := g.visitors[adapters.Household(address)]; v != nil {
		tokens, connections = v.attempts.TokensAt(now), v.connections
	}
	switch {
	case tokens < float64(others+1):
		return TooFast
	case connections+others >= limits.PlayersPerAddress:
		return Crowded
	}
	return ""
}

func (g *gate) leave(address netip.Addr) { g.visitors[adapters.Household(address)].connections-- }

// sweep forgets the addresses that have nothing held against them, each time that their number has doubled.
func (g *gate) sweep(now time.Time) {
	if len(g.visitors) < g.sweepAt {
		return
	}
	crowded := len(g.visitors) > mostRemembered
	maps.DeleteFunc(g.visitors, func(_ netip.Addr, v *visitor) bool {
		return v.connections == 0 && (crowded || v.attempts.TokensAt(now) >= float64(v.attempts.Burst()))
	})
	g.sweepAt = 2*len(g.visitors) + 64
}

// claims counts the handshakes that have been answered and are not complete yet.
type claims struct {
	all  int
	from map[netip.Addr]int // by household
}

func (c *claims) add(home netip.Addr, n int) {
	c.all += n
	if c.from[home] += n; c.from[home] == 0 {
		delete(c.from, home)
	}
}
