package integration

import (
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/lab/netem"
)

var limited = adapters.Terms{Incoming: 400_000, Outgoing: 300_000, Throttle: adapters.Throttle{Interval: time.Second, Acceleration: 5, Deceleration: 6}}

func (p *peer) negotiate(f func(adapters.Negotiator)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, _ := adapters.As[adapters.Negotiator](p.conn)
	f(n)
}

func (p *peer) declare(terms adapters.Terms) {
	p.negotiate(func(n adapters.Negotiator) { n.Declare(terms) })
}

func (p *peer) awaitTerms(want adapters.Terms) {
	p.t.Helper()
	await(p.t, "the terms have arrived", func() (arrived bool) {
		p.negotiate(func(n adapters.Negotiator) {
			got := n.Terms()
			got.Throttle.Deceleration = want.Throttle.Deceleration // zero on a link whose throttle the relay holds open
			arrived = got.Incoming == want.Incoming && got.Outgoing == want.Outgoing && got.Throttle == want.Throttle
		})
		return arrived
	})
}

// onHeldRoutes runs a test on each route whose game client speaks ENet.
func onHeldRoutes(t *testing.T, test func(*testing.T, route)) {
	on(t, test, route{transport: conf.ENet}, route{transport: conf.Steam})
	onRoutes(t, true, test)
}

func TestWhatEitherEndDeclaresReachesTheOther(t *testing.T) {
	t.Parallel()
	onHeldRoutes(t, func(t *testing.T, via route) {
		p := start(t, setup{route: via}).join(clean)
		p.client.declare(limited)
		p.host.awaitTerms(limited)
		other := adapters.Terms{Incoming: 500_000, Throttle: adapters.Throttle{Interval: 2 * time.Second, Acceleration: 1, Deceleration: 1}}
		p.host.declare(other)
		p.client.awaitTerms(other)
		p.client.declare(adapters.Terms{Throttle: limited.Throttle})
		p.host.awaitTerms(adapters.Terms{Throttle: limited.Throttle})
	})
}

func TestBothGamesReadTheWholeRoundTrip(t *testing.T) {
	skipIfShort(t, "its handshakes cross a long link")
	t.Parallel()
	onHeldRoutes(t, func(t *testing.T, via route) {
		const oneWay = 200 * time.Millisecond // long beside a busy machine's pauses
		p := start(t, setup{route: via}).join(netem.Link{Delay: oneWay})
		for _, end := range []*peer{p.host, p.client} {
			await(t, "the game reads the link's round trip", func() (far bool) {
				p.host.send(reliable(numbered(0, 20)))
				p.client.send(reliable(numbered(0, 20)))
				time.Sleep(oneWay / 4) // more traffic would queue inside pion on a busy machine
				end.negotiate(func(n adapters.Negotiator) { far = (n.Distance() - 2*oneWay).Abs() < oneWay/2 })
				return far
			})
		}
	})
}
