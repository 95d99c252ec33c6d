//go:build cgo

package tesserawire

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"snaprelay/rangecoder"
)

func rangeCoder(tb testing.TB) Coder {
	c := new(rangecoder.Coder)
	tb.Cleanup(c.Close)
	return c
}

func TestCompressedFrameVector(t *testing.T) {
	c := rangeCoder(t)
	if got, ok := Compress([]byte("kept"), c, vector(26)); !ok || string(got) != "kept"+string(vector(27)) {
		t.Errorf("compressed to % x, %v", got, ok)
	}
	if got, err := Expand([]byte("kept"), c, vector(27)); err != nil || string(got) != "kept"+string(vector(26)) {
		t.Errorf("expanded to % x, %v", got, err)
	}
}

func TestAFrameIsSmallerOrIsNotMade(t *testing.T) {
	c, r := rangeCoder(t), rand.New(rand.NewPCG(13, 14))
	made := map[bool]int{}
	for range 1000 {
		msg, alphabet := make([]byte, r.IntN(200)), 1+r.IntN(256)
		for i := range msg {
			msg[i] = byte(r.IntN(alphabet))
		}
		frame, ok := Compress(nil, c, msg)
		made[ok]++
		if !ok {
			if len(frame) != 0 {
				t.Fatalf("a refusal left % x", frame)
			}
			continue
		}
		if got, err := Expand(nil, c, frame); err != nil || !bytes.Equal(got, msg) || len(frame) >= len(msg) {
			t.Fatalf("% x became % x, then % x, %v", msg, frame, got, err)
		}
	}
	if made[true] == 0 || made[false] == 0 {
		t.Errorf("outcomes: %v", made)
	}
}

func TestFramesThatTheEngineDropsAreRefused(t *testing.T) {
	c := rangeCoder(t)
	stating := func(size uint32, data []byte) []byte {
		return append(le.AppendUint32([]byte{TypeCompressed}, size), data...)
	}
	data, nested := vector(27)[frameHeaderSize:], make([]byte, 100)
	nested = nested[:c.Compress(nested, vector(27))]
	for want, frame := range map[string][]byte{
		"data at offset 5":    stating(99, nil),
		"is 0, outside":       stating(0, data),
		"is 2097153, outside": stating(maxExpandedSize+1, data),
		"stated 98 bytes":     stating(98, data),
		"stated 100 bytes":    stating(100, data),
		"holds another":       stating(uint32(len(vector(27))), nested),
	} {
		if got, err := Expand([]byte("kept"), c, frame); err == nil || !strings.Contains(err.Error(), want) || string(got) != "kept" {
			t.Errorf("got %q, %v; want an error with %q", got, err, want)
		}
	}
	for _, msg := range [][]byte{stating(99, make([]byte, 500)), make([]byte, maxExpandedSize+1)} {
		if _, ok := Compress(nil, c, msg); ok {
			t.Errorf("made a frame of a %d-byte message of type %d", len(msg), msg[0])
		}
	}
}

func FuzzExpand(f *testing.F) {
	c := rangeCoder(f)
	f.Add(vector(27))
	f.Fuzz(func(t *testing.T, frame []byte) {
		if msg, err := Expand(nil, c, frame); err == nil && (len(msg) != int(le.Uint32(frame[1:])) || msg[0] == TypeCompressed) {
			t.Fatalf("expanded to % x", msg)
		}
	})
}
