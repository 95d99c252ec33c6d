package gns

import (
	"testing"
	"time"

	"snaprelay/adapters"
	_ "snaprelay/adapters/gns/system"
	"snaprelay/adapters/link"
	"snaprelay/internal/lab/adaptertest"
	"snaprelay/internal/lab/gnspeer"
	"snaprelay/internal/lab/netem"
)

// rate is one that even a busy machine can send. See the limits in docs/gns.md.
const rate = 768 << 10

func TestMain(m *testing.M) {
	gnspeer.Enter()
	m.Run()
}

func endpoint(address string, sendRate int) link.Endpoint {
	e := link.Default()
	e.Transport, e.Address, e.Steam.SendRate = link.GNS, address, sendRate
	return e
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestConformance(t *testing.T) {
	gnspeer.Require(t)
	for name, path := range map[string]netem.Link{"Clean": {}, "Lossy": {Delay: 3 * time.Millisecond, Loss: 0.03}} {
		t.Run(name, func(t *testing.T) {
			adaptertest.Run(t, adaptertest.Transport{
				Listen: func(t *testing.T) (adapters.Listener, adapters.Dialer) {
					e, o := endpoint("127.0.0.1:0", rate), link.Options{ToRelay: true}
					listener := must(listen(e, o))
					if e.Address = listener.Addr().String(); path.Loss > 0 {
						proxy := must(netem.NewProxy(listener.Addr(), path, path, 1))
						t.Cleanup(proxy.Close)
						o.Via = proxy.Addr()
					}
					return listener, dialer(e, o)
				},
				MaxMessage:    largestMessage - longestHeader,
				RoundTrip:     2 * path.Delay,
				Lossy:         path.Loss > 0,
				UnflushedRate: rate,
			})
		})
	}
}
