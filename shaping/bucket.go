package shaping

import "time"

// bucket is a token bucket that may be overdrawn. Sending is allowed while it
// is out of debt, so a packet of any size can leave, and is paid for afterwards.
type bucket struct {
	rate    float64 // bytes a second
	depth   float64
	tokens  float64
	at      time.Time
	stepped bool    // time adds nothing; its owner grants credit
	awaited bool    // a sender is waiting for the debt to be paid
	missed  float64 // what overflowed because that sender's turn came late
}

func (b *bucket) refill(now time.Time) {
	if elapsed := now.Sub(b.at); elapsed > 0 {
		if b.at = now; !b.stepped {
			earned := b.tokens + b.rate*elapsed.Seconds()
			if b.tokens = min(earned, b.depth); b.awaited {
				b.missed += earned - b.tokens
			}
		}
	}
}

// endWait pays for what was charged during a wait with the credit that the wait missed. If turns
// are always late, the leads that pile up in between would otherwise leave a new debt each time.
func (b *bucket) endWait() {
	if b.missed > 0 {
		b.tokens = min(b.tokens+b.missed, b.depth)
	}
	b.awaited, b.missed = false, 0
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
