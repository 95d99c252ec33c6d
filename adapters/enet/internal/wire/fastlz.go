package wire

import "slices"

// A FastLZ block of level 1 is a series of items. The top three bits of an
// item's first byte are zero for literals, and otherwise the length of a copy.
const (
	longestLiterals = 32
	shortestCopy    = 3
	longCopy        = 9 // from here on, the length has a byte of its own
	longestCopy     = longCopy + 255
)

// appendFastLZ compresses one datagram's body, which is short enough for a copy to reach any of it.
func appendFastLZ(dst, src []byte) []byte {
	const hashBits = 11
	var seen [1 << hashBits]uint16 // where some three bytes last stood, plus one
	literals := 0
	// FastLZ's own encoder ends in literals, so its decoder has never had to end in anything else.
	for at, end := 0, len(src)-2; at+shortestCopy <= end; {
		entry := &seen[(uint32(src[at])|uint32(src[at+1])<<8|uint32(src[at+2])<<16)*2654435761>>(32-hashBits)]
		from, length := int(*entry)-1, 0
		*entry = uint16(at + 1)
		for from >= 0 && length < min(longestCopy, end-at) && src[from+length] == src[at+length] {
			length++
		}
		if length < shortestCopy {
			at++
			continue
		}
		back := at - from - 1
		dst = append(appendLiterals(dst, src[literals:at]), byte((min(length, longCopy)-2)<<5|back>>8))
		if length >= longCopy {
			dst = append(dst, byte(length-longCopy))
		}
		dst = append(dst, byte(back))
		at += length
		literals = at
	}
	return appendLiterals(dst, src[literals:])
}

func appendLiterals(dst, literals []byte) []byte {
	for run := range slices.Chunk(literals, longestLiterals) {
		dst = append(append(dst, byte(len(run)-1)), run...)
	}
	return dst
}

// expandFastLZ returns the length, or 0 if src is malformed or the result does not fit.
func expandFastLZ(dst, src []byte) (n int) {
	for len(src) > 0 {
		kind, low := int(src[0]>>5), int(src[0]&31)
		if src = src[1:]; kind == 0 {
			if low >= min(len(src), len(dst)-n) {
				return 0
			}
			n, src = n+copy(dst[n:], src[:low+1]), src[low+1:]
			continue
		}
		length := kind + 2
		if length == longCopy && len(src) > 0 {
			length, src = length+int(src[0]), src[1:]
		}
		if len(src) == 0 {
			return 0
		}
		back := low<<8 + int(src[0]) + 1
		if src = src[1:]; back > n || length > len(dst)-n {
			return 0
		}
		for end := n + length; n < end; n++ {
			dst[n] = dst[n-back]
		}
	}
	return n
}
