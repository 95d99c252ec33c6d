package tessera

import (
	"snaprelay/games"
	"snaprelay/world"
)

const tickRate = 60

// Describe returns what the relay must know about Tessera's stock client.
func Describe() games.Description {
	return games.Description{
		UnitsPerMetre: 1,
		Up:            world.Vec3{0, 1, 0},
		Gravity:       9.81,
		TickRate:      tickRate,
		Formats:       []string{"exact_transform", "quantized_transform", "quantized_body"},
		Classes:       []string{"scene", "spawned", "fragment"},
		Kinds:         []string{"packed", "full", "predicted", "quantized_body", "quantized_transform", "exact_transform"},
	}
}
