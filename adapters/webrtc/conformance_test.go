package webrtc_test

import (
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc"
	"snaprelay/internal/lab/adaptertest"
	"snaprelay/internal/lab/netem"
)

func TestConformance(t *testing.T) {
	for name, link := range map[string]netem.Link{
		"Clean": {},
		"Lossy": {Delay: 3 * time.Millisecond, Loss: 0.03},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && link.Loss > 0 {
				t.Skip("it waits for resends")
			}
			adaptertest.Run(t, adaptertest.Transport{
				Listen: func(t *testing.T) (adapters.Listener, adapters.Dialer) {
					options := webrtc.Options{Probe: link.Loss > 0, HandshakeTimeout: patience}
					listener := listen(t, options)
					if link != (netem.Link{}) {
						options.Via = proxyTo(t, listener, link).Addr()
					}
					return listener, webrtc.Dialer(urlOf(listener), options)
				},
				MaxMessage: 32 << 20,
				RoundTrip:  2 * link.Delay,
				Lossy:      link.Loss > 0,
			})
		})
	}
}
