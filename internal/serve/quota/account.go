package quota

import (
	"context"
	"sync/atomic"
)

// Account is one connection's part of a quota. One goroutine at a time uses it.
type Account struct {
	quota    *Quota
	end      context.CancelCauseFunc
	held     atomic.Int64
	evicted  atomic.Bool
	reserved int64
	slowed   bool
}

// Hold notes all that the connection holds now.
func (a *Account) Hold(bytes int) {
	q, held := a.quota, int64(bytes/grain*grain)
	change := held - a.held.Load()
	if change == 0 {
		return
	}
	a.held.Store(held)
	total, limit := q.total.Add(change), q.limit.Load()
	if change > 0 && limit > 0 && total-q.leaving.Load() > limit || a.evicted.Load() {
		q.shed()
	}
}

// Allows reports whether a backlog may grow. It may while it is less than what is left of half the limit, so the largest
// stop first, and together they settle below that half. The other half is for what arrives while senders slow down.
func (a *Account) Allows(backlog int) bool {
	q, limit := a.quota, a.quota.limit.Load()
	return limit == 0 || int64(backlog) <= min(keepingUp, limit/16) || int64(backlog) <= limit/2-q.total.Load()-q.reserved.Load()
}

// Reserve reports whether there is room for the rest of a large message, and keeps that room until it is called with less.
// None of a message can leave before it is whole, so if all came at once, all could be stuck half way.
func (a *Account) Reserve(bytes int) bool {
	q, wanted := a.quota, int64(bytes)
	more := wanted - a.reserved
	if more == 0 {
		return true
	}
	reserved, total, limit := q.reserved.Add(more), q.total.Load(), q.limit.Load()
	// Large messages leave room for small ones, and for what trickles in while others wait. One at a time may take more.
	fits := total+reserved <= limit-limit/4-min(wanted, limit/8)
	alone := reserved == wanted && (total+wanted <= limit-limit/8 || total-a.held.Load() <= limit/2)
	if more > 0 && limit > 0 && !fits && !alone {
		q.reserved.Add(-more)
		return false
	}
	a.reserved = wanted
	return true
}

// NoteSlowed says whether one of the connection's senders is being slowed, for Stats.
func (a *Account) NoteSlowed(slowed bool) {
	switch {
	case slowed && !a.slowed:
		a.quota.slowed.Add(1)
	case a.slowed && !slowed:
		a.quota.slowed.Add(-1)
	}
	a.slowed = slowed
}

// Close gives back all that the account holds, and ends its context.
func (a *Account) Close() {
	a.Hold(0)
	a.Reserve(0)
	a.NoteSlowed(false)
	a.end(nil)
	a.quota.mu.Lock()
	defer a.quota.mu.Unlock()
	delete(a.quota.accounts, a)
}
