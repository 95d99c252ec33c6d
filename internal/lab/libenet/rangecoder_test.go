package libenet

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestRangeCoderRoundTrip(t *testing.T) {
	coder := NewRangeCoder()
	defer coder.Close()
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		src := make([]byte, 1+random.IntN(8000))
		alphabet := 1 + random.IntN(256)
		for i := range src {
			src[i] = byte(random.IntN(alphabet))
		}
		packed, back := make([]byte, 2*len(src)+16), make([]byte, len(src))
		packed = packed[:coder.Compress(packed, src)]
		if n := coder.Decompress(back, packed); !bytes.Equal(back[:n], src) {
			t.Fatalf("%d bytes over %d symbols came back as %d other bytes", len(src), alphabet, n)
		}
	}
}

func TestRangeCoderRefusals(t *testing.T) {
	coder := NewRangeCoder()
	src, packed := bytes.Repeat([]byte("snapshot"), 50), make([]byte, 400)
	packed = packed[:coder.Compress(packed, src)]
	room := make([]byte, len(src))
	got := map[string]int{
		"empty source":            coder.Compress(room, nil),
		"no destination":          coder.Compress(nil, src),
		"compress, one too few":   coder.Compress(room[:len(packed)-1], src),
		"decompress, one too few": coder.Decompress(room[1:], packed),
		"decompress nothing":      coder.Decompress(room, nil),
	}
	coder.Close()
	coder.Close()
	got["closed"] = coder.Compress(room, src) + coder.Decompress(room, packed)
	for name, n := range got {
		if n != 0 {
			t.Errorf("%s: got %d, want 0", name, n)
		}
	}
}
