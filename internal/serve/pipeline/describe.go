package pipeline

import (
	"context"
	"time"

	"snaprelay/games"
	"snaprelay/policy"
	"snaprelay/world"
)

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
		seen <- p.state.scene().describe(now, p.options.Game.Describe())
		return nil
	}); err != nil {
		return World{}, err
	}
	return <-seen, nil
}

func (r *ranked) describe(now time.Time, game games.Description) World {
	metres := 1 / game.UnitsPerMetre
	w := World{Anchor: -1, Up: game.Up, Facing: r.table.Facing, Radius: r.settings.Radius, Tolerance: r.settings.Tolerance}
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
			Priority: object.Treatment.Priority, Updates: uint64(cost.updates), Bytes: cost.bytes,
		}
		if object.Role != world.Owned && r.table.Sendable(object) {
			view := r.client.View(object)
			described.Error, described.Missing = world.Deviation{Position: view.Deviation.Position * metres, Rotation: view.Deviation.Rotation}, view.Missing
		}
		w.Objects = append(w.Objects, described)
	}
	return w
}
