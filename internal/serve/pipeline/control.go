package pipeline

import (
	"context"
	"errors"
	"time"

	"snaprelay/policy"
	"snaprelay/world"
)

// Why a player cannot be controlled.
var (
	ErrGone    = errors.New("the player has left")
	ErrNoState = errors.New("the relay does not read this game's state")
)

// do runs f on the player's loop, which owns everything that f may touch.
func (p *Player) do(ctx context.Context, f func(now time.Time) error) error {
	result := make(chan error, 1)
	select {
	case p.commands <- func(now time.Time) { result <- f(now) }:
	case <-p.leaving:
		return ErrGone
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-result:
		return err
	case <-p.leaving:
		return ErrGone
	}
}

// SetRate gives the player a rate of their own, which outlasts a reload. Zero returns to the config's.
func (p *Player) SetRate(ctx context.Context, rate int) error {
	return p.do(ctx, func(now time.Time) error {
		p.ownRate = rate
		p.client.shaper.Configure(now, p.shapingInForce())
		return nil
	})
}

// ChangeOverride changes how one object is sent to this player.
func (p *Player) ChangeOverride(ctx context.Context, key world.Key, change func(*policy.Override)) error {
	return p.do(ctx, func(time.Time) error {
		if p.state == nil {
			return ErrNoState
		}
		return p.state.changeOverride(key, change)
	})
}

// Kick disconnects the player, after the messages that are waiting. It does not wait.
func (p *Player) Kick() { p.kickOnce.Do(func() { close(p.kicked) }) }

// Busy returns how long the loop has been in its present turn, or zero if it is waiting for work.
func (p *Player) Busy() time.Duration {
	if since := p.busySince.Load(); since != 0 {
		return time.Since(p.joined) - time.Duration(since)
	}
	return 0
}
