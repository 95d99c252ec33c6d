package lossless

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

// The magic number and the frame's header are always these, and are left out: a window of 512 KiB, and no checksum or size.
var frameStart = []byte{0x28, 0xB5, 0x2F, 0xFD, 0, 9 << 3}

// leastDictionary is how much of the history the encoder looks at, at least. Preparing more takes longer.
const leastDictionary = 8 << 10

// All connections share these.
var (
	plains   = sync.Pool{New: func() any { return new([MostPlain]byte) }}
	decoders = sync.Pool{New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderLowmem(true)) // likewise
		return decoder
	}}
)

// reach returns how far back a dictionary must go to hold what a bundle resembles.
func (m *Model) reach(first []byte, size int) int {
	reach := max(leastDictionary, 2*size)
	if distance := m.resembling(first, 0); distance > 0 {
		reach = max(reach, len(m.data)-int(m.records[len(m.records)-distance].at)+size/4)
	}
	return reach
}

func (m *Model) expandZstd(room, src []byte) ([]byte, error) {
	decoder := decoders.Get().(*zstd.Decoder)
	defer decoders.Put(decoder)
	if err := decoder.ResetWithOptions(nil, zstd.WithDecoderDictRaw(0, m.data)); err != nil {
		return nil, err
	}
	return decoder.DecodeAll(append(frameStart[:len(frameStart):len(frameStart)], src...), room)
}
