package lossless

import (
	"sync"
	"weak"

	"github.com/klauspost/compress/zstd"
)

// The magic number and the frame's header are always these, and are left out: a window of 512 KiB, and no checksum or size.
var frameStart = []byte{0x28, 0xB5, 0x2F, 0xFD, 0, 9 << 3}

// leastDictionary is how much of the history the encoder looks at, at least. Preparing more takes longer.
const leastDictionary = 8 << 10

// primed is an encoder, and the dictionary that it has prepared. Bundles share that until their model learns more.
type primed struct {
	*zstd.Encoder
	model  weak.Pointer[Model]
	learnt uint64
}

// All connections share these.
var (
	plains   = sync.Pool{New: func() any { return new([MostPlain]byte) }}
	encoders = sync.Pool{New: func() any {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(512<<10), zstd.WithSingleSegment(false), zstd.WithLowerEncoderMem(true)) // the options are valid
		return &primed{Encoder: encoder}
	}}
	decoders = sync.Pool{New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderLowmem(true)) // likewise
		return decoder
	}}
)

// appendZstd uses only the end of the history. Offsets count back from there, so the decoder need not know how much.
func (m *Model) appendZstd(dst []byte, entries []Entry) []byte {
	room, encoder := plains.Get().(*[MostPlain]byte), encoders.Get().(*primed)
	defer plains.Put(room)
	defer encoders.Put(encoder)
	plain := appendPlain(room[:0], entries, m.latest)
	if encoder.model.Value() != m || encoder.learnt != m.learnt {
		reach, dictionary := min(m.reach(entries[0].Data, len(plain)), len(m.data)), zstd.WithEncoderDictDelete()
		if reach >= 8 {
			dictionary = zstd.WithEncoderDictRaw(0, m.data[len(m.data)-reach:])
		}
		_ = encoder.ResetWithOptions(nil, dictionary) // it takes any dictionary of this size
		encoder.model, encoder.learnt = weak.Make(m), m.learnt
	}
	start := len(dst)
	dst = encoder.EncodeAll(plain, dst)
	var header zstd.Header
	_ = header.Decode(dst[start:]) // it has just been written
	return append(dst[:start], dst[start+header.HeaderSize:]...)
}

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
