package godot3

import (
	"cmp"
	"fmt"

	"snaprelay/games"
	"snaprelay/games/internal/godot/calls"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/games/internal/records"
	"snaprelay/games/outline"
	"snaprelay/world"
)

// MaxRules is the most rules that each list of the settings may have.
const MaxRules = calls.MaxRules

// gravity is the engine's default in 3D, in metres a second squared.
const gravity = 9.8

// RuleError is a mistake in one rule of the settings. Its List is state, spawn or despawn, and Index the rule's place there.
type RuleError = calls.RuleError

type game struct {
	settings Settings
	book     *calls.Book
}

// New returns the game that some settings describe.
func New(s Settings) (games.Game, error) {
	s.UnitsPerMetre = cmp.Or(s.UnitsPerMetre, 1)
	if !(s.UnitsPerMetre >= 1e-3 && s.UnitsPerMetre <= 1e6) {
		return nil, fmt.Errorf("units_per_metre is %v, and must be between 0.001 and 1000000", s.UnitsPerMetre)
	}
	if s.LongestSilence < 0 {
		return nil, fmt.Errorf("longest_silence is %v, and cannot be negative", s.LongestSilence)
	}
	if err := calls.CheckDimensions(s.Dimensions); err != nil {
		return nil, err
	}
	book, err := calls.Compile(calls.Settings{Dialect: variant.Godot3, State: s.State, Spawn: s.Spawn, Despawn: s.Despawn, AlwaysOrdered: s.AlwaysOrdered})
	if err != nil {
		return nil, err
	}
	return &game{s, book}, nil
}

func (g *game) Describe() games.Description {
	units := g.settings.UnitsPerMetre
	return calls.Orient(games.Description{
		UnitsPerMetre: units, Gravity: gravity * units, TickRate: records.ClockRate,
		LongestSilence: g.settings.LongestSilence, RepeatsRest: true,
	}, g.settings.Dimensions)
}

func (g *game) Join(table *world.Table, _ world.Deviation) games.Session {
	return g.book.JoinAlone(table)
}

func (g *game) Rebuilder() games.Rebuilder { return g.book.Rebuilder() }

// NewOutliner implements outline.Game.
func (g *game) NewOutliner() outline.Outliner { return g.book.NewOutliner() }

// FitsFrames implements outline.Game.
func (g *game) FitsFrames() bool { return g.settings.Dimensions == 0 && g.book.FitsFrames() }
