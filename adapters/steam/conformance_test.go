package steam_test

import (
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/adapters/memory"
	"snaprelay/adapters/steam"
	"snaprelay/internal/lab/adaptertest"
)

const maxMessage = 512 << 10

func TestConformanceOverENet(t *testing.T) {
	fast := steam.Options{SendRate: 16 << 20}
	adaptertest.Run(t, adaptertest.Transport{
		Listen: func(t *testing.T) (adapters.Listener, adapters.Dialer) {
			inner, err := enet.Listen("127.0.0.1:0", enet.Options{Probe: true, HoldThrottle: true})
			if err != nil {
				t.Fatal(err)
			}
			return steam.Listen(inner, fast), steam.Dialer(enet.Dialer(inner.Addr().String(), enet.Options{}), fast)
		},
		MaxMessage:    maxMessage,
		Probes:        true,
		UnflushedRate: fast.SendRate,
	})
}

func TestConformanceOverMemory(t *testing.T) {
	for name, c := range map[string]struct {
		link        memory.Link
		innerBuffer int
	}{
		"Clean":     {},
		"Lossy":     {link: memory.Link{Delay: 20 * time.Millisecond, Loss: 0.05}},
		"InnerFull": {memory.Link{Delay: 150 * time.Millisecond}, 2000},
	} {
		t.Run(name, func(t *testing.T) {
			adaptertest.Run(t, adaptertest.Transport{
				Listen: func(*testing.T) (adapters.Listener, adapters.Dialer) {
					inner := memory.Listen(memory.Options{ToListener: c.link, ToDialer: c.link, Seed: 1, SendBuffer: c.innerBuffer, Probe: true})
					return steam.Listen(inner, steam.Options{}), steam.Dialer(inner.Dial, steam.Options{})
				},
				MaxMessage: maxMessage,
				RoundTrip:  2 * c.link.Delay,
				Lossy:      c.link.Loss > 0,
				Probes:     true,
				Virtual:    true,
			})
		})
	}
}
