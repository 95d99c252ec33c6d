package conf

import (
	"errors"

	"snaprelay/conf/keys"
)

var codecs = keys.OneOf("none", "range", "zlib", "zstd")

var compression = keys.Syntax[string]{Expected: codecs.Expected, Parse: func(text string) (string, error) {
	if keys.Fold(text) == "fastlz" {
		return "", errors.New("is not supported: the relay has no FastLZ codec; set the game and the relay to " + codecs.Expected)
	}
	return codecs.Parse(text)
}, Format: codecs.Format}

// ParseCompression reads the name of an ENet datagram compressor.
func ParseCompression(text string) (string, error) { return compression.ParseAlone(text) }
