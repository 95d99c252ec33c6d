package layout

import (
	"slices"
	"time"

	"github.com/hashicorp/go-multierror"

	"snaprelay/games"
)

// Game is a compiled layout. It may be used from several goroutines.
type Game struct {
	description    games.Description
	client         Client
	channel        uint8
	header, record program
	forgetAfter    time.Duration
	notices        []notice
}

// New compiles a layout. The error lists every Mistake.
func New(s Settings) (*Game, error) {
	g, mistakes := compile(s)
	var all *multierror.Error
	for _, m := range mistakes {
		all = multierror.Append(all, m)
	}
	if all != nil {
		return nil, all
	}
	return g, nil
}

// Describe implements games.Game.
func (g *Game) Describe() games.Description { return g.description }

func (g *Game) follows(kind Kind) bool {
	return slices.ContainsFunc(g.notices, func(n notice) bool { return n.kind == kind })
}
