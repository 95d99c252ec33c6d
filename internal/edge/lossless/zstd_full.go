//go:build !lean

package lossless

import (
	"sync"
	"weak"

	"github.com/klauspost/compress/zstd"
)

// primed is an encoder, and the dictionary that it has prepared. Bundles share that until their model learns more.
type primed struct {
	*zstd.Encoder
	model  weak.Pointer[Model]
	learnt uint64
}

// All connections share these.
var encoders = sync.Pool{New: func() any {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
		zstd.WithWindowSize(512<<10), zstd.WithSingleSegment(false), zstd.WithLowerEncoderMem(true)) // the options are valid
	return &primed{Encoder: encoder}
}}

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
