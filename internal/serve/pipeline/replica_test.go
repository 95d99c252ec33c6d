package pipeline_test

import (
	"reflect"
	"testing"
	"time"

	"snaprelay/adapters/memory"
	"snaprelay/world"
)

func TestStateWaitsUntilItsSpawnHasArrived(t *testing.T) {
	virtually(t, func(r *rig) {
		r.describe()
		r.join()
		r.front.SetLinks(memory.Link{Delay: 50 * time.Millisecond}, memory.Link{Delay: 50 * time.Millisecond})
		r.send(r.host, spawn(1), snapshot(1, 1, 4))
		if got, _ := r.after(90*time.Millisecond, r.client); len(got) == 0 || got[0].Channel != 0 || len(shown(got)) > 0 {
			r.Errorf("before the spawn is acknowledged, the client got %v", got)
		}
		if got, _ := r.after(time.Second, r.client); shown(got)[1] != 4 {
			r.Errorf("afterwards it sees %v, want the object at 4", shown(got))
		}
	})
}

func TestTheBacklogIsTheNewestStateAndEventsStillFlow(t *testing.T) {
	const objects, ticks = 100, 90
	virtually(t, func(r *rig) {
		r.describe()
		r.options.Shaping.Rate = 16_000
		r.join()
		for id := range uint32(objects) {
			r.send(r.host, spawn(id+1))
		}
		var got []world.Message
		for tick := range ticks {
			r.send(r.host, event(tick, 0), snapshot(uint32(tick+1), objects, float32(tick+1)))
			more, _ := r.after(time.Second/30, r.client)
			got = append(got, more...)
		}
		more, _ := r.after(500*time.Millisecond, r.client)
		events := 0
		for _, m := range append(got, more...) {
			if m.Channel == 2 && int(m.Data[1]) == events {
				events++
			}
		}
		places := shown(more)
		for id := range uint32(objects) {
			if places[id+1] != ticks {
				t.Fatalf("half a second after the last snapshot, object %d is at %v, want %d", id+1, places[id+1], ticks)
			}
		}
		if stats := r.player.Stats(); events != ticks || stats.Counters[world.Superseded] == 0 {
			r.Errorf("%d of %d events came in order, and %d states were superseded", events, ticks, stats.Counters[world.Superseded])
		}
	})
}

func TestAMessageThatDoesNotDecodeIsForwardedAndCounted(t *testing.T) {
	virtually(t, func(r *rig) {
		r.describe()
		r.join()
		cut := snapshot(1, 2, 0)
		cut.Data = cut.Data[:len(cut.Data)-1]
		r.send(r.host, cut)
		if got, _ := r.after(0, r.client); !reflect.DeepEqual(got, []world.Message{cut}) || r.player.Stats().Counters[world.Undecodable] != 1 {
			r.Errorf("the client got %v, and the counters are %v", got, r.player.Stats().Counters)
		}
	})
}
