package integration

import (
	"testing"
	"time"

	"snaprelay/adapters/enet"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

func TestASettingsMismatchIsNamedWithItsLink(t *testing.T) {
	t.Parallel()
	for setting, options := range map[string]enet.Options{"compression": {Compression: "range"}, "checksum": {Checksum: true}} {
		t.Run(setting+" on the client only", func(t *testing.T) {
			t.Parallel()
			r := start(t, setup{})
			if conn, err := dial(r.relay.Addrs()[0], options, twoChannels); err == nil {
				newPeer(t, conn)
				t.Error("the client connected")
			}
			r.log.Await(`"link":"player"`, setting+" mismatch")
		})
		t.Run(setting+" on the host only", func(t *testing.T) {
			t.Parallel()
			r := start(t, setup{host: options, config: "limits: {connect_timeout: 3s}"})
			r.expectTurnedAway(r.route)
			r.log.Await("upstream link", setting+" mismatch")
		})
	}
}

func TestTheTwoLinksHaveSettingsOfTheirOwn(t *testing.T) {
	t.Parallel()
	compressed, checked := enet.Options{Compression: "range"}, enet.Options{Checksum: true}
	for name, s := range map[string]setup{
		"compression to the host":   {upstream: "compression: range", host: compressed, listener: "checksum: true", client: checked},
		"compression to the client": {upstream: "checksum: true", host: checked, listener: "compression: range", client: compressed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, messages := start(t, s).join(clean), series(10, 20, 5000)
			p.host.send(messages...)
			p.client.send(messages...)
			p.client.expect(messages...)
			p.host.expect(messages...)
		})
	}
}

func TestAHostThatIsDownIsNamed(t *testing.T) {
	t.Parallel()
	r := start(t, setup{config: "limits: {connect_timeout: 1500ms}"})
	must(t, r.host.Close())
	r.expectTurnedAway(r.route)
	r.log.Await("upstream link", r.host.Addr().String(), "the host is down")
}

func TestASilentHostIsNamedAndServedWhenItReturns(t *testing.T) {
	t.Parallel()
	r := start(t, setup{hostLink: &blackout, config: "limits: {connect_timeout: 1500ms}"})
	r.expectTurnedAway(r.route)
	r.log.Await("upstream link", "no answer")

	r.hostProxy.become(clean)
	expectServed(r.join(clean))
}

// expectServed checks that a new message passes each way.
func expectServed(p player) {
	p.host.t.Helper()
	m := reliable(numbered(len(p.host.received()), 100))
	p.host.send(m)
	p.client.send(m)
	p.client.expectAmong(m)
	p.host.expectAmong(m)
}

// ENet's throttle takes a rise in round-trip time for congestion, and discards unreliable messages.
func TestARiseInDelayLosesNoUpdateUncounted(t *testing.T) {
	t.Parallel()
	const updates = 200
	near, far := netem.Link{Delay: 5 * time.Millisecond}, netem.Link{Delay: 15 * time.Millisecond}
	for name, c := range map[string]struct {
		config           string
		onHostLink, held bool
	}{
		"host link":            {onHostLink: true, held: true, config: "shaping: {rate: 1MB/s}"},
		"shaped client link":   {held: true, config: "shaping: {rate: 1MB/s}"},
		"unshaped client link": {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, setup{config: c.config, hostLink: &near})
			p := r.join(near)
			expectServed(p)
			stepping, highestThrottle := p.link, 0.0
			if c.onHostLink {
				stepping = r.hostProxy
			}
			for n := range updates {
				if n == updates/4 {
					stepping.become(far)
				}
				p.host.send(reliable(numbered(n, 20)), unreliable(numbered(n, 20)))
				p.client.send(reliable(numbered(n, 20)), unreliable(numbered(n, 20)))
				time.Sleep(5 * time.Millisecond)
				highestThrottle = max(highestThrottle, r.downstream().Throttle)
			}
			discarded := func() int { return r.count(world.Throttled) + int(p.host.stats().Discarded+p.client.stats().Discarded) }
			await(t, "every update has arrived or been counted", func() bool {
				return len(p.client.receivedOn(1))+len(p.host.receivedOn(1))+discarded()+r.count(world.Expired) == 2*updates
			})
			if c.held && discarded() > 0 {
				t.Errorf("a throttle that is held open discarded %d updates", discarded())
			}
			if r.count(world.Throttled) > 0 && highestThrottle == 0 {
				t.Errorf("the relay discarded %d updates and never showed its throttle", r.count(world.Throttled))
			}
			t.Logf("%d discarded; the relay's throttle reached %.2f", discarded(), highestThrottle)
		})
	}
}
