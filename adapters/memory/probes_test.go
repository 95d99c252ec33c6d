package memory_test

import (
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/world"
)

func TestProbesShowLossAndDelay(t *testing.T) {
	bubble(t, memory.Options{ToListener: far, Probe: true}, func(p pair) {
		for _, link := range []memory.Link{{}, broken, broken, far} {
			p.SetLinks(far, link)
			p.flush(world.Message{Data: make([]byte, 1200), Delivery: world.Sequenced})
			time.Sleep(adapters.ProbeInterval)
		}
		time.Sleep(2 * far.Delay)
		stats := p.from.Stats()
		if want := (adapters.Probes{Sent: 4, Answered: 2, Lost: 2, Latest: 2 * far.Delay}); stats.Probes != want {
			t.Errorf("%+v, want %+v", stats.Probes, want)
		}
		const ping, datagram = 4, 28 + 4 + 8 + 1200 + 4
		if _, wire := p.Offered(); stats.Upkeep != 4*ping || wire != 4*datagram {
			t.Errorf("upkeep %d and %d on the wire, want each probe once, in its message's datagram", stats.Upkeep, wire)
		}
	})
}

func TestUnreadMessagesAreDroppedAndCounted(t *testing.T) {
	bubble(t, memory.Options{}, func(p pair) {
		const count = 6000
		for range 2 {
			before := p.to.Stats().Discarded
			for range count {
				p.flush(world.Message{Data: make([]byte, 1200), Delivery: world.Sequenced})
			}
			p.flush(world.Message{Data: make([]byte, 1300)})
			got, _ := p.to.Receive(nil)
			dropped := int(p.to.Stats().Discarded - before)
			if dropped == 0 || dropped > count/2 || len(got)+dropped != count+1 || got[len(got)-1].Delivery != world.Reliable {
				t.Fatalf("%d received and %d discarded", len(got), dropped)
			}
		}
	})
}
