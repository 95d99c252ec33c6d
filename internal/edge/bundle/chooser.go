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

// allowance is the lossless.Lesson.Work that a second of coding may take: so much, and more for each byte up to some rate.
type allowance struct {
	base, perByte, upTo float64
	hasty               bool // whatever is left of it
}

func (a allowance) at(rate float64) float64 { return a.base + a.perByte*min(rate, a.upTo) }

// chooser picks each bundle's method: the best that the allowance pays for, and none for what does not shrink.
type chooser struct {
	allowance allowance
	work      float64 // saved up
	rate      float64 // plain bytes a second, lately
	at        time.Duration
	// By method, lately: the work for a byte, and the ratio of plain to coded.
	workPerByte, ratio [4]float64
	mixed              int // bytes, up to the apprenticeship

	failures, pause int
}

func newChooser(now time.Duration, a allowance) chooser {
	return chooser{
		allowance: a, work: a.base * savedAllowance.Seconds(), at: now, ratio: [4]float64{1, 1, 1, 1},
		workPerByte: [4]float64{lossless.Mixed: 100, lossless.Hasty: 30, lossless.Zstd: 5},
	}
}

// choose returns the method for the next bundle, when so many bytes are waiting, and how many
// of them are likely to fill a datagram. Trying too many costs a second attempt.
func (c *chooser) choose(now time.Duration, waiting, datagram int) (method lossless.Method, bytes int) {
	elapsed, allowed := (now - c.at).Seconds(), c.allowance.at(c.rate)
	depth := allowed * savedAllowance.Seconds()
	c.work, c.rate, c.at = min(c.work+allowed*elapsed, depth), c.rate/(1+elapsed), now
	fill := func(method lossless.Method) int {
		return min(int(float64(datagram)*max(c.ratio[method]*0.92, 1)), lossless.MostPlain)
	}
	switch {
	case c.pause > 0:
		c.pause--
	case !c.allowance.hasty && c.work-c.workPerByte[lossless.Mixed]*float64(waiting) >= depth/4:
		method = lossless.Mixed
	case c.work >= c.workPerByte[lossless.Hasty]*float64(min(waiting, fill(lossless.Hasty))):
		method = lossless.Hasty
	case waiting >= leastForZstd:
		method = lossless.Zstd
	}
	return method, fill(method)
}

// judge reports whether the result of a method should be sent.
func (c *chooser) judge(method lossless.Method, plain, coded, work int) bool {
	if method == lossless.Plain {
		return true
	}
	if method == lossless.Zstd { // which is never refused, so its debt is bounded
		c.work = max(c.work-c.workPerByte[method]*float64(plain), min(c.work, 0))
	} else {
		c.work -= float64(work)
		c.workPerByte[method] += (float64(work)/float64(plain) - c.workPerByte[method]) * min(float64(plain)/2000, 0.5)
	}
	// A small bundle says little about a full one.
	c.ratio[method] += (min(float64(plain)/float64(coded), 30) - c.ratio[method]) * min(float64(coded)/500+0.05, 0.6)
	if c.rate += float64(plain); method != lossless.Zstd && c.mixed < apprenticeship {
		c.mixed += plain
		return true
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
