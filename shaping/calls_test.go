package shaping

import (
	"encoding/binary"
	"fmt"
	"testing"
	"time"

	"snaprelay/world"
)

// callBesideState forwards unreliable calls that take a share of the rate, beside more state than can leave.
// It returns the longest wait of those that were made after settle.
func (r *rig) callBesideState(hertz int, share float64, settle time.Duration) (longest time.Duration) {
	const size = 100
	step, owed := time.Second/time.Duration(hertz), 0.0
	for range 10 * hertz {
		for owed += share * float64(r.Rate()) * step.Seconds(); owed > 0; owed -= size + 12 {
			data := binary.AppendVarint(nil, r.now.UnixNano())
			if err := r.Forward(r.now, world.Message{Data: append(data, make([]byte, size-len(data))...), Delivery: world.Unsequenced}); err != nil {
				r.t.Fatal(err)
			}
		}
		r.leadDue = true
		r.Schedule(make([]world.Update, 500), Round{Start: r.now, Period: step})
		r.run(step)
	}
	for _, m := range r.sent {
		if made, _ := binary.Varint(m.Data); m.Channel == messageChannel && time.Duration(made) >= settle {
			longest = max(longest, m.at.Sub(time.Unix(0, made)))
		}
	}
	return longest
}

func TestUnreliableCallsThatFitTheRateDoNotWaitBehindState(t *testing.T) {
	for _, pacing := range []Pacing{PacingEven, PacingTick} {
		for _, rate := range []int{34_000, 64_000, 220_000} {
			for _, hertz := range []int{20, 60} {
				for _, share := range []float64{0.05, 0.4, 0.7} {
					r := newRig(t, rate, true).configure("", Settings{Rate: rate, Pacing: pacing})
					r.leadBytes, r.leadShares = 20, true
					name := fmt.Sprintf("%s, %d B/s, %d Hz, calls of %v", pacing, rate, hertz, share)
					if wait := r.callBesideState(hertz, share, 0); wait > 70*ms || r.counters[world.Expired] > 0 {
						t.Errorf("%s: one waited %v, and %d expired", name, wait, r.counters[world.Expired])
					}
				}
			}
		}
	}
}

func TestUnreliableCallsBeyondTheRateStayFreshAndLeaveRoomForState(t *testing.T) {
	for _, share := range []float64{1.2, 3} {
		r := newRig(t, 64_000, true)
		if wait, state := r.callBesideState(30, share, 3*time.Second), r.bytesOn(stateChannel); wait > 110*ms || state < 50_000 {
			t.Errorf("calls of %v: one waited %v, beside %d bytes of state", share, wait, state)
		}
		// Once the flood is over, a burst may take its time again.
		r.run(time.Second)
		expired := r.counters[world.Expired]
		for range 20 {
			r.forward(1000, world.Unsequenced)
		}
		if r.run(time.Second); r.counters[world.Expired] != expired {
			t.Errorf("calls of %v: a later burst lost %d", share, r.counters[world.Expired]-expired)
		}
	}
}
