package entropy

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// randomModel is lopsided, so that both the rarest symbols and long runs of carries come up.
func randomModel(random *rand.Rand) Model {
	var table Table
	spare := Total - Symbols
	for s := range Symbols {
		share := random.IntN(spare+1) * random.IntN(2)
		table[s+1], spare = table[s]+1+uint16(share), spare-share
	}
	table[Symbols] = Total
	return table.Model()
}

func TestStepsComeBackAndFitTheirCost(t *testing.T) {
	var e Encoder
	var d Decoder
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 1))
		model, cost := randomModel(random), 0
		symbols, steps := make([]int, random.IntN(400)), []Step(nil)
		for i := range symbols {
			width := random.IntN(33) * int(seed%2)
			symbols[i] = max(random.IntN(2*Symbols)-Symbols, 0)
			steps = append(steps, model.Step(symbols[i], uint32(random.Uint64N(1<<width)), width))
			cost += steps[i].Cost()
		}
		e.Reset([]byte{0xFF})
		e.Write(steps)
		data := e.Finish()
		if data[0] != 0xFF || len(data)-1 > cost/(8*CostUnit)+Slack {
			t.Fatalf("seed %d: %d bytes, from %x, for a cost of %d bits", seed, len(data)-1, data[0], cost/CostUnit)
		}
		d.Reset(slices.Clone(data[1:]))
		for i, step := range steps {
			if symbol, plain := d.Symbol(&model), d.Plain(int(step.width)); symbol != symbols[i] || plain != step.bits {
				t.Fatalf("seed %d, step %d: read %d and %x, want %d and %x", seed, i, symbol, plain, symbols[i], step.bits)
			}
		}
		if d.Overrun() {
			t.Fatalf("seed %d: an overrun before the end", seed)
		}
		if d.Plain(32); !d.Overrun() {
			t.Fatalf("seed %d: no overrun past the end", seed)
		}
	}
}
