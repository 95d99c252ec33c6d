package enet

import (
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

func TestTheOtherEndWaitsForAnOwnerWhoUsesTheBrakeAndIsLateToRead(t *testing.T) {
	r, err := Rehearse(adapters.Hello{Channels: 1}, 0, Part{}, Part{})
	if err != nil {
		t.Fatal(err)
	}
	const count, size = 100, 20_000
	from, to := r.Ends()
	to.(adapters.Brake).Slow(false)
	for range count {
		if err := from.Send(world.Message{Data: make([]byte, size)}); err != nil {
			t.Fatal(err)
		}
	}
	from.Flush()
	for got, reads := 0, 0; got < count; reads++ {
		for range 100 {
			r.Advance(r.Now() + time.Millisecond)
		}
		messages, err := to.Receive(nil)
		if got += len(messages); err != nil || len(messages)*size > 2*mostUnread || reads > 10 {
			t.Fatalf("read %d brought %d messages, and %v", reads, len(messages), err)
		}
	}
}
