package operations

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/serve/server"
)

func separating(t *testing.T, host adapters.Listener) *rig {
	t.Helper()
	r := relayTo(t, fmt.Sprintf("{address: '127.0.0.1:%d', separate_addresses: true}", host.Addr().Port()), "")
	r.host = host
	return r
}

func (p player) seenAt() netip.Addr { return p.host.Remote().Addr() }

func TestTheHostSeesEachAddressAtAStableSourceOfItsOwn(t *testing.T) {
	t.Parallel()
	ann, bob := from(t, "127.0.0.2"), from(t, "127.0.0.3")
	for _, bound := range []string{anyPort, "0.0.0.0:0"} {
		r := separating(t, hostOn(t, bound))
		seen := map[netip.Addr]bool{}
		players := []player{r.joinWith(conf.ENet, ann), r.joinWith(conf.ENet, bob), r.join(conf.WebRTC)}
		for i, p := range players {
			p.expectServed()
			if source := p.seenAt(); seen[source] || !source.IsLoopback() || netip.MustParsePrefix("127.0.0.0/16").Contains(source) {
				t.Errorf("the host sees player %d at %v, beside %v", i+1, source, seen)
			}
			seen[p.seenAt()] = true
			r.awaitLog("player joined", fmt.Sprintf(`"remote":"%v"`, r.Players()[i].Remote), fmt.Sprintf(`"source":"%v"`, p.seenAt()))
		}
		again, restarted := r.joinWith(conf.Steam, ann), separating(t, r.host).joinWith(conf.ENet, ann)
		if want := players[0].seenAt(); again.seenAt() != want || restarted.seenAt() != want {
			t.Errorf("one address is seen at %v, on another listener at %v, and through a new relay at %v", want, again.seenAt(), restarted.seenAt())
		}
	}
}

func TestABanByAddressHitsOnePlayerOnlyWithSeparateAddresses(t *testing.T) {
	t.Parallel()
	cheat, honest := from(t, "127.0.0.2"), from(t, "127.0.0.3")
	for r, honestIsHit := range map[*rig]bool{separating(t, hostOn(t, anyPort)): false, start(t, ""): true} {
		caught := r.joinWith(conf.ENet, cheat)
		banned := caught.seenAt()
		// hit is the host's ban: it disconnects whoever it sees at that address.
		hit := func(p player) bool {
			if p.seenAt() == banned {
				p.host.leave(patience)
				p.client.awaitEnd()
				return true
			}
			p.expectServed()
			return false
		}
		if !hit(caught) || !hit(r.joinWith(conf.ENet, cheat)) || hit(r.joinWith(conf.ENet, honest)) != honestIsHit {
			t.Errorf("with separate addresses %v, the ban of %v hit the wrong players", r.Config().SeparateAddresses, banned)
		}
	}
}

func TestTwoAddressesWithOneSourceAreServedAndNamed(t *testing.T) {
	t.Parallel()
	// The first such pair from 127.0.0.2 upward.
	first, second := from(t, "127.0.11.177"), from(t, "127.0.15.5")
	r := separating(t, hostOn(t, anyPort))
	a, b := r.joinWith(conf.ENet, first), r.joinWith(conf.ENet, second)
	a.expectServed()
	b.expectServed()
	if a.seenAt() != b.seenAt() {
		t.Fatalf("the sources are %v and %v: the mapping has changed, which voids every host's bans", a.seenAt(), b.seenAt())
	}
	r.awaitLog("share one source", first.Source.String(), second.Source.String(), a.seenAt().String())
}

func TestEveryTransportCarriesIPv6ToAnIPv6Host(t *testing.T) {
	t.Parallel()
	onEveryTransport(t, func(t *testing.T, transport string) {
		r := &rig{t: t, host: hostOn(t, "[::1]:0")}
		cfg, err := conf.Parse("rig.yaml", fmt.Appendf(nil, "upstream: {address: '%s'}\nlisten: [{transport: %s, address: '[::1]:0'}]", r.host.Addr(), transport))
		must(t, err)
		r.Server, err = server.Start(cfg, zerolog.New(&r.log))
		must(t, err)
		t.Cleanup(r.stop)
		r.join(transport).expectServed()
		if remote := r.Players()[0].Remote; remote.Addr() != netip.IPv6Loopback() {
			t.Errorf("the player is at %v", remote)
		}
	})
}
