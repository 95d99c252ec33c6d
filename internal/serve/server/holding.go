package server

import (
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/serve/quota"
)

const greetingPoll = 50 * time.Millisecond

// Queues returns what waits over all players, against limits.total_queue_bytes.
func (s *Server) Queues() quota.Stats { return s.quota.Stats() }

// weighGreeting counts what a carrier holds while it has no loop yet, until stop is called.
func (v *visit) weighGreeting(carrier adapters.Conn) (stop func()) {
	var watching sync.WaitGroup
	done := make(chan struct{})
	watching.Go(func() {
		ticker := time.NewTicker(greetingPoll)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				v.account.Hold(carrier.Stats().Holding.Receiving)
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		watching.Wait()
	}
}
