package steam

import (
	"math"
	"time"
)

const (
	// maxSaved is the balance at which an idle connection stops earning, in bytes.
	maxSaved = 1248
	// longestUpkeep bounds the debt that acknowledgements and resends can run up. Steam
	// paces them, but the inner transport does not, and they must not starve the buffer.
	longestUpkeep = 100 * time.Millisecond
)

// tokens is Steam's rate rule: a packet may leave whenever the balance is not
// negative, and is then charged in full.
type tokens struct {
	rate    float64 // bytes a second
	balance float64
	at      time.Time
	upkeep  uint64 // the inner transport's count, as far as it is charged
	awaited bool   // a packet waits for nothing else, so a late wake-up may catch up
}

func (t *tokens) earn(now time.Time, upkeep uint64) {
	t.balance += t.rate * now.Sub(t.at).Seconds()
	t.at = now
	if !t.awaited {
		t.chargeUpkeep(upkeep)
		t.balance = min(t.balance, maxSaved)
	}
}

func (t *tokens) spend(packet int, upkeep uint64) {
	t.balance -= float64(packet)
	t.chargeUpkeep(upkeep)
}

func (t *tokens) chargeUpkeep(upkeep uint64) {
	floor := min(t.balance, -packetHeader-packetRoom-t.rate*longestUpkeep.Seconds())
	t.balance = max(t.balance-float64(upkeep-t.upkeep), floor)
	t.upkeep = upkeep
}

// waitBehind returns when a packet could leave that has this many bytes ahead of it.
func (t *tokens) waitBehind(bytes int) time.Duration {
	return time.Duration(math.Ceil(max(float64(bytes)-t.balance, 0) / t.rate * float64(time.Second)))
}
