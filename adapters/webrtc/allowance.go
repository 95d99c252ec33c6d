package webrtc

import "time"

// allowance paces reliable messages for a receiver that drops what its buffer cannot hold, and has no way to say so.
// The zero value allows everything.
type allowance struct {
	burst, rate float64 // bytes, and bytes a second
	entry       int     // what each message costs beyond its bytes

	owed float64
	at   time.Time
}

func (a *allowance) owedAt(now time.Time) float64 {
	return max(a.owed-a.rate*now.Sub(a.at).Seconds(), 0)
}

func (a *allowance) spent(now time.Time) bool { return a.rate > 0 && a.owedAt(now) >= a.burst }

func (a *allowance) charge(now time.Time, bytes int) {
	a.owed, a.at = a.owedAt(now)+float64(bytes+a.entry), now
}
