package shaping

import (
	"testing"

	"snaprelay/world"
)

func TestDearHeadersAreSpentOnFewDatagrams(t *testing.T) {
	defer func(usual world.Overhead) { overhead = usual }(overhead)
	overhead = world.Overhead{Datagram: 99, Message: 8, Piece: 9, Payload: 1142}
	const rounds = 200
	for _, rate := range []int{16_000, 26_000, 34_000} {
		r := newRig(t, rate, true)
		seen, longest := 0, 0
		r.flushed = func() {
			if r.sent[seen].Channel == leadChannel {
				bytes := 0
				for _, m := range r.sent[seen+1:] {
					bytes += len(m.Data)
				}
				longest = max(longest, bytes)
			}
			seen = len(r.sent)
		}
		r.saturate(rounds, func() { r.forward(20, world.Reliable) })
		if got := r.wire / 10; got > rate*103/100 || got < rate*95/100 {
			t.Errorf("%d B/s left at a rate of %d", got, rate)
		}
		if r.datagrams > rounds*21/10 || r.bytesOn(messageChannel) < 20*(rounds-1) {
			t.Errorf("at %d B/s, %d rounds took %d datagrams, with %d bytes of messages", rate, rounds, r.datagrams, r.bytesOn(messageChannel))
		}
		if allowed := int(float64(rate) * companyTime.Seconds()); longest == 0 || longest > allowed {
			t.Errorf("at %d B/s, up to %d bytes went with a lead, want some and at most %d", rate, longest, allowed)
		}
	}
}
