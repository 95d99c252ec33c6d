package sim

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestEndlessHostKeepsMovingAndSeatsEveryVisit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		trace := Scene{Props: 5, Players: 2, Duration: time.Second, Seed: 1}.Trace()
		_, dial := startHost(t, HostOptions{Trace: trace, Clients: 1, Endless: true})
		for visit := range 5 {
			conn, client := dial(), NewClient()
			time.Sleep(2 * time.Second)
			messages, _ := conn.Receive(nil)
			for _, m := range messages {
				client.Handle(m.Data)
			}
			log := client.Log()
			own := slices.CompactFunc(log.Corrections, func(a, b Correction) bool { return slices.Equal(a.Own, b.Own) })
			if len(own) < 2 || len(log.Events) == 0 {
				t.Errorf("visit %d had %d states of its own player and %d events", visit, len(own), len(log.Events))
			}
			conn.Close(t.Context(), 0)
			time.Sleep(time.Second)
		}
	})
}
