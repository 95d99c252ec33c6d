package bundle

import (
	"time"

	"snaprelay/internal/edge/lossless"
)

const (
	// savedAllowance is how much unused allowance may be saved up, which bounds the delay that mixing adds to one flush.
	savedAllowance = 200 * time.Millisecond
	// leastForZstd is the size below which zstd's own framing takes all that it saves.
	leastForZstd = 48
	// A model that knows nothing makes things a little larger, and can learn only from what it has coded.
	apprenticeship = 2 << 10
	// After failuresToPause bundles that did not shrink, only one in so many is tried, up to longestPause.
	failuresToPause, longestPause = 4, 64
)

// chooser picks each bundle's method: mixing while the allowance lasts, zstd beyond it, and neither for what does not shrink.
type chooser struct {
	allowance   float64 // work a second
	work        float64 // saved up
	at          time.Duration
	workPerByte float64
	ratio       float64 // of plain to coded, lately
	mixed       int     // bytes, up to the apprenticeship

	failures, pause int
}

func newChooser(now time.Duration, allowance int) chooser {
	return chooser{allowance: float64(allowance), work: float64(allowance) * savedAllowance.Seconds(), at: now, workPerByte: 40, ratio: 1}
}

// room returns how many bytes of entries are likely to fill a datagram. Trying too many costs a second attempt.
func (c *chooser) room(datagram int) int {
	return min(int(float64(datagram)*max(c.ratio*0.92, 1)), lossless.MostPlain)
}

func (c *chooser) choose(now time.Duration, plain int) lossless.Method {
	c.work, c.at = min(c.work+c.allowance*(now-c.at).Seconds(), c.allowance*savedAllowance.Seconds()), now
	switch {
	case c.pause > 0:
		c.pause--
		return lossless.Plain
	case c.work >= c.workPerByte*float64(plain):
		return lossless.Mixed
	case plain >= leastForZstd:
		return lossless.Zstd
	}
	return lossless.Plain
}

// judge reports whether the result of a method should be sent.
func (c *chooser) judge(method lossless.Method, plain, coded, work int) bool {
	c.ratio += (min(float64(plain)/float64(coded), 30) - c.ratio) / 2
	if method == lossless.Plain {
		return true
	}
	if method == lossless.Mixed {
		c.work -= float64(work)
		c.workPerByte += (float64(work)/float64(plain) - c.workPerByte) / 4
		if c.mixed < apprenticeship {
			c.mixed += plain
			return true
		}
	}
	if coded < plain-1 {
		c.failures = 0
		return true
	}
	if c.failures++; c.failures >= failuresToPause {
		c.pause = min(c.failures*2, longestPause)
	}
	return false
}
