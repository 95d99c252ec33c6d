package rangecoder_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"snaprelay/internal/lab/libenet"
	"snaprelay/rangecoder"
)

// sample returns bytes of one of several kinds, which between them reach every rescaling and the reset.
func sample(r *rand.Rand, size int) []byte {
	data := make([]byte, 0, size+4)
	for kind := r.IntN(5); len(data) < size; {
		switch kind {
		case 0:
			data = append(data, byte(r.Uint32()))
		case 1:
			data = append(data, 0)
		case 2:
			data = append(data, byte(r.ExpFloat64()*2))
		case 3:
			data = append(data, 7, byte(r.Uint32()))
		default:
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(r.IntN(500))/8))
		}
	}
	return data[:size]
}

func TestItCodesAsLibenetDoes(t *testing.T) {
	r, ours, theirs := rand.New(rand.NewPCG(1, 2)), new(rangecoder.Coder), libenet.System(t).Start(t, 0)
	for i := range 400 {
		plain := sample(r, 1+r.IntN(1<<(1+i%17)))
		got, want := make([]byte, 3*len(plain)+8), make([]byte, 3*len(plain)+8)
		got, want = got[:ours.Compress(got, plain)], want[:theirs.Compress(want, plain)]
		if !bytes.Equal(got, want) {
			t.Fatalf("sample %d of %d bytes: coded in %d bytes, and otherwise by libenet in %d", i, len(plain), len(got), len(want))
		}
		back := make([]byte, len(plain))
		if ours.Decompress(back, got) != len(plain) || !bytes.Equal(back, plain) {
			t.Fatalf("sample %d does not come back", i)
		}
		if ours.Decompress(back[1:], got) != 0 || ours.Compress(want[1:], plain) != 0 {
			t.Fatalf("sample %d fits a buffer that is a byte too small", i)
		}
	}
}

func FuzzRangeCoder(f *testing.F) {
	f.Add([]byte("abracadabra"))
	f.Add(bytes.Repeat([]byte{0xff}, 40))
	var coder rangecoder.Coder
	f.Fuzz(func(t *testing.T, data []byte) {
		coder.Decompress(make([]byte, 4096), data)
		coded, back := make([]byte, 4*len(data)+8), make([]byte, len(data))
		if coder.Decompress(back, coded[:coder.Compress(coded, data)]) != len(data) || !bytes.Equal(back, data) {
			t.Fatal("the data does not come back")
		}
	})
}

func BenchmarkCompress(b *testing.B) {
	r, coder, dst := rand.New(rand.NewPCG(1, 2)), new(rangecoder.Coder), make([]byte, 4096)
	var samples [][]byte
	for range 20 {
		samples = append(samples, sample(r, 1200))
	}
	b.SetBytes(1200)
	for i := 0; b.Loop(); i++ {
		coder.Compress(dst, samples[i%len(samples)])
	}
}
