package memory

import (
	"slices"
	"testing"
	"time"
)

var epoch = time.Unix(1000, 0)

func TestBurstFillsTheQueueAndTheTailIsDropped(t *testing.T) {
	m := NewModel(Link{Delay: 40 * time.Millisecond, Rate: 100_000, Queue: 25 * time.Millisecond}, 1, 0)
	var arrivals []int64
	for _, sent := range []time.Duration{0, 0, 0, 0, 0, time.Second} {
		if at, ok := m.Carry(1000-HeaderBytes, epoch.Add(sent)); ok {
			arrivals = append(arrivals, at.Sub(epoch).Milliseconds())
		}
	}
	if want := []int64{50, 60, 70, 1050}; !slices.Equal(arrivals, want) {
		t.Errorf("arrivals at %v ms, want %v", arrivals, want)
	}
}

func TestLossFollowsTheSeed(t *testing.T) {
	losses := func(seed, stream uint64) (lost []int) {
		m := NewModel(Link{Loss: 0.02}, seed, stream)
		for i := range 100_000 {
			if _, ok := m.Carry(100, epoch); !ok {
				lost = append(lost, i)
			}
		}
		return lost
	}
	lost := losses(1, 0)
	if len(lost) < 1800 || len(lost) > 2200 {
		t.Errorf("lost %d of 100000 at 2%%", len(lost))
	}
	if !slices.Equal(lost, losses(1, 0)) {
		t.Error("one seed gave two outcomes")
	}
	if slices.Equal(lost, losses(2, 0)) || slices.Equal(lost, losses(1, 1)) {
		t.Error("another seed or stream lost the same datagrams")
	}
}

func TestShorterDelayDoesNotReorder(t *testing.T) {
	m := NewModel(Link{Delay: time.Second}, 1, 0)
	first, _ := m.Carry(10, epoch)
	m.Link = Link{}
	if second, _ := m.Carry(10, epoch); second.Before(first) {
		t.Errorf("overtook by %v", first.Sub(second))
	}
}
