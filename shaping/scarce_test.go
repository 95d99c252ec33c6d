package shaping

import (
	"testing"

	"snaprelay/world"
)

func TestARateThatPaysForOnePacketInARoundTakesOneDatagram(t *testing.T) {
	const rounds = 200
	for _, shares := range []bool{false, true} {
		for _, rate := range []int{6000, 10_000, 20_000} {
			r := newRig(t, rate, true)
			r.leadShares = shares
			r.saturate(rounds, func() { r.forward(20, world.Reliable) })
			if got := r.wire / 10; got > rate*103/100 || got < rate*95/100 {
				t.Errorf("%d B/s left at a rate of %d", got, rate)
			}
			if r.datagrams > rounds*11/10 || r.bytesOn(messageChannel) < 20*(rounds-1) {
				t.Errorf("at %d B/s, %d rounds took %d datagrams, with %d bytes of messages", rate, rounds, r.datagrams, r.bytesOn(messageChannel))
			}
		}
	}
}
