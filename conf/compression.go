package conf

import "errors"

var codecs = oneOf("none", "range", "zlib", "zstd")

var compression = syntax[string]{codecs.expected, func(text string) (string, error) {
	if fold(text) == "fastlz" {
		return "", errors.New("is not supported: the relay has no FastLZ codec; set the game and the relay to " + codecs.expected)
	}
	return codecs.parse(text)
}, codecs.format}

// ParseCompression reads the name of an ENet datagram compressor.
func ParseCompression(text string) (string, error) { return compression.parseAlone(text) }
