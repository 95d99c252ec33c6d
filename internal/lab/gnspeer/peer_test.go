package gnspeer

import (
	"testing"

	"snaprelay/world"
)

func TestTwoPeersTalk(t *testing.T) {
	host := Start(t)
	client := Join(t, host.Listen())
	client.Send(0, world.Message{Data: []byte("hello"), Channel: 7})
	if m := host.AwaitMessages(1)[0]; string(m.Data) != "hello" || m.Channel != 7 || m.Delivery != world.Reliable {
		t.Errorf("the host received %+v", m)
	}
	host.Do("close 0 1234 the match is over")
	if e := client.Await("disconnect", 0); e.Text != "1234 the match is over" {
		t.Errorf("the client was told %q", e.Text)
	}
}
