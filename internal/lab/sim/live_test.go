package sim

import (
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
)

func TestLiveSceneStaysLivelyAndNeverJumps(t *testing.T) {
	l := newLive(Scene{Props: 60, Players: 3, Seed: 1})
	for minute := range 10 {
		moving := 0
		for range Ticks(time.Minute) {
			l.advance()
			for i, body := range l.frame(l.tick) {
				p := body.Position
				if jump := p.Distance(l.frame(l.tick - 1)[i].Position); jump > 0.2 || max(p[0], -p[0], p[2], -p[2]) > l.half+0.5 {
					t.Fatalf("at tick %d, body %d went %g m to %v", l.tick, i, jump, p)
				}
				if body.Moving() {
					moving++
				}
			}
		}
		if mean := moving / Ticks(time.Minute); mean < 15 {
			t.Errorf("in minute %d, %d bodies moved on average", minute, mean)
		}
	}
}

func TestClientOfALiveHostShowsItsMoment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener := memory.Listen(memory.Options{})
		defer listener.Close()
		host := StartLiveHost(listener, Scene{Props: 20, Players: 3, Seed: 1}, 2)
		defer host.Close()
		conn, err := listener.Dial(t.Context(), adapters.Hello{Channels: Channels})
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context(), 0)
		client := NewClient()
		time.Sleep(5 * time.Second)
		messages, _ := conn.Receive(nil)
		for _, m := range messages {
			client.Handle(m.Data)
		}

		view, bodies := host.Moment(time.Now().Add(-DisplayDelay))
		if bodies[0] == nil || bodies[1] != nil {
			t.Errorf("the client's player is %v, and the one that nobody has joined as is %v", bodies[0], bodies[1])
		}
		for i := 2; i < len(bodies); i++ {
			if shown, _ := client.Shown(host.Opening.ID(i), view); shown.Position.Distance(bodies[i].Position) > 0.001 {
				t.Errorf("body %d is shown at %v, and was at %v", i, shown.Position, bodies[i].Position)
			}
		}
		if first, second := client.TakeLog(), client.TakeLog(); len(first.Corrections) == 0 || len(second.Corrections)+len(second.Events) > 0 {
			t.Errorf("the log had %d corrections, and after it was taken: %+v", len(first.Corrections), second)
		}
	})
}
