package memory_test

import (
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/internal/lab/adaptertest"
)

func TestConformance(t *testing.T) {
	for name, c := range map[string]struct {
		link    memory.Link
		virtual bool
	}{
		"RealTime": {memory.Link{Delay: time.Millisecond}, false},
		"Clean":    {memory.Link{}, true},
		"Far":      {memory.Link{Delay: 100 * time.Millisecond}, true},
		"Lossy":    {memory.Link{Delay: 20 * time.Millisecond, Loss: 0.1}, true},
		"Capped":   {memory.Link{Delay: 40 * time.Millisecond, Loss: 0.02, Rate: 256_000}, true},
	} {
		t.Run(name, func(t *testing.T) {
			adaptertest.Run(t, adaptertest.Transport{
				Listen: func(*testing.T) (adapters.Listener, adapters.Dialer) {
					l := memory.Listen(memory.Options{ToListener: c.link, ToDialer: c.link, Seed: 1, Probe: true})
					return l, l.Dial
				},
				MaxMessage: 32 << 20,
				RoundTrip:  2 * c.link.Delay,
				Lossy:      c.link.Loss > 0,
				Probes:     true,
				Virtual:    c.virtual,
			})
		})
	}
}
