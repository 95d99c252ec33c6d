package zstdlite

import (
	"math/bits"
	"slices"
)

// The format's predefined codes, in the order of literal length, match length and offset.
var alphabets = [3]*alphabet{
	newAlphabet(6, 0,
		slices.Concat(make([]int, 16), []int{1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}),
		[]int{4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1}),
	newAlphabet(6, 3,
		slices.Concat(make([]int, 32), []int{1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}),
		slices.Concat([]int{1, 4, 3, 2, 2, 2, 2, 2, 2}, slices.Repeat([]int{1}, 37))),
	newAlphabet(5, 1,
		[]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28},
		slices.Concat([]int{1, 1, 1, 1, 1, 1, 2, 2, 2}, slices.Repeat([]int{1}, 15))),
}

// alphabet codes a number as a symbol and some extra bits.
type alphabet struct {
	stateBits int
	extraBits []int // by symbol
	least     []int // likewise
	// steps[symbol][next] is the decoder's state that yields the symbol and can go on to next.
	steps [][64]step
}

type step struct{ state, bits uint8 }

// newAlphabet takes each symbol's share of the states. Those past the end of shares have "less than one".
func newAlphabet(stateBits, least int, extraBits, shares []int) *alphabet {
	a := &alphabet{stateBits: stateBits, extraBits: extraBits, steps: make([][64]step, len(extraBits))}
	size, at := 1<<stateBits, 0
	symbols, counts, common := make([]int, size), make([]int, len(extraBits)), size-(len(extraBits)-len(shares))
	for symbol, extra := range extraBits {
		a.least, least = append(a.least, least), least+1<<extra
		if symbol >= len(shares) {
			symbols[size-1-(symbol-len(shares))], counts[symbol] = symbol, 1
			continue
		}
		counts[symbol] = shares[symbol]
		for range shares[symbol] {
			symbols[at] = symbol
			for again := true; again; again = at >= common {
				at = (at + size/2 + size/8 + 3) % size
			}
		}
	}
	for state, symbol := range symbols {
		width := stateBits + 1 - bits.Len(uint(counts[symbol]))
		for i := range 1 << width {
			a.steps[symbol][counts[symbol]<<width-size+i] = step{uint8(state), uint8(width)}
		}
		counts[symbol]++
	}
	return a
}

func (a *alphabet) symbol(value int) int {
	symbol, exact := slices.BinarySearch(a.least, value)
	if !exact {
		symbol--
	}
	return symbol
}

// appendSequences writes the last first, because the decoder reads from the end.
func appendSequences(dst []byte, sequences []sequence) []byte {
	const long, predefined, repeatCodes = 0x7F00, 0, 3
	switch n := len(sequences); {
	case n < 128:
		dst = append(dst, byte(n))
	case n < long:
		dst = append(dst, byte(n>>8+128), byte(n))
	default:
		dst = append(dst, 255, byte(n-long), byte((n-long)>>8))
	}
	w := bitWriter{bytes: append(dst, predefined)}
	var states, symbols [3]int
	for i, s := range slices.Backward(sequences) {
		values := [3]int{s.literals, s.length, s.offset + repeatCodes}
		for k, a := range slices.Backward(alphabets[:]) {
			symbols[k] = a.symbol(values[k])
			step := a.steps[symbols[k]][states[k]]
			if i < len(sequences)-1 {
				w.write(states[k], int(step.bits))
			}
			states[k] = int(step.state)
		}
		for k, a := range alphabets {
			w.write(values[k]-a.least[symbols[k]], a.extraBits[symbols[k]])
		}
	}
	for _, k := range [3]int{1, 2, 0} {
		w.write(states[k], alphabets[k].stateBits)
	}
	w.write(1, 8) // the mark of the end, and what fills its byte
	return w.bytes
}

type bitWriter struct {
	bytes   []byte
	pending uint64
	count   int
}

// write takes the low bits of value.
func (w *bitWriter) write(value, bits int) {
	w.pending |= uint64(value) & (1<<bits - 1) << w.count
	for w.count += bits; w.count >= 8; w.count -= 8 {
		w.bytes, w.pending = append(w.bytes, byte(w.pending)), w.pending>>8
	}
}
