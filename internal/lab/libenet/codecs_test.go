package libenet

import (
	"bytes"
	"encoding/hex"
	"math/rand/v2"
	"testing"
)

// godotRequests are connect requests captured from Godot 3.2.3.
var godotRequests = map[string]Request{
	"cfffa245789c6bfacfc0c8c0f0ff3f03036b05880504cc0c7020dc01249840f898f2a6aaea19fb7b01cac70915":   {Settings{Compression: Zlib}, 0x7b98bf8d},
	"cfff90520b82ff00010000ffff000005784009200000032003a00001138820080c02000000022711ed7a56d112d7": {Settings{Compression: FastLZ}, 0},
}

func TestGodotRequestsAreRecognised(t *testing.T) {
	coder := NewRangeCoder()
	defer coder.Close()
	for text, want := range godotRequests {
		if got, ok := ParseRequest(must(hex.DecodeString(text)), coder); !ok || got != want {
			t.Errorf("got %+v (%v), want %+v", got, ok, want)
		}
	}
}

func TestCodecsRoundTripWithinTheirRoom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 400 {
		codec, plain := []Compression{Zlib, Zstd}[i%2], make([]byte, 200+random.IntN(MaxMTU-200))
		for i := range plain {
			plain[i] = byte(random.IntN(4))
		}
		packed, back := make([]byte, len(plain)), make([]byte, len(plain))
		packed = packed[:codec.compress(packed, plain)]
		if n := codec.decompress(back, packed); recognise(packed) != codec || !bytes.Equal(back[:n], plain) {
			t.Fatalf("%v: %d bytes came back as %d, and look like %v", codec, len(plain), n, recognise(packed))
		}
		if codec.decompress(back[1:], packed) != 0 || codec.decompress(back, packed[:len(packed)-1]) != 0 || codec.compress(back[:len(packed)-1], plain) != 0 {
			t.Fatalf("%v: too little room or a cut-off input gave a result", codec)
		}
	}
}

func TestWhatExpandsBeyondADatagramIsRefused(t *testing.T) {
	for _, codec := range []Compression{Zlib, Zstd} {
		packed := make([]byte, 1<<16)
		packed = packed[:codec.compress(packed, make([]byte, 1<<20))]
		if n := codec.decompress(make([]byte, MaxMTU), packed); len(packed) == 0 || n != 0 {
			t.Errorf("%v: %d bytes gave %d", codec, len(packed), n)
		}
	}
}

func FuzzDecompress(f *testing.F) {
	for _, codec := range []Compression{Zlib, Zstd} {
		packed := make([]byte, 100)
		f.Add(packed[:codec.compress(packed, bytes.Repeat([]byte("box"), 50))])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if codec := recognise(body); codec == Zlib || codec == Zstd {
			room := make([]byte, 257)
			if n := codec.decompress(room[:256], body); n > 256 || room[256] != 0 {
				t.Fatalf("%v wrote beyond its room", codec)
			}
		}
	})
}
