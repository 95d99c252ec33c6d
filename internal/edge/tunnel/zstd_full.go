//go:build !lean

package tunnel

import (
	"github.com/klauspost/compress/zstd"

	"snaprelay/frame/compress"
)

type zstdEncoder struct{ encoder *zstd.Encoder }

func newZstdEncoder(dictionary, content []byte) (zstdEncoder, error) {
	options := []zstd.EOption{zstd.WithEncoderCRC(false), zstd.WithWindowSize(2 * compress.MaxDictionaryBytes), zstd.WithLowerEncoderMem(true)}
	if len(content) < len(dictionary) {
		options = append(options, zstd.WithEncoderDict(dictionary))
	} else if len(dictionary) > 0 {
		options = append(options, zstd.WithEncoderDictRaw(0, dictionary))
	}
	encoder, err := zstd.NewWriter(nil, options...)
	return zstdEncoder{encoder}, err
}

func (z zstdEncoder) compress(scratch, plain []byte) []byte {
	whole := z.encoder.EncodeAll(plain, scratch[:0])
	return append(whole[:0], whole[len(zstdMagic):]...)
}
