package shaping

import (
	"testing"

	"snaprelay/world"
)

func TestOnlyAShareOfUnreliableMessagesGoesAhead(t *testing.T) {
	const rate, size = 20_000, 200
	r := newRig(t, rate, true)
	if err := r.ForwardAhead(r.now, world.Message{Data: []byte{1}}); err != nil || len(r.sent) != 0 {
		t.Fatalf("a reliable message went ahead (%v)", err)
	}
	for range 20 {
		r.now = r.now.Add(period)
		for range 10 {
			if err := r.ForwardAhead(r.now, world.Message{Data: make([]byte, size), Delivery: world.Sequenced}); err != nil {
				t.Fatal(err)
			}
		}
	}
	if r.wire < rate*4/10 || r.wire > rate*6/10 || r.Waiting() < (200-len(r.sent))*size {
		t.Errorf("in a second, %d bytes went ahead and %d wait", r.wire, r.Waiting())
	}
}
