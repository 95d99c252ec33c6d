package formats

import (
	"math"

	"snaprelay/games/outline"
)

// decoy returns a field that is not motion. Many are made to look like it.
func (m maker) decoy() []Part {
	salt := m.IntN(1 << 30)
	own := func(at moment, i int) float64 { return m.noise(at.body, salt+i) }
	wave := func(at moment, i int) float64 { return math.Sin((0.5+2*own(at, i))*at.seconds() + 7*own(at, i+3)) }
	cycle := func(at moment, seconds float64) float64 { return math.Mod(at.seconds()/seconds+own(at, 0), 1) }
	floats := func(name string, count int, of func(moment, int) float64) []Part {
		return m.vector(name, Exact, outline.Float, pick(m, 32, 32, 32, 32, 64, 16), count, 1, of)
	}
	size := pick[float64](m, 1, 5, 100, 255)
	switch m.IntN(20) {
	case 0:
		return m.whole("health", pick(m, 8, 16, 32), func(at moment) int { return 100 - 7*int(10*cycle(at, 30)) })
	case 1:
		return floats("healing", 1, func(at moment, _ int) float64 { return min(100, 20+150*cycle(at, 6)) })
	case 2:
		return floats("cooldown", 1, func(at moment, _ int) float64 { return max(0, 3-5*cycle(at, 5)) })
	case 3:
		return floats("age", 1, func(at moment, _ int) float64 { return at.seconds() + 50*own(at, 0) })
	case 4:
		return m.whole("counter", pick(m, 8, 16, 32), func(at moment) int { return at.tick + int(1000*own(at, 0)) })
	case 5:
		return floats("colour", pick(m, 3, 4), func(at moment, i int) float64 { return size * (0.5 + wave(at, i)/2) })
	case 6:
		return m.whole("paint", 32, func(at moment) int { return int(own(at, 0) * (1 << 32)) })
	case 7:
		return m.whole("ammo", 16, func(at moment) int { return 300 - int(300*cycle(at, 20)) })
	case 8:
		return floats("wave", pick(m, 1, 1, 2, 3), func(at moment, i int) float64 { return size * wave(at, i) })
	case 9:
		return m.vector("heat", Exact, outline.Signed, pick(m, 16, 32), 1, 3000, wave)
	case 10:
		return m.whole("random", pick(m, 8, 16, 32), func(at moment) int { return int(m.noise(at.body+salt, at.tick) * (1 << 32)) })
	case 11:
		return m.whole("asleep", 8, func(at moment) int { return map[bool]int{true: 1}[at.Asleep] })
	case 12:
		return floats("scale", 3, func(at moment, _ int) float64 { return 1.5 + wave(at, 0)/2 })
	case 13:
		return floats("odometer", 1, func(at moment, _ int) float64 { return at.travelled })
	case 14:
		turn := pick(m, 2*math.Pi, 360)
		return floats("phase", 1, func(at moment, _ int) float64 { return turn * cycle(at, 1+2*own(at, 1)) })
	case 15:
		return floats("mass", 1, func(at moment, _ int) float64 { return 10 * own(at, 0) })
	case 16:
		return floats("fuel", 1, func(at moment, _ int) float64 { return 80 - at.travelled/3 })
	case 17:
		return floats("shield", 1, func(at moment, _ int) float64 { return min(50, 55+40*wave(at, 0)) })
	case 18:
		return floats("unused", 1, func(moment, int) float64 { return 0 })
	}
	return m.constant("team", pick(m, 8, 16), m.IntN(4))
}
