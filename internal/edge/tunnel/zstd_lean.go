//go:build lean

package tunnel

import "snaprelay/internal/edge/zstdlite"

// mostHistory bounds the work for a message, since the encoder reads its history afresh. A trainer puts what is most common last.
const mostHistory = 16 << 10

type zstdEncoder struct{ header, history []byte }

func newZstdEncoder(dictionary, content []byte) (zstdEncoder, error) {
	const namesDictionary = 3
	header := []byte{0, zstdlite.WindowDescriptor}
	if len(content) < len(dictionary) {
		header = append([]byte{namesDictionary, zstdlite.WindowDescriptor}, dictionary[4:8]...)
	}
	return zstdEncoder{header, content[max(0, len(content)-mostHistory):]}, nil
}

func (z zstdEncoder) compress(scratch, plain []byte) []byte {
	return zstdlite.AppendBlocks(append(scratch[:0], z.header...), z.history, plain)
}
