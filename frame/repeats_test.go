package frame

import (
	"testing"

	"snaprelay/world"
)

func TestARecordWithNoPoseIsShownOnceThoughItsFrameCameLate(t *testing.T) {
	l := newLink(t, settingsFor(world.Deviation{}))
	l.round(world.State{Opaque: []byte("first")})
	late := l.withhold(func() { l.round(world.State{Opaque: []byte("second")}) })
	l.advance(false)
	l.sendLeads() // it overtakes them, and its acknowledgement reports them lost
	for _, frame := range late {
		l.deliver(frame)
	}
	updates := l.updates
	if l.flush(plenty); l.updates != updates+1 || len(l.seen) != 1 {
		t.Errorf("after %d repairs it was shown %d times, want one of each", l.updates-updates, len(l.seen))
	}
}
