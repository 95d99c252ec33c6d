// Package quota bounds the memory of all the messages that wait in a relay: limits.total_queue_bytes.
//
// Each connection has an account, in which its owner notes what it holds. As the total rises, less backlog is
// allowed before its sender is to be slowed. Past the limit, the largest account is ended. Below it, no lock is taken.
package quota

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// ErrExceeded is why the context of the account that holds most is ended.
var ErrExceeded = errors.New("the relay's queues are full")

const (
	// grain is the step in which accounts are counted, so that a player who keeps up seldom writes to the total.
	grain = 4 << 10
	// keepingUp is a backlog that is allowed whatever the total. It covers the window that ENet has in flight, and the next.
	keepingUp = 256 << 10
)

// Quota is what all accounts share. The zero value has no limit.
type Quota struct {
	limit     atomic.Int64
	total     atomic.Int64
	reserved  atomic.Int64 // for the rest of large messages that are arriving
	leaving   atomic.Int64 // of the total, in accounts that have been ended
	slowed    atomic.Int64
	evictions atomic.Uint64

	mu       sync.Mutex
	accounts map[*Account]struct{}
}

// Stats is a quota's present state.
type Stats struct {
	Bytes, Limit int
	// Slowed counts the accounts whose senders are being slowed, and Evictions those that were ever ended.
	Slowed    int
	Evictions uint64
}

// Stats returns the present figures.
func (q *Quota) Stats() Stats {
	return Stats{Bytes: int(q.total.Load()), Limit: int(q.limit.Load()), Slowed: int(q.slowed.Load()), Evictions: q.evictions.Load()}
}

// SetLimit takes effect at once. Zero is no limit.
func (q *Quota) SetLimit(bytes int) {
	q.limit.Store(int64(bytes))
	q.shed()
}

// Open returns a new account, and a context that ends with ErrExceeded as its cause if the account has to go.
func (q *Quota) Open(ctx context.Context) (context.Context, *Account) {
	a := &Account{quota: q}
	ctx, a.end = context.WithCancelCause(ctx)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.accounts == nil {
		q.accounts = map[*Account]struct{}{}
	}
	q.accounts[a] = struct{}{}
	return ctx, a
}

// Exceeded returns why a context from Open has ended, or nil if that was not for the limit.
func Exceeded(ctx context.Context) error {
	if cause := context.Cause(ctx); errors.Is(cause, ErrExceeded) {
		return cause
	}
	return nil
}

// shed ends the largest accounts until the rest fit. Those that were ended before are about to free what they hold.
func (q *Quota) shed() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for limit := q.limit.Load(); ; {
		var staying, leaving, most int64
		var largest *Account
		for a := range q.accounts {
			held := a.held.Load()
			if a.evicted.Load() {
				leaving += held
			} else if staying += held; held > most {
				most, largest = held, a
			}
		}
		if q.leaving.Store(leaving); limit == 0 || staying <= limit {
			return
		}
		largest.evicted.Store(true)
		q.evictions.Add(1)
		largest.end(fmt.Errorf("%w: more than %d bytes are waiting over all players (limits.total_queue_bytes), and this one holds most, %d", ErrExceeded, limit, most))
	}
}
