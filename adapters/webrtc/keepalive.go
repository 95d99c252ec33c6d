package webrtc

import (
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/stun/v4"
)

const (
	// longestKeepalive is the interval between a dialer's checks, unless its timeout needs a shorter one.
	longestKeepalive = 2 * time.Second
	// checksPerTimeout lets a few be lost.
	checksPerTimeout = 5
	// overdue is how long past a round trip a dialer waits for any answer, before it suspects that its address has changed.
	overdue      = 500 * time.Millisecond
	vigilantTick = overdue / 2
)

func (o Options) keepalive() time.Duration { return min(longestKeepalive, o.Timeout/checksPerTimeout) }

// keepInTouch ends the connection after Timeout of silence, and sends the checks that pion does not.
func (c *conn) keepInTouch(listening bool) {
	tick, role := min(c.options.keepalive(), vigilantTick), stun.Setter(ice.AttrControlling(0))
	if listening {
		tick, role = min(c.options.keepalive(), time.Second), ice.AttrControlled(0)
	}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for route := &c.share.route; ; {
		select {
		case <-c.life.Done():
			return
		case asked := <-route.challenges:
			c.check(asked, role)
		case <-ticker.C:
			switch silence := route.silence(time.Now()); {
			case silence >= c.options.Timeout:
				c.fail(errSilent)
			// An ICE-lite agent sends no checks, and an idle client's own may be too rare.
			case listening && silence >= c.options.Timeout/checksPerTimeout, !listening && c.unanswered(silence):
				c.check(challenge{route.remote(), stun.NewTransactionID()}, role)
			}
		}
	}
}

func (c *conn) unanswered(silence time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return silence >= c.prober.roundTrip+overdue && c.buffered(reliableLane)+c.buffered(unreliableLane) > 0
}

func (c *conn) check(asked challenge, role stun.Setter) {
	transport := c.peer.SCTP().Transport().ICETransport()
	ours, err := transport.GetLocalParameters()
	theirs, theirErr := transport.GetRemoteParameters()
	if err != nil || theirErr != nil {
		return // it has ended
	}
	check, err := stun.Build(stun.BindingRequest, stun.NewTransactionIDSetter(asked.id), stun.NewUsername(theirs.UsernameFragment+":"+ours.UsernameFragment),
		role, ice.PriorityAttr(1), stun.NewShortTermIntegrity(theirs.Password), stun.Fingerprint)
	if err == nil {
		c.share.write(check.Raw, asked.to)
	}
}
