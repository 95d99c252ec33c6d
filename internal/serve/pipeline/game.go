package pipeline

import (
	"cmp"
	"encoding/json"

	"snaprelay/conf"
	"snaprelay/frame"
	"snaprelay/games"
	"snaprelay/games/tessera"
	"snaprelay/policy"
	"snaprelay/rangecoder"
)

// BuildGame returns the config's game, or nil if everything passes through, and its settings for the player's end.
func BuildGame(g conf.Game) (games.Game, json.RawMessage, error) {
	game, settings, err := g.Build()
	if _, ok := game.(tessera.Game); ok {
		game = tessera.Game{
			QuantizedBody: g.QuantizedBody,
			PlainParts:    g.PlainParts,
			NewCoder:      func() tessera.Coder { return new(rangecoder.Coder) },
		}
	}
	return game, settings, err
}

// ScaleOf relates a game's units to the config's.
func ScaleOf(game games.Game) policy.Scale {
	d := game.Describe()
	return policy.Scale{UnitsPerMetre: d.UnitsPerMetre, TickRate: d.TickRate, Forward: d.Forward, LongestSilence: d.LongestSilence, RepeatsRest: d.RepeatsRest, RestInterval: d.RestInterval}
}

// FrameSettings returns the settings of a game's frames under a policy.
func FrameSettings(game games.Game, p policy.Settings) *frame.Settings {
	d, scale := game.Describe(), ScaleOf(game)
	return &frame.Settings{
		Tolerance:  p.ToleranceIn(scale),
		TickRate:   int(d.TickRate),
		Gravity:    d.Up.Scale(-d.Gravity),
		LongestGap: p.LongestGap(),
		Inactivity: cmp.Or(p.Inactivity, frame.InactivityFor(p.LongestInterval(scale, 0))),
	}
}
