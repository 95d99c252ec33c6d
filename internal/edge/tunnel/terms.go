package tunnel

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"snaprelay/adapters"
)

// longestTerms is twice what the largest values take.
const longestTerms = 300

// terms is adapters.Terms on the wire.
type terms struct {
	Channels     uint8  `json:"channels,omitempty"`
	MTU          uint16 `json:"mtu,omitempty"`
	Incoming     uint32 `json:"incoming,omitempty"`
	Outgoing     uint32 `json:"outgoing,omitempty"`
	Interval     uint32 `json:"throttle_ms,omitempty"`
	Acceleration uint32 `json:"acceleration,omitempty"`
	Deceleration uint32 `json:"deceleration,omitempty"`
}

func termsOf(t adapters.Terms) *terms {
	return &terms{
		uint8(t.Channels), uint16(t.MTU), t.Incoming, t.Outgoing,
		uint32(t.Throttle.Interval.Milliseconds()), t.Throttle.Acceleration, t.Throttle.Deceleration,
	}
}

func (t terms) throttle() adapters.Throttle {
	return adapters.Throttle{Interval: time.Duration(t.Interval) * time.Millisecond, Acceleration: t.Acceleration, Deceleration: t.Deceleration}
}

// stage is how far the game's handshake has come.
type stage uint8

const (
	complete    stage = iota
	unwelcomed        // at the relay, until Declare
	welcomed          // at the relay, until the player's end sends its terms
	unconfirmed       // at the player's end, until Declare
)

// negotiation is the part of a Conn that makes it an adapters.Negotiator.
type negotiation struct {
	revision int
	stage    stage
	welcome  Welcome             // while it is held
	below    adapters.Negotiator // the carrier, if it is one

	heard      adapters.Terms
	heardAny   bool // until then the carrier's terms stand for the game's
	told       adapters.Terms
	tellingDue bool
}

// Open implements adapters.Negotiator. It changes in Receive.
func (c *Conn) Open() bool { return c.stage == complete }

// Terms implements adapters.Negotiator. It changes in Receive.
func (c *Conn) Terms() adapters.Terms {
	t := c.heard
	if !c.heardAny && c.below != nil {
		t = c.below.Terms()
	}
	t.Channels = c.hello.Channels
	return t
}

// Declare implements adapters.Negotiator. The carrier hears the terms too, since it is the link that they are about.
func (c *Conn) Declare(t adapters.Terms) {
	news := adapters.Terms{Incoming: t.Incoming, Outgoing: t.Outgoing}
	if t.Throttle != (adapters.Throttle{}) && t.Throttle != c.Terms().Throttle {
		news.Throttle, c.heard.Throttle = t.Throttle, t.Throttle
	}
	if c.below != nil {
		c.below.Declare(news)
	}
	if c.revision < termsRevision {
		return
	}
	c.tellingDue = c.tellingDue || news != c.told || c.stage == unconfirmed
	news.Throttle = cmp.Or(news.Throttle, c.told.Throttle)
	c.told = news
	switch c.stage {
	case unwelcomed:
		c.hello.Channels = min(c.hello.Channels, cmp.Or(t.Channels, c.hello.Channels))
		news.Channels, news.MTU = c.hello.Channels, t.MTU
		c.welcome.Terms, c.stage, c.tellingDue, c.told.Throttle = termsOf(news), welcomed, false, adapters.Throttle{}
		if err := c.sendWelcome(); err != nil {
			c.Explain(err.Error())
			c.failed = &adapters.Ended{Cause: err}
		}
	case unconfirmed:
		c.stage = complete
	case complete, welcomed:
	}
	c.tell()
}

// tell sends the terms that are due. If the carrier is full, the next Receive tries again.
func (c *Conn) tell() {
	if !c.tellingDue {
		return
	}
	if c.greet(kindTerms, termsOf(c.told), "") == nil {
		c.tellingDue, c.told.Throttle = false, adapters.Throttle{}
	}
}

func (c *Conn) readTerms(body []byte) error {
	if len(body) > longestTerms {
		return errors.New("the other end's terms are too long")
	}
	var t terms
	if err := unmarshal(body, &t); err != nil {
		return fmt.Errorf("the other end's terms cannot be read: %.100w", err)
	}
	if c.hear(t); c.stage == welcomed {
		c.stage = complete
	}
	return nil
}

func (c *Conn) hear(t terms) {
	c.heard, c.heardAny = c.Terms(), true
	c.heard.Incoming, c.heard.Outgoing = t.Incoming, t.Outgoing
	c.heard.MTU, c.heard.Throttle = cmp.Or(int(t.MTU), c.heard.MTU), cmp.Or(t.throttle(), c.heard.Throttle)
}

// Distance implements adapters.Negotiator.
func (c *Conn) Distance() time.Duration {
	if c.below == nil {
		return c.Conn.Stats().RoundTrip
	}
	return c.below.Distance()
}

// SignalsDistance reports whether Ready is signalled when Distance changes, which only a negotiating carrier does.
func (c *Conn) SignalsDistance() bool { return c.below != nil }

// AddDistance implements adapters.Negotiator, as far as the carrier can.
func (c *Conn) AddDistance(d time.Duration) {
	if c.below != nil {
		c.below.AddDistance(d)
	}
}
