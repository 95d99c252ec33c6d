package webrtc

import (
	"net/netip"
	"testing"
	"time"

	"github.com/pion/stun/v4"
)

func TestARouteMovesOnlyToAnAddressThatIsUsedAndAnswers(t *testing.T) {
	home, other := netip.MustParseAddrPort("127.0.0.1:1"), netip.MustParseAddrPort("127.0.0.2:2")
	data, now := make([]byte, 60), time.Now()
	data[0] = applicationData
	r := route{challenges: make(chan challenge, 1)}
	r.checked(home, now)
	r.open(home, now)
	answer := func(id transaction) []byte {
		return stun.MustBuild(stun.BindingSuccess, stun.NewTransactionIDSetter(id)).Raw
	}
	expect := func(when string, challenges int, at netip.AddrPort) {
		t.Helper()
		if len(r.challenges) != challenges || r.remote() != at {
			t.Fatalf("%s: %d challenges and the route is to %v, want %d and %v", when, len(r.challenges), r.remote(), challenges, at)
		}
		now = now.Add(time.Second)
	}

	r.hear(data, other, now)
	expect("after data from a stranger", 0, home)
	for range 3 {
		r.hear(data, home, now)
		r.checked(other, now.Add(-time.Millisecond))
		expect("after a check of a spare path", 0, home)
	}
	r.hear(data, other, now)
	r.hear(answer(stun.NewTransactionID()), other, now)
	expect("after data and a wrong answer", 1, home)
	first := <-r.challenges
	r.hear(answer(first.id), other, now)
	expect("after the answer", 0, other)

	r.hear(data, home, now)
	expect("after a straggler", 1, other)
	r.hear(answer((<-r.challenges).id), home, now)
	r.hear(answer(first.id), other, now)
	expect("after a move back, and an old answer", 0, home)

	r.checked(other, now)
	r.checked(other, now.Add(time.Second))
	expect("after checks from there alone", 1, home)

	for port := range uint16(2 * mostSenders) {
		from := netip.AddrPortFrom(other.Addr(), 100+port)
		if admitted, _ := r.hear(answer(transaction{}), from, now); admitted {
			r.checked(from, now)
		}
	}
	if len(r.senders) != mostSenders {
		t.Errorf("%d addresses are remembered, want %d", len(r.senders), mostSenders)
	}
}
