package enet_test

import (
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/world"
)

func TestARehearsalCountsAMessageAndItsAcknowledgement(t *testing.T) {
	const roundTrip = 80 * time.Millisecond
	stock := enet.Part{Stock: true}
	r, err := enet.Rehearse(adapters.Hello{Data: 7, Channels: 2}, roundTrip, stock, stock)
	if err != nil {
		t.Fatal(err)
	}
	runFor := func(span time.Duration) (up, down int64) {
		wasUp, wasDown := r.Sent()
		end := r.Now() + span
		for r.Due() <= end {
			r.Advance(r.Due())
		}
		r.Advance(end)
		up, down = r.Sent()
		return up - wasUp, down - wasDown
	}
	runFor(2 * roundTrip)
	caller, listener := r.Ends()
	before, _ := r.Sent()
	if err := caller.Send(world.Message{Data: make([]byte, 100), Channel: 1}); err != nil {
		t.Fatal(err)
	}
	caller.Flush()
	after, _ := r.Sent()
	_, down := runFor(roundTrip)
	got, err := listener.Receive(nil)
	if after-before != 28+4+6+100 || down != 28+2+8 || len(got) != 1 || err != nil || caller.Stats().Delivered != 1 || listener.Hello().Data != 7 {
		t.Errorf("%d bytes up and %d down; received %v, %v", after-before, down, got, err)
	}
	// Each end pings half a second after the last answer, and answers the other's pings.
	if up, _ := runFor(100 * (500*time.Millisecond + roundTrip)); up < 99*(36+38) || up > 101*(36+38) {
		t.Errorf("an idle end sent %d bytes", up)
	}
}

func TestARehearsalRefusesWhatCannotConnect(t *testing.T) {
	if _, err := enet.Rehearse(adapters.Hello{}, time.Millisecond, enet.Part{}, enet.Part{}); err == nil {
		t.Error("it has no channels")
	}
	if _, err := enet.Rehearse(adapters.Hello{Channels: 1}, time.Millisecond, enet.Part{Options: enet.Options{Checksum: true}}, enet.Part{}); err == nil {
		t.Error("only one end has a checksum")
	}
}
