package pipeline

import (
	"time"

	"snaprelay/internal/edge/motion"
)

// Rounding saves about two bytes on a number, and a packet with its acknowledgement costs about a dozen. So with very
// few numbers in a burst it cannot win. With some more it may, but trying costs bytes, which a short visit would not earn back.
const (
	leastNumbers, sureNumbers = 8, 20
	shortVisit                = 30 * time.Second
	// densityMemory is over how many bursts their numbers are averaged.
	densityMemory = 32
)

// density follows how many numbers of motion the host sends at a time.
type density struct {
	mean, burst  float64
	began, heard time.Time
}

// sparse takes in a message, and reports whether there is too little motion for packets to pay.
func (d *density) sparse(now time.Time, m *motion.Message) bool {
	if d.began.IsZero() {
		d.began = now
	} else if now.Sub(d.heard) > burstGap {
		d.mean, d.burst = d.mean+(d.burst-d.mean)/densityMemory, 0
	}
	for i := range m.Pieces {
		if p := &m.Pieces[i]; p.Since == 0 || p.Since > burstGap { // a host that has stalled sends many rounds at once
			d.burst += float64(p.Numbers())
		}
	}
	if d.heard = now; d.burst >= 2*sureNumbers {
		d.mean = max(d.mean, d.burst)
	}
	return d.mean < leastNumbers || d.mean < sureNumbers && now.Sub(d.began) < shortVisit
}
