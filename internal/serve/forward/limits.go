package forward

import (
	"maps"
	"net/netip"
	"time"

	"golang.org/x/time/rate"

	"snaprelay/adapters"
)

// Drop is why a datagram was not carried.
type Drop string

// The drops.
const (
	QueryRate   Drop = "query_rate"
	AnswerRate  Drop = "answer_rate"
	TooLong     Drop = "too_long"
	Unreachable Drop = "unreachable"
)

const (
	maxDatagram = 4096
	// headerBytes is what UDP and IPv4 add. It counts, or a stream of empty answers would be free.
	headerBytes = 28

	queriesPerAddress, queryBurstPerAddress = 50, 100
	queriesInAll                            = 2000

	// A sender's address may be forged, so it earns only this many times its bytes in answers, as in QUIC.
	amplification = 3
	// But a query of 3 bytes rightly gets a list of players. What is not earned comes from these allowances,
	// in bytes a second. The burst holds Cube 2's answer for 128 players twice.
	giftPerAddress, giftBurstPerAddress = 8_000, 32_000
	giftInAll                           = 256_000
)

// limits decides what may pass. It has no clock and no lock.
type limits struct {
	overall   allowance
	addresses map[netip.Addr]allowance
	sweepAt   int
}

type allowance struct{ queries, gift *rate.Limiter }

func newLimits() limits {
	return limits{
		overall:   allowance{rate.NewLimiter(queriesInAll, queriesInAll), rate.NewLimiter(giftInAll, giftInAll)},
		addresses: map[netip.Addr]allowance{},
	}
}

func (l *limits) admitQuery(now time.Time, from netip.Addr) bool {
	// Asked first, so that a flood of forged addresses adds none to the table.
	return holds(l.overall.queries, now, 1) && takeBoth(now, 1, l.of(now, from).queries, l.overall.queries)
}

// admitAnswer spends what the sender's queries have earned, and then the allowances.
func (l *limits) admitAnswer(now time.Time, to netip.Addr, bytes int, earned *int) bool {
	paid := min(bytes+headerBytes, *earned)
	if owed := bytes + headerBytes - paid; owed > 0 && !takeBoth(now, owed, l.of(now, to).gift, l.overall.gift) {
		return false
	}
	*earned -= paid
	return true
}

func earnings(queryBytes int) int { return amplification * (queryBytes + headerBytes) }

func (l *limits) of(now time.Time, address netip.Addr) allowance {
	address = adapters.Household(address)
	a, known := l.addresses[address]
	if !known {
		l.sweep(now)
		a = allowance{rate.NewLimiter(queriesPerAddress, queryBurstPerAddress), rate.NewLimiter(giftPerAddress, giftBurstPerAddress)}
		l.addresses[address] = a
	}
	return a
}

// sweep forgets the addresses whose allowances are whole again, each time that their number has doubled.
func (l *limits) sweep(now time.Time) {
	if len(l.addresses) < l.sweepAt {
		return
	}
	maps.DeleteFunc(l.addresses, func(_ netip.Addr, a allowance) bool {
		return holds(a.queries, now, queryBurstPerAddress) && holds(a.gift, now, giftBurstPerAddress)
	})
	l.sweepAt = 2*len(l.addresses) + 64
}

func holds(l *rate.Limiter, now time.Time, n int) bool { return l.TokensAt(now) >= float64(n) }

// takeBoth takes from neither unless both have enough, so that one greedy address costs the others nothing.
func takeBoth(now time.Time, n int, own, shared *rate.Limiter) bool {
	return holds(shared, now, n) && own.AllowN(now, n) && shared.AllowN(now, n)
}
