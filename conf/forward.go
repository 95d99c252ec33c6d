package conf

import (
	"slices"

	"snaprelay/conf/keys"
)

const maxForwards = 16

// Forward is a side port of the game, such as a server browser's, which is carried as plain UDP.
type Forward struct {
	Listen, To string // host:port
}

func (s *schema) forwardList() keys.Key {
	return keys.List("forward", &s.Forward, maxForwards, func() Forward { return Forward{} }, func(f *Forward) keys.Key {
		return keys.Section("",
			keys.Value("listen", &f.Listen, listenAddress).Required("give the port that players send to, as HOST:PORT"),
			keys.Value("to", &f.To, hostAddress).Required("give the host's port, as HOST:PORT"),
		)
	}).ShownIf(len(s.Forward) > 0)
}

// checkForwards refuses side ports that are taken, or that lead back into the relay.
func (s *schema) checkForwards(root *keys.Node) {
	written := root.Get("forward").Elements()
	for i, f := range s.Forward {
		listen, to := written[i].Get("listen"), written[i].Get("to")
		if Reaches(s.Upstream.Address, f.Listen) {
			listen.Fail("the relay would forward to itself: upstream.address %s is this port", s.Upstream.Address)
		}
		for j, l := range s.Listen {
			if collide(l.Address, f.Listen) {
				listen.Fail("the port is already taken by listen[%d]", j)
			}
			if Reaches(f.To, l.Address) {
				to.Fail("the relay would forward to itself: %s is listen[%d]", f.To, j)
			}
		}
		if j := slices.IndexFunc(s.Forward[:i], func(other Forward) bool { return collide(other.Listen, f.Listen) }); j >= 0 {
			listen.Fail("the port is already taken by forward[%d]", j)
		}
		if j := slices.IndexFunc(s.Forward, func(other Forward) bool { return Reaches(f.To, other.Listen) }); j >= 0 {
			to.Fail("the relay would forward to itself: %s is forward[%d].listen", f.To, j)
		}
	}
}

func (s *schema) unusedQueries(root *keys.Node) (warnings []keys.Problem) {
	written := root.Get("listen").Elements()
	for i, l := range s.Listen {
		if l.Link().ENet.Queries && l.Carrier() == ENet && s.Upstream.Carrier() != ENet {
			warnings = append(warnings, written[i].Get("queries").Problem("has no effect: the upstream is not on ENet; use forward to reach the host's port"))
		}
	}
	return warnings
}
