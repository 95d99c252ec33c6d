package sim

import (
	"testing"

	"snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

func TestExactnessCountsRecordsThatTheHostDidNotHoldAtTheirTick(t *testing.T) {
	part := func(tick uint32, x float32) []byte {
		body := tesserawire.Body{Pose: world.Pose{Position: world.Vec3{x, 0, 0}, Rotation: world.Identity}}
		header := tesserawire.AppendHeader(nil, tesserawire.TypePart, tesserawire.Header{Tick: tick, Interval: Interval}, 1)
		return tesserawire.AppendBody(tesserawire.AppendID(header, 1), tesserawire.Full, &body, false)
	}
	sent := &audit{}
	sent.noteMessage(part(6, 1))
	sent.noteMessage(part(12, 2))
	client := NewClient()
	client.Audit()
	client.Handle(tesserawire.Welcome{Client: 1}.Append(nil))
	for _, message := range [][]byte{
		part(6, 1), part(9, 1), part(12, 2), // as the host had them
		part(3, 1), part(12, 1), part(15, 2.0000002), // too early, outdated, and one bit off
	} {
		client.Handle(message)
	}
	if got := (&Host{guests: []*guest{{audit: sent}}}).Exactness(client); got != (Exactness{Records: 6, Altered: 3}) {
		t.Errorf("got %+v", got)
	}
}
