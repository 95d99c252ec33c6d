//go:build !js

package godot3

import (
	"time"

	"snaprelay/conf/keys"
	"snaprelay/games/internal/godot/calls"
	"snaprelay/games/internal/godot/variant"
)

// Keys are the game's own in the config's game section.
func (entry) Keys(_ *keys.Document, settings *any) []keys.Key {
	own := keys.Held(settings, &Settings{UnitsPerMetre: 1})
	return append([]keys.Key{
		keys.Value("units_per_metre", &own.UnitsPerMetre, keys.Factor(0.001, 1e6)),
		calls.DimensionsKey(&own.Dimensions),
		keys.Value("longest_silence", &own.LongestSilence, keys.Duration(50*time.Millisecond, time.Hour).OrZero("none", "never")),
		keys.Value("always_ordered", &own.AlwaysOrdered, keys.Boolean),
	}, calls.Keys(variant.Godot3, &own.State, &own.Spawn, &own.Despawn)...)
}
