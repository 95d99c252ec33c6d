// Package compress names the ways in which a listener with frames compresses messages, and checks their dictionaries.
package compress

import (
	"bytes"
	"fmt"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

// The values of message_compression.
const (
	Zstd = "zstd"
	S2   = "s2"
	None = "none"
)

// MaxDictionaryBytes leaves room for what zstd --train makes by default.
const MaxDictionaryBytes = 128 << 10

var trainedMagic = []byte{0x37, 0xA4, 0x30, 0xEC}

// DictionaryContent accepts a trained zstd dictionary, which is longer than its content, or any other bytes as raw content.
// Its errors continue a sentence that starts with the dictionary's name.
func DictionaryContent(dictionary []byte) ([]byte, error) {
	if len(dictionary) > MaxDictionaryBytes {
		return nil, fmt.Errorf("is larger than %d KiB", MaxDictionaryBytes>>10)
	}
	content := dictionary
	if bytes.HasPrefix(dictionary, trainedMagic) {
		trained, err := zstd.InspectDictionary(dictionary)
		if err != nil {
			return nil, fmt.Errorf("starts as a trained zstd dictionary does, and is damaged: %w", err)
		}
		content = trained.Content()
	}
	if len(content) < s2.MinDictSize {
		return nil, fmt.Errorf("holds fewer than %d bytes", s2.MinDictSize)
	}
	return content, nil
}
