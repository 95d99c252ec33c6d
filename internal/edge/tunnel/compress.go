package tunnel

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"snaprelay/frame/compress"
)

// The ways to compress messages.
const (
	Zstd         = compress.Zstd
	S2           = compress.S2
	Uncompressed = compress.None
)

const (
	// mostExpanded bounds what one message or piece may decompress to.
	mostExpanded = 2 << 20
	// leastCompressed is the size below which nothing gets smaller.
	leastCompressed = 12
)

var (
	zstdMagic = []byte{0x28, 0xB5, 0x2F, 0xFD}

	errExpands = fmt.Errorf("it expands to more than %d bytes", mostExpanded)
)

// compressor treats each message on its own, so one serves any number of connections at once.
type compressor interface {
	// compress may use the room of scratch for its result.
	compress(scratch, plain []byte) []byte
	expand(packed []byte) ([]byte, error)
}

// Compressing returns the welcome with a compression, and with a dictionary unless that is empty.
// The connections that are accepted with the result share one set of encoders and decoders.
func (w Welcome) Compressing(method string, dictionary []byte) (_ Welcome, err error) {
	if method == "" || method == Uncompressed {
		w.Compression, w.Dictionary, w.compressor = "", nil, nil
		return w, nil
	}
	w.Compression, w.Dictionary = method, dictionary
	var content []byte
	if len(dictionary) > 0 {
		if content, err = compress.DictionaryContent(dictionary); err != nil {
			return w, fmt.Errorf("the dictionary %w", err)
		}
	}
	switch w.sample = content; method {
	case Zstd:
		w.compressor, err = newZstd(dictionary, content)
	case S2:
		w.compressor = newS2(content)
	default:
		err = fmt.Errorf("the compression %.40q is unknown", method)
	}
	return w, err
}

// zstdCompressor makes zstd frames without their magic number, which would cost a short message its gain.
type zstdCompressor struct {
	zstdEncoder
	decoder *zstd.Decoder
}

func newZstd(dictionary, content []byte) (compressor, error) {
	decoding := []zstd.DOption{zstd.WithDecoderMaxMemory(mostExpanded), zstd.WithDecoderConcurrency(0)}
	if len(content) < len(dictionary) {
		decoding = append(decoding, zstd.WithDecoderDicts(dictionary))
	} else if len(dictionary) > 0 {
		decoding = append(decoding, zstd.WithDecoderDictRaw(0, dictionary))
	}
	// Without a stream, neither starts a goroutine or needs closing.
	encoder, err := newZstdEncoder(dictionary, content)
	if err != nil {
		return nil, err
	}
	decoder, err := zstd.NewReader(nil, decoding...)
	return zstdCompressor{encoder, decoder}, err
}

func (z zstdCompressor) expand(packed []byte) ([]byte, error) {
	plain, err := z.decoder.DecodeAll(bytes.Join([][]byte{zstdMagic, packed}, nil), nil)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || len(plain) > mostExpanded {
		return nil, errExpands
	}
	return plain, err
}

// s2Compressor makes S2 blocks.
type s2Compressor struct {
	encode func(scratch, plain []byte) []byte
	decode func(scratch, packed []byte) ([]byte, error)
}

//nolint:staticcheck // S2 is part of the protocol, and its successor has another format
func newS2(content []byte) compressor {
	if len(content) == 0 {
		return s2Compressor{s2.Encode, s2.Decode}
	}
	// S2 takes the last 64 KiB, which is where a trainer puts what is most common.
	d := s2.MakeDict(bytes.Clone(content), nil)
	return s2Compressor{d.Encode, d.Decode}
}

func (s s2Compressor) compress(scratch, plain []byte) []byte {
	return s.encode(scratch[:cap(scratch)], plain)
}

func (s s2Compressor) expand(packed []byte) ([]byte, error) {
	if size, err := s2.DecodedLen(packed); err != nil {
		return nil, err
	} else if size > mostExpanded {
		return nil, errExpands
	}
	return s.decode(nil, packed)
}
