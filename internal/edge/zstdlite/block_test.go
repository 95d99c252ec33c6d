package zstdlite

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// roundTrip returns the size of the blocks, once a full decoder has read them.
func roundTrip(t *testing.T, history, plain []byte) int {
	t.Helper()
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderDictRaw(0, history))
	if err != nil {
		t.Fatal(err)
	}
	defer decoder.Close()
	header := []byte{0x28, 0xB5, 0x2F, 0xFD, 0, 9 << 3}
	frame := AppendBlocks(header, history, plain)
	if got, err := decoder.DecodeAll(frame, nil); err != nil || !bytes.Equal(got, plain) {
		t.Fatalf("%d bytes after %d of history came back as %d others: %v", len(plain), len(history), len(got), err)
	}
	return len(frame) - len(header)
}

func TestRepeatsOfEveryLengthAndDistanceComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		var data []byte
		for size, scale := r.IntN(2<<r.IntN(20)), 1+r.IntN(17); len(data) < size; {
			for range r.IntN(1 << r.IntN(scale+1)) {
				data = append(data, byte(r.Uint32()))
			}
			for n, offset := r.IntN(2<<r.IntN(scale+1)), 1+r.IntN(len(data)+1); n > 0 && offset <= len(data); n-- {
				data = append(data, data[len(data)-offset])
			}
		}
		cut := r.IntN(len(data)+1) * r.IntN(2)
		roundTrip(t, data[:cut], data[cut:])
	}
}

func TestTheLongestCountOfSequences(t *testing.T) {
	all := make([]sequence, 0x7F00+200)
	for i := range all {
		all[i] = sequence{length: leastMatch, offset: 1}
	}
	all[0].literals = 1
	body := appendSequences(appendLiterals(nil, []byte{7}), all)
	header := binary.LittleEndian.AppendUint32([]byte{0x28, 0xB5, 0x2F, 0xFD, 0, 9 << 3}, uint32(len(body)<<3|compressedBlock<<1|1))
	decoder, _ := zstd.NewReader(nil)
	defer decoder.Close()
	got, err := decoder.DecodeAll(append(header[:len(header)-1], body...), nil)
	if err != nil || !bytes.Equal(got, bytes.Repeat([]byte{7}, 1+leastMatch*len(all))) {
		t.Errorf("got %d bytes: %v", len(got), err)
	}
}

func TestTextShrinksAndHistoryHelps(t *testing.T) {
	var text []byte
	for i := range 300 {
		text = fmt.Appendf(text, `{"id":%d,"kind":"crate","health":%d,"visible":true},`, i, i*i%101)
	}
	alone, again := roundTrip(t, nil, text), roundTrip(t, text, text)
	if alone > len(text)/4 || again > alone/2 {
		t.Errorf("%d bytes became %d, and %d after themselves", len(text), alone, again)
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add([]byte("a player has joined"), []byte("a player has scored, scored, scored"))
	f.Add([]byte{}, []byte{})
	f.Fuzz(func(t *testing.T, history, plain []byte) { roundTrip(t, history, plain) })
}
