package shaping

import "time"

// bucket is a token bucket that may be overdrawn. Sending is allowed while it
// is out of debt, so a packet of any size can leave, and is paid for afterwards.
type bucket struct {
	rate    float64 // bytes a second
	depth   float64
	tokens  float64
	at      time.Time
	stepped bool // time adds nothing; its owner grants credit
}

func (b *bucket) refill(now time.Time) {
	if elapsed := now.Sub(b.at); elapsed > 0 {
		if b.at = now; !b.stepped {
			b.tokens = min(b.tokens+b.rate*elapsed.Seconds(), b.depth)
		}
	}
}

func (b *bucket) charge(bytes int) { b.tokens -= float64(bytes) }

func (b *bucket) solvent() bool { return b.tokens >= 0 }

// solventAt returns when the debt will have been paid.
func (b *bucket) solventAt() time.Time {
	return b.at.Add(time.Duration(max(-b.tokens, 0)/b.rate*float64(time.Second)) + time.Microsecond)
}

// earnedBy returns how much could be spent from now on, and be paid for at t.
func (b *bucket) earnedBy(t time.Time) int {
	return int(b.tokens + b.rate*max(t.Sub(b.at).Seconds(), 0))
}
