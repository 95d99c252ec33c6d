package pipeline

import (
	"context"
	"errors"
	"time"

	"snaprelay/policy"
	"snaprelay/shaping"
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

type tuning struct {
	shaping shaping.Settings
	policy  policy.Settings
}

// Configure gives the player other settings. It does not wait, and the newest call wins.
func (p *Player) Configure(s shaping.Settings, pol policy.Settings) {
	p.retuned.Store(&tuning{s, pol})
	select {
	case p.nudge <- struct{}{}:
	default:
	}
}

func (p *Player) retune(now time.Time) {
	t := p.retuned.Swap(nil)
	if t == nil {
		return
	}
	p.options.Shaping, p.options.Policy = t.shaping, t.policy
	if p.state != nil {
		p.state.configure(p.options)
	}
	p.client.shaper.Configure(now, p.shapingInForce())
}

func (p *Player) shapingInForce() shaping.Settings {
	s := p.options.Shaping.InForce(p.options.Policy.Preset)
	s.SendInterval = p.options.Policy.InForce().SendInterval(0)
	if p.ownRate != 0 {
		s.Rate = p.ownRate
	}
	return s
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

// World is what one player has been shown by the host. Lengths are in metres.
type World struct {
	Objects []Object
	// Anchor is the index of the object that stands for the player, or -1.
	Anchor     int
	Up, Facing world.Vec3
	Radius     float32
	Tolerance  world.Deviation
}

// Object describes one object of a World.
type Object struct {
	Key      world.Key
	Traits   world.Traits
	Role     world.Role
	HasPose  bool
	Position world.Vec3
	// Error is how far off the client's picture will be if nothing is sent, and Age how long an update has waited.
	Error    world.Deviation
	Age      time.Duration
	Missing  bool
	Override policy.Override
	Priority float32
	// Updates and Bytes are its totals so far, before any compression of whole messages.
	Updates, Bytes uint64
}

// World returns the player's objects.
func (p *Player) World(ctx context.Context) (World, error) {
	seen := make(chan World, 1)
	if err := p.do(ctx, func(now time.Time) error {
		if p.state == nil {
			return ErrNoState
		}
		seen <- p.state.describe(now, p.options)
		return nil
	}); err != nil {
		return World{}, err
	}
	return <-seen, nil
}

func (r *replica) describe(now time.Time, o Options) World {
	game := o.Game.Describe()
	metres := 1 / game.UnitsPerMetre
	w := World{Anchor: -1, Up: game.Up, Facing: r.table.Facing, Radius: o.Policy.Radius, Tolerance: r.policyFor(o).Tolerance}
	for object := range r.table.All() {
		if object.State.Stamp == nil {
			continue
		}
		if object == r.table.Anchor {
			w.Anchor = len(w.Objects)
		}
		cost := *r.costs.For(object)
		described := Object{
			Key: object.Key, Traits: object.Traits, Role: object.Role, HasPose: object.State.Has&world.HasPose != 0,
			Position: object.State.Position.Scale(metres), Age: r.Age(now, object), Override: r.Override(object.Key),
			Priority: object.Treatment.Priority, Updates: cost.updates, Bytes: cost.bytes,
		}
		if object.Role != world.Owned && r.table.Sendable(object) {
			view := r.View(object)
			described.Error, described.Missing = world.Deviation{Position: view.Deviation.Position * metres, Rotation: view.Deviation.Rotation}, view.Missing
		}
		w.Objects = append(w.Objects, described)
	}
	return w
}
