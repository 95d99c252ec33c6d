package enet_test

import (
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/adapters/link"
	"snaprelay/internal/lab/adaptertest"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/lab/selfsigned"
)

func TestConformance(t *testing.T) {
	files := selfsigned.For(t, "game.test")
	dtls := link.TLS{CertFile: files.Cert, KeyFile: files.Key, On: true, Fingerprint: files.Fingerprint}
	for name, c := range map[string]struct {
		options enet.Options
		link    netem.Link
	}{
		"DTLS":                {options: enet.Options{TLS: dtls}},
		"LossyDTLS":           {enet.Options{TLS: dtls, HoldThrottle: true, Probe: true}, netem.Link{Delay: 3 * time.Millisecond, Loss: 0.03}},
		"Stock":               {},
		"CompressedAndSummed": {options: enet.Options{Compression: "range", Checksum: true, MTU: 1200, Probe: true}},
		"Lossy":               {enet.Options{HoldThrottle: true, Probe: true}, netem.Link{Delay: 3 * time.Millisecond, Loss: 0.03}},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && c.link.Loss > 0 {
				t.Skip("it waits for resends")
			}
			adaptertest.Run(t, adaptertest.Transport{
				OwnMTU: true,
				Listen: func(t *testing.T) (adapters.Listener, adapters.Dialer) {
					listener, err := enet.Listen("127.0.0.1:0", c.options)
					if err != nil {
						t.Fatal(err)
					}
					address := listener.Addr()
					if c.link != (netem.Link{}) {
						proxy, err := netem.NewProxy(address, c.link, c.link, 1)
						if err != nil {
							t.Fatal(err)
						}
						t.Cleanup(proxy.Close)
						address = proxy.Addr()
					}
					return listener, enet.Dialer(address.String(), c.options)
				},
				MaxMessage: 32 << 20,
				RoundTrip:  2 * c.link.Delay,
				Lossy:      c.link.Loss > 0,
				Probes:     c.options.Probe,
			})
		})
	}
}
