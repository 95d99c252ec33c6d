package tessera

import (
	"math/rand/v2"
	"testing"

	"snaprelay/world"
)

// thinner is a coder that saves a fixed share, and counts the bytes that it is given.
type thinner struct {
	saves float64
	read  int
}

func (c *thinner) Compress(dst, src []byte) int {
	c.read += len(src)
	if size := int(float64(len(src)) * (1 - c.saves)); size <= len(dst) {
		return size
	}
	return 0
}

func (*thinner) Decompress(_, _ []byte) int { return 0 }
func (*thinner) Close()                     {}

func TestCompressionIsSparedOnlyWhereItGainsLittle(t *testing.T) {
	// write returns the bytes that were sent, and the share of the parts' bytes that the coder read.
	write := func(saves float64, ample bool) (sent, coded float64) {
		random, coder, plain := rand.New(rand.NewPCG(1, 2)), &thinner{saves: saves}, 0
		w := partWriter{coder: coder, ample: ample}
		for range 2000 {
			var p part
			p.start(&world.Stamp{Header: make([]byte, countOffset-stampOffset)}, false)
			p.add(make([]byte, 60+random.IntN(1100)), 1)
			plain, sent = plain+len(p.data), sent+float64(len(w.message(&p).Data))
		}
		return sent, float64(coder.read) / float64(plain)
	}
	for _, c := range []struct{ saves, mostCoded float64 }{{0, 0.1}, {0.02, 0.1}, {0.05, 0.6}, {0.1, 0.85}, {0.2, 1}} {
		least, _ := write(c.saves, false)
		if sent, coded := write(c.saves, true); sent > 1.03*least || coded > c.mostCoded {
			t.Errorf("saving %v: %.3f times the bytes, with %.2f coded; want at most 1.03 and %v", c.saves, sent/least, coded, c.mostCoded)
		}
	}
	if _, coded := write(0.1, false); coded != 1 {
		t.Errorf("on a link that is short of room, %.2f was coded, want all", coded)
	}
}
