package wire

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"snaprelay/rangecoder"
)

// Codec compresses the body of each datagram on its own. A plain body is accepted under any codec.
type Codec uint8

// The codecs. Range ships with ENet, and the others are as Godot has them.
const (
	Plain Codec = iota
	Range
	FastLZ
	Zlib
	Zstd
)

// CodecNames are the codecs' names in a config.
var CodecNames = []string{Plain: "none", Range: "range", FastLZ: "fastlz", Zlib: "zlib", Zstd: "zstd"}

func (c Codec) String() string { return CodecNames[c] }

// zlibLevel is the lowest that shrinks a handshake, which makes a mismatch show at once.
const zlibLevel = 7

var zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}

// No codec keeps anything from one datagram to the next, so all connections share them.
var (
	rangeCoders  = sync.Pool{New: func() any { return new(rangecoder.Coder) }}
	zlibWriters  = sync.Pool{New: func() any { return valid(zlib.NewWriterLevel(nil, zlibLevel)) }}
	zlibReaders  sync.Pool
	zstdEncoders = sync.Pool{New: func() any {
		return valid(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1),
			zstd.WithSingleSegment(true), zstd.WithWindowSize(MaxMTU), zstd.WithAllLitEntropyCompression(true)))
	}}
	zstdDecoders = sync.Pool{New: func() any {
		return valid(zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(1<<20), zstd.WithDecoderConcurrency(1)))
	}}
)

// valid is for constructors that fail only on wrong options.
func valid[T any](codec T, err error) T {
	if err != nil {
		panic(err)
	}
	return codec
}

// compress codes src into dst and returns the length, or 0 if the result does not fit.
func (c Codec) compress(dst, src []byte) int {
	room := dst[:0:len(dst)]
	switch c {
	case Range:
		coder := rangeCoders.Get().(*rangecoder.Coder)
		defer rangeCoders.Put(coder)
		return coder.Compress(dst, src)
	case FastLZ:
		return fit(dst, appendFastLZ(room, src))
	case Zlib:
		w, packed := zlibWriters.Get().(*zlib.Writer), bytes.NewBuffer(room)
		defer zlibWriters.Put(w)
		w.Reset(packed)
		_, _ = w.Write(src) // a Buffer takes everything
		_ = w.Close()
		return fit(dst, packed.Bytes())
	case Zstd:
		encoder := zstdEncoders.Get().(*zstd.Encoder)
		defer zstdEncoders.Put(encoder)
		return fit(dst, encoder.EncodeAll(src, room))
	default:
		return 0
	}
}

// expand is the reverse. It also returns 0 if src is malformed.
func (c Codec) expand(dst, src []byte) int {
	// Only zstd can be missing from a handshake, and the range coder would take its frames for something.
	if bytes.HasPrefix(src, zstdMagic) != (c == Zstd) {
		return 0
	}
	switch c {
	case Range:
		coder := rangeCoders.Get().(*rangecoder.Coder)
		defer rangeCoders.Put(coder)
		return coder.Decompress(dst, src)
	case FastLZ:
		return expandFastLZ(dst, src)
	case Zlib:
		return expandZlib(dst, src)
	case Zstd:
		decoder := zstdDecoders.Get().(*zstd.Decoder)
		defer zstdDecoders.Put(decoder)
		if plain, err := decoder.DecodeAll(src, dst[:0:len(dst)]); err == nil {
			return fit(dst, plain)
		}
		return 0
	default:
		return 0
	}
}

func expandZlib(dst, src []byte) (n int) {
	var err error
	r, pooled := zlibReaders.Get().(io.ReadCloser)
	if pooled {
		err = r.(zlib.Resetter).Reset(bytes.NewReader(src), nil)
	} else if r, err = zlib.NewReader(bytes.NewReader(src)); err != nil {
		return 0
	}
	defer zlibReaders.Put(r)
	for err == nil && n < len(dst) {
		var read int
		read, err = r.Read(dst[n:])
		n += read
	}
	if err == nil { // dst is full, so the stream must end here
		if extra, end := r.Read(make([]byte, 1)); extra == 0 {
			err = end
		}
	}
	if !errors.Is(err, io.EOF) {
		return 0
	}
	return n
}

func fit(dst, result []byte) int {
	if len(result) > len(dst) {
		return 0
	}
	return copy(dst, result)
}
