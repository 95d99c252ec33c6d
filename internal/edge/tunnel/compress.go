package tunnel

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

// The ways to compress messages.
const (
	Zstd         = "zstd"
	S2           = "s2"
	Uncompressed = "none"
)

const (
	// MaxDictionaryBytes leaves room for what zstd --train makes by default.
	MaxDictionaryBytes = 128 << 10
	// mostExpanded bounds what one message or piece may decompress to.
	mostExpanded = 2 << 20
	// leastCompressed is the size below which nothing gets smaller.
	leastCompressed = 12
)

var (
	zstdMagic       = []byte{0x28, 0xB5, 0x2F, 0xFD}
	dictionaryMagic = []byte{0x37, 0xA4, 0x30, 0xEC}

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
	if err := CheckDictionary(dictionary); err != nil && len(dictionary) > 0 {
		return w, fmt.Errorf("the dictionary %w", err)
	}
	switch method {
	case Zstd:
		w.compressor, err = newZstd(dictionary)
	case S2:
		w.compressor, err = newS2(dictionary)
	default:
		err = fmt.Errorf("the compression %.40q is unknown", method)
	}
	return w, err
}

// CheckDictionary accepts a trained zstd dictionary, or any other bytes as raw content.
// Its errors continue a sentence that starts with the dictionary's name.
func CheckDictionary(dictionary []byte) error {
	if len(dictionary) > MaxDictionaryBytes {
		return fmt.Errorf("is larger than %d KiB", MaxDictionaryBytes>>10)
	}
	content, err := contentOf(dictionary)
	if err != nil {
		return fmt.Errorf("starts as a trained zstd dictionary does, and is damaged: %w", err)
	}
	if len(content) < s2.MinDictSize {
		return fmt.Errorf("holds fewer than %d bytes", s2.MinDictSize)
	}
	return nil
}

func contentOf(dictionary []byte) ([]byte, error) {
	if !bytes.HasPrefix(dictionary, dictionaryMagic) {
		return dictionary, nil
	}
	trained, err := zstd.InspectDictionary(dictionary)
	if err != nil {
		return nil, err
	}
	return trained.Content(), nil
}

// zstdCompressor makes zstd frames without their magic number, which would cost a short message its gain.
type zstdCompressor struct {
	encoder *zstd.Encoder
	decoder *zstd.Decoder
}

func newZstd(dictionary []byte) (compressor, error) {
	encoding := []zstd.EOption{zstd.WithEncoderCRC(false), zstd.WithWindowSize(2 * MaxDictionaryBytes), zstd.WithLowerEncoderMem(true)}
	decoding := []zstd.DOption{zstd.WithDecoderMaxMemory(mostExpanded), zstd.WithDecoderConcurrency(0)}
	if bytes.HasPrefix(dictionary, dictionaryMagic) {
		encoding, decoding = append(encoding, zstd.WithEncoderDict(dictionary)), append(decoding, zstd.WithDecoderDicts(dictionary))
	} else if len(dictionary) > 0 {
		encoding, decoding = append(encoding, zstd.WithEncoderDictRaw(0, dictionary)), append(decoding, zstd.WithDecoderDictRaw(0, dictionary))
	}
	// Without a stream, neither starts a goroutine or needs closing.
	encoder, err := zstd.NewWriter(nil, encoding...)
	if err != nil {
		return nil, err
	}
	decoder, err := zstd.NewReader(nil, decoding...)
	return zstdCompressor{encoder, decoder}, err
}

func (z zstdCompressor) compress(scratch, plain []byte) []byte {
	whole := z.encoder.EncodeAll(plain, scratch[:0])
	return append(whole[:0], whole[len(zstdMagic):]...)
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
func newS2(dictionary []byte) (compressor, error) {
	if len(dictionary) == 0 {
		return s2Compressor{s2.Encode, s2.Decode}, nil
	}
	content, err := contentOf(dictionary)
	if err != nil {
		return nil, err
	}
	// S2 takes the last 64 KiB, which is where a trainer puts what is most common.
	d := s2.MakeDict(bytes.Clone(content), nil)
	return s2Compressor{d.Encode, d.Decode}, nil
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
