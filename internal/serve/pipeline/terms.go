package pipeline

import (
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/edge/tunnel"
)

const (
	// distanceRefresh is how often the ping of a player who exchanges no messages is brought up to date.
	distanceRefresh = 3 * time.Second
	// leastIncoming is the lowest rate that a config may set, and so the lowest that a player may ask for.
	leastIncoming = 1000
)

// carryTerms tells each side what the other has changed, and how far away it is.
func (p *Player) carryTerms(now time.Time) {
	player := p.client.terms()
	if player.Incoming != p.incoming {
		p.incoming = player.Incoming
		p.client.shaper.Configure(now, p.shapingInForce())
	}
	p.client.carry(p.forHost(player), &p.host)
	p.host.carry(p.host.terms(), &p.client)
	if !p.options.LocalPing {
		p.host.standFor(&p.client)
		p.client.standFor(&p.host)
	}
}

func (p *Player) playerTerms() adapters.Terms { return p.forHost(p.client.terms()) }

// forHost keeps a shaped player's bandwidth from the host, which would meet it by dropping snapshots blindly.
func (p *Player) forHost(terms adapters.Terms) adapters.Terms {
	if p.shaped() {
		terms.Incoming = 0
	}
	return terms
}

func (p *Player) shaped() bool {
	return p.options.Game != nil || p.options.Shaping.Rate > 0 || p.ownRate > 0
}

// withinIncoming lowers a rate, of which zero is no limit, to the bandwidth that the player has declared.
func (p *Player) withinIncoming(rate int) int {
	if p.incoming == 0 || !p.shaped() {
		return rate
	}
	if declared := declaredRate(p.incoming); rate == 0 || declared < rate {
		return declared
	}
	return rate
}

// changeable leaves out what only a handshake settles.
func changeable(t adapters.Terms) adapters.Terms {
	return adapters.Terms{Incoming: t.Incoming, Outgoing: t.Outgoing, Throttle: t.Throttle}
}

func (s *side) terms() adapters.Terms {
	if s.negotiator == nil {
		return adapters.Terms{}
	}
	return s.negotiator.Terms()
}

func (s *side) carry(terms adapters.Terms, to *side) {
	if terms = changeable(terms); terms == s.carried || to.negotiator == nil {
		return
	}
	news := terms
	if news.Throttle == s.carried.Throttle {
		news.Throttle = adapters.Throttle{} // both ends share it, and the other may have set it since
	}
	s.carried = terms
	to.negotiator.Declare(news)
}

// polls reports whether this side stands for one that gives no signal when its round trip changes.
func (s *side) polls(far *side) bool {
	envelope, wraps := far.negotiator.(*tunnel.Conn)
	return s.negotiator != nil && (far.negotiator == nil || wraps && !envelope.SignalsDistance())
}

// standFor makes this side's other end read the round trip to the far side as part of its own.
func (s *side) standFor(far *side) {
	if s.negotiator == nil {
		return
	}
	distance := far.shaper.Link().RoundTrip
	if far.negotiator != nil {
		distance = far.negotiator.Distance()
	}
	if distance = distance.Round(time.Millisecond); distance != s.added {
		s.added = distance
		s.negotiator.AddDistance(distance)
	}
}
