package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/world"
)

// messageCost makes empty messages count toward the limits on bytes too.
const messageCost = 64

// unheldTimeout takes the place of the default connect_timeout for a player who already believes that it has connected.
const unheldTimeout = 3 * time.Second

var (
	// ErrUnreachable means that the host did not answer.
	ErrUnreachable = errors.New("cannot reach the")
	errKicked      = errors.New("the relay's operator has disconnected this player")
)

// connect completes whatever is left of the two handshakes.
func (p *Player) connect(ctx context.Context) error {
	if !p.introduced && Held(p.client.conn) {
		if err := p.Introduce(ctx, func() error { return nil }); err != nil {
			return err
		}
	}
	if p.host.conn == nil {
		if err := p.dial(ctx, false); err != nil {
			return err
		}
	}
	p.host.carried.Throttle = p.host.terms().Throttle // it has only repeated the player's
	if p.host.negotiator != nil {
		p.client.carried = changeable(p.playerTerms())
		p.host.negotiator.Declare(p.client.carried)
	}
	return nil
}

// dial opens the player's own connection to the host, and keeps what the player sends meanwhile.
func (p *Player) dial(ctx context.Context, held bool) error {
	timeout := p.options.Limits.ConnectTimeout
	if !held && timeout == conf.DefaultLimits().ConnectTimeout {
		timeout = unheldTimeout
	}
	ctx, cancel := context.WithTimeout(adapters.OnBehalfOf(ctx, adapters.Caller{Terms: p.playerTerms(), Held: held}), timeout)
	dialErr := ErrPanic // unless Dial returns
	dialed := make(chan struct{})
	go func(hello adapters.Hello) {
		defer close(dialed)
		Contain(p.options.Log, func() {
			if conn, err := p.options.Dial(ctx, hello); err != nil {
				dialErr = fmt.Errorf("upstream link: %w %s: %w", ErrUnreachable, p.host.name, err)
			} else {
				p.host.attach(conn)
				dialErr = nil
			}
		})
	}(p.client.conn.Hello())
	defer func() {
		cancel()
		<-dialed
	}()

	for p.client.ended == nil {
		select {
		case <-dialed:
			return dialErr
		case <-p.client.conn.Ready():
			if err := p.receiveEarly(); err != nil {
				return err
			}
		}
	}
	if held {
		return ErrUnfinished
	}
	<-dialed // the host is still owed the player's last messages
	return dialErr
}

func (p *Player) receiveEarly() error {
	defer p.weighEarly()
	return p.receive(&p.client, &p.host, time.Time{}, p.keepEarly)
}

func (p *Player) keepEarly(_ time.Time, m world.Message) error {
	limit := p.options.Limits.EarlyBytes
	if p.earlyBytes += len(m.Data) + messageCost; p.earlyBytes > limit {
		return overLimit{SentTooEarly, fmt.Errorf("the player sent more than %d bytes before the host answered (limits.early_bytes)", limit)}
	}
	p.early = append(p.early, m)
	return nil
}
