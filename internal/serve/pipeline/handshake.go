package pipeline

import (
	"context"
	"errors"
	"time"

	"snaprelay/adapters"
)

// Promptly is how soon a real player completes a handshake that has been answered, even after a lost datagram.
const Promptly = 2 * time.Second

// ErrUnfinished means that a player did not complete the handshake. Its address may be forged.
var ErrUnfinished = errors.New("the player did not complete the handshake")

// Held reports whether a connection's handshake is still to be completed.
func Held(conn adapters.Conn) bool {
	n, ok := adapters.As[adapters.Negotiator](conn)
	return ok && !n.Open()
}

// Introduce completes a held handshake, with what the host agrees to. The host's game hears of it only in Run.
// Once the host has answered, mayAnswer can delay or refuse the player's answer. Run or Release must follow.
func (p *Player) Introduce(ctx context.Context, mayAnswer func() error) error {
	p.introduced = true
	if err := p.dial(ctx, true); err != nil {
		return err
	}
	if err := mayAnswer(); err != nil {
		return err
	}
	agreed := p.host.terms()
	agreed.Channels, agreed.Throttle = p.host.conn.Hello().Channels, adapters.Throttle{}
	p.client.negotiator.Declare(agreed)

	patience := p.options.Limits.ConnectTimeout
	err := p.awaitOpen(ctx, min(Promptly, patience))
	if errors.Is(err, ErrUnfinished) && p.client.ended == nil && patience > Promptly {
		// A forged address must not keep one of the host's places. For a player who is only slow, Run dials again.
		p.Release(ctx)
		err = p.awaitOpen(ctx, patience-Promptly)
	}
	return err
}

// Release gives up the connection to the host that Introduce has begun, if any.
func (p *Player) Release(ctx context.Context) {
	host := p.host.conn
	if host == nil {
		return
	}
	p.host.attach(nil)
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	Contain(p.options.Log, func() { host.Close(ctx, 0) })
}

func (p *Player) awaitOpen(ctx context.Context, patience time.Duration) error {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	for !p.client.negotiator.Open() {
		if p.client.ended != nil {
			return ErrUnfinished
		}
		select {
		case <-p.client.conn.Ready():
			if err := p.receiveEarly(); err != nil {
				return err
			}
		case <-timer.C:
			return ErrUnfinished
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
