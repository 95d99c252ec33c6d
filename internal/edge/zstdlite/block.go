// Package zstdlite writes zstd (RFC 8878) with little code, for the browser, where a full encoder
// would add much to the download. It finds repeats, and leaves the other bytes as they are.
package zstdlite

import (
	"encoding/binary"
	"slices"
)

const (
	// WindowDescriptor states the window in a frame's header.
	WindowDescriptor = 9 << 3

	window     = 512 << 10
	mostBlock  = 128 << 10
	leastMatch = 4
	hashBits   = 13

	rawBlock        = 0
	compressedBlock = 2
)

// sequence is some literals, and then a repeat of what lies offset bytes back.
type sequence struct{ literals, length, offset int }

// AppendBlocks appends all of a frame that follows its header. history is the end of the frame's dictionary, or empty.
func AppendBlocks(dst, history, plain []byte) []byte {
	history = history[max(0, len(history)-(window-mostBlock)):]
	for {
		block := plain[:min(len(plain), mostBlock)]
		plain = plain[len(block):]
		if dst = appendBlock(dst, history, block, len(plain) == 0); len(plain) == 0 {
			return dst
		}
		history = block
	}
}

func appendBlock(dst, history, block []byte, last bool) []byte {
	start, kind := len(dst)+3, compressedBlock
	dst = append(dst, 0, 0, 0)
	literals, sequences := findRepeats(slices.Concat(history, block), len(history))
	if len(sequences) > 0 {
		dst = appendSequences(appendLiterals(dst, literals), sequences)
	}
	if len(sequences) == 0 || len(dst)-start >= len(block) {
		dst, kind = append(dst[:start], block...), rawBlock
	}
	header := (len(dst)-start)<<3 | kind<<1
	if last {
		header |= 1
	}
	dst[start-3], dst[start-2], dst[start-1] = byte(header), byte(header>>8), byte(header>>16)
	return dst
}

// findRepeats splits data[from:], taking at each place the latest earlier one that starts alike.
func findRepeats(data []byte, from int) (literals []byte, sequences []sequence) {
	var latest [1 << hashBits]int32
	for at := 0; at+leastMatch <= len(data); at++ {
		word := binary.LittleEndian.Uint32(data[at:])
		slot := &latest[word*2654435761>>(32-hashBits)]
		earlier := int(*slot)
		if *slot = int32(at); at < from || earlier == at || binary.LittleEndian.Uint32(data[earlier:]) != word {
			continue
		}
		start, end, offset := at, at+leastMatch, at-earlier
		for start > max(from, offset) && data[start-1] == data[start-1-offset] {
			start--
		}
		for end < len(data) && data[end] == data[end-offset] {
			end++
		}
		literals, sequences = append(literals, data[from:start]...), append(sequences, sequence{start - from, end - start, offset})
		from = end
	}
	return append(literals, data[from:]...), sequences
}

func appendLiterals(dst, literals []byte) []byte {
	switch n := len(literals); {
	case n < 1<<5:
		dst = append(dst, byte(n<<3))
	case n < 1<<12:
		dst = append(dst, byte(n<<4|0b0100), byte(n>>4))
	default:
		dst = append(dst, byte(n<<4|0b1100), byte(n>>4), byte(n>>12))
	}
	return append(dst, literals...)
}
