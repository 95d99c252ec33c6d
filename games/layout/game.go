package layout

import (
	"slices"
	"time"

	"github.com/hashicorp/go-multierror"

	"snaprelay/games"
)

// Game is a compiled layout. It may be used from several goroutines.
type Game struct {
	description games.Description
	client      Client
	forgetAfter time.Duration
	messages    []message // in the order in which they are tried
	snapshot    message   // the first kind, which alone is shaped for a stock client
	kinds       int       // of snapshot
	batches     []message // their headers
	released    bool
	ticked      bool // the first kind has a tick, and its rate is known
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
	return slices.ContainsFunc(g.messages, func(m message) bool { return m.kind == kind })
}
