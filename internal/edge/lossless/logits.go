package lossless

import "snaprelay/internal/edge/arithmetic"

const certain = arithmetic.Certain

// Mixing works on the logarithms of odds, in 256ths, up to this.
const mostLogit = 10<<8 - 1

var (
	probabilities [2*mostLogit + 1]uint16 // by logit, from the lowest
	logits        [1 << 12]int16          // by a probability's top bits
)

// The tables are made with integers, so that every platform has the same.
func init() {
	const one, step = 1 << 32, 4278222805 // e to the power of -1/256
	odds := uint64(one)
	for logit := range mostLogit + 1 {
		p := min(certain*one/(one+odds), certain-3)
		probabilities[mostLogit+logit], probabilities[mostLogit-logit] = uint16(p), uint16(certain-p)
		odds = odds * step >> 32
	}
	index := 0
	for top := range logits {
		for int(probabilities[index]) < top<<4+8 {
			index++
		}
		logits[top] = int16(index - mostLogit)
	}
}
