package webrtc

import (
	"time"

	"snaprelay/adapters/webrtc/dialect"
)

// allowance paces reliable messages for a receiver that drops what its buffer cannot hold, and has no way to say so.
// The zero value allows everything.
type allowance struct {
	dialect.Pace
	owed float64
	at   time.Time
}

func (a *allowance) owedAt(now time.Time) float64 {
	return max(a.owed-a.Rate*now.Sub(a.at).Seconds(), 0)
}

func (a *allowance) spent(now time.Time) bool { return a.Rate > 0 && a.owedAt(now) >= a.Burst }

func (a *allowance) charge(now time.Time, bytes int) {
	a.owed, a.at = a.owedAt(now)+float64(bytes+a.Entry), now
}
