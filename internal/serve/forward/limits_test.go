package forward

import (
	"net/netip"
	"testing"
	"time"
)

var epoch = time.Unix(1000, 0)

// during offers something every 100 µs, and counts how often it is taken.
func during(length time.Duration, offer func(now time.Time, i int) bool) (taken int) {
	const step = 100 * time.Microsecond
	for i := range int(length / step) {
		if offer(epoch.Add(time.Duration(i)*step), i) {
			taken++
		}
	}
	return taken
}

func expectAbout(t *testing.T, what string, got, most int) {
	t.Helper()
	if got > most || got < most*95/100 {
		t.Errorf("%s: %d, want just under %d", what, got, most)
	}
}

func numbered(i int) netip.Addr {
	return netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)})
}

func TestAGreedySlash64IsHeldToItsRateAndCostsOthersNothing(t *testing.T) {
	l := newLimits()
	taken := during(10*time.Second, func(now time.Time, i int) bool {
		if i%1000 == 0 && !l.admitQuery(now, numbered(1)) {
			t.Errorf("a modest sender was refused at %v", now.Sub(epoch))
		}
		return l.admitQuery(now, netip.AddrFrom16([16]byte{0: 0x20, 1: 1, 14: byte(i >> 8), 15: byte(i)}))
	})
	expectAbout(t, "queries", taken, queryBurstPerAddress+10*queriesPerAddress)
}

func TestManyAddressesAreBoundedInRateAndMemory(t *testing.T) {
	l, most, answers := newLimits(), 0, 0
	taken := during(10*time.Second, func(now time.Time, i int) bool {
		most = max(most, len(l.addresses))
		admitted := l.admitQuery(now, numbered(i))
		if admitted && l.admitAnswer(now, numbered(i), 1000-headerBytes, new(0)) {
			answers++
		}
		return admitted
	})
	expectAbout(t, "queries", taken, 11*queriesInAll)
	expectAbout(t, "bytes of answers", 1000*answers, 11*giftInAll)
	if most > 2*queriesInAll {
		t.Errorf("%d addresses were remembered", most)
	}
}

func TestAnswersAreBoundedByWhatWasSentAndTheAllowance(t *testing.T) {
	for _, size := range []int{0, 100, 1400} {
		l, earned := newLimits(), earnings(4000)
		taken := during(5*time.Second, func(now time.Time, _ int) bool { return l.admitAnswer(now, numbered(1), size, &earned) })
		expectAbout(t, "bytes", taken*(size+headerBytes), 3*(4000+headerBytes)+giftBurstPerAddress+5*giftPerAddress)
	}
}
