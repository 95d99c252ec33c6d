package libenet

// #include "glue.h"
import "C"

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"unsafe"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// Compression names a codec for whole datagrams. Both ends must use the same one.
type Compression uint8

// The codecs. Zlib and Zstd are as Godot has them: one stream or frame for each datagram.
const (
	Uncompressed Compression = iota
	Range                    // ships with libenet
	Zlib
	Zstd
	FastLZ // recognised, but not supported
)

func (c Compression) String() string {
	return [...]string{"none", "range", "zlib", "zstd", "FastLZ"}[c]
}

func (c Compression) install(host *C.ENetHost) bool {
	switch c {
	case Range:
		return bool(C.glue_use_range_coder(host))
	case Zlib, Zstd:
		C.glue_use_codec(host, C.uintptr_t(c))
		return true
	default:
		return c == Uncompressed
	}
}

// recognise names the codec of a compressed datagram by the start of its body.
// The range coder has no mark, and FastLZ can be told from it only in a handshake.
func recognise(body []byte) Compression {
	const longestLiteral, zlibMethod = 31, 0x78
	switch {
	case bytes.HasPrefix(body, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		return Zstd
	case len(body) < 3:
		return Range
	case body[0] == zlibMethod && (zlibMethod<<8|int(body[1]))%31 == 0:
		return Zlib
	case body[0] <= longestLiteral && (body[1] == requestCommand || body[1] == answerCommand) && body[2] == requestChannel:
		return FastLZ
	default:
		return Range
	}
}

// zlibLevel is the lowest that shrinks a handshake, which makes a mismatch show at once.
const zlibLevel = 7

// No codec keeps anything from one datagram to the next, so all hosts share them.
var (
	zlibWriters = sync.Pool{New: func() any { return valid(zlib.NewWriterLevel(nil, zlibLevel)) }}
	zlibReaders sync.Pool
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		return valid(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithSingleSegment(true), zstd.WithWindowSize(MaxMTU), zstd.WithAllLitEntropyCompression(true)))
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		return valid(zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(1<<20)))
	})
)

// valid is for constructors that fail only on wrong options.
func valid[T any](codec T, err error) T {
	if err != nil {
		panic(err)
	}
	return codec
}

// compress codes src into dst with Zlib or Zstd, and returns the length, or 0 if the result does not fit.
func (c Compression) compress(dst, src []byte) int {
	var packed []byte
	if c == Zstd {
		packed = zstdEncoder().EncodeAll(src, dst[:0:len(dst)])
	} else {
		w, buffer := zlibWriters.Get().(*zlib.Writer), bytes.NewBuffer(dst[:0:len(dst)])
		w.Reset(buffer)
		_, _ = w.Write(src) // a Buffer takes everything
		_ = w.Close()
		packed = buffer.Bytes()
		zlibWriters.Put(w)
	}
	return fit(dst, packed)
}

// decompress is the reverse. It also returns 0 if src is malformed.
func (c Compression) decompress(dst, src []byte) int {
	if c == Zstd {
		plain, err := zstdDecoder().DecodeAll(src, dst[:0:len(dst)])
		if err != nil {
			return 0
		}
		return fit(dst, plain)
	}
	source := bytes.NewReader(src)
	var err error
	r, pooled := zlibReaders.Get().(io.ReadCloser)
	if pooled {
		err = r.(zlib.Resetter).Reset(source, nil)
	} else if r, err = zlib.NewReader(source); err != nil {
		return 0
	}
	n := 0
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
	if zlibReaders.Put(r); !errors.Is(err, io.EOF) {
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

//export glueCode
func glueCode(codec C.uintptr_t, packing C.bool, src *C.enet_uint8, size C.size_t, dst *C.enet_uint8, room C.size_t) C.size_t {
	// The libraries keep references to their buffers, so those must be Go's.
	scratch := scratches.Get().(*[2][MaxMTU]byte)
	defer scratches.Put(scratch)
	in, out := scratch[0][:copy(scratch[0][:], unsafe.Slice((*byte)(src), size))], scratch[1][:min(room, MaxMTU)]
	code := Compression(codec).decompress
	if packing {
		code = Compression(codec).compress
	}
	return C.size_t(copy(unsafe.Slice((*byte)(dst), room), out[:code(out, in)]))
}

var scratches = sync.Pool{New: func() any { return new([2][MaxMTU]byte) }}
