package tunnel

import (
	"context"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/edge/bundle"
)

// Rehearsal runs both ends of the envelope on virtual time, with no goroutine. Its owner calls Step on them, and never Close.
type Rehearsal struct {
	Now func() time.Time
	// Wait moves time on to the carrier's next event.
	Wait func()
}

// Open is Dial and Accept on the two ends of a carrier. The size limit is the relay's.
func (r *Rehearsal) Open(playerEnd, relayEnd adapters.Conn, game adapters.Hello, welcome Welcome, maxMessage int) (player, relay *Conn, err error) {
	const largest = 32 << 20
	player, relay = newConn(playerEnd, largest), newConn(relayEnd, maxMessage)
	player.virtual, relay.virtual, player.hello = r, r, game
	if err = player.sendHello(false); err != nil {
		return nil, nil, err
	}
	if _, err = relay.accept(context.Background(), welcome); err != nil {
		return nil, nil, err
	}
	greeting, err := player.await(context.Background(), kindWelcome)
	if err != nil {
		return nil, nil, err
	}
	if welcome, err = readWelcome(greeting); err != nil {
		return nil, nil, err
	}
	player.follow(welcome)
	return player, relay, nil
}

// Step does what a rehearsed connection would otherwise do by itself.
func (c *Conn) Step() {
	if c.bundles != nil {
		c.bundles.Step()
	}
}

// Idle returns how long the next Step can wait if nothing arrives.
func (c *Conn) Idle() time.Duration {
	switch {
	case len(c.raw) > 0:
		return 0
	case c.bundles != nil:
		return c.bundles.Idle()
	}
	return bundle.Never
}

func (c *Conn) now() time.Time {
	if c.virtual != nil {
		return c.virtual.Now()
	}
	return time.Now()
}
