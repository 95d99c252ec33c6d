package pipeline

import (
	"cmp"

	"snaprelay/frame"
	"snaprelay/games"
	"snaprelay/policy"
)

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
