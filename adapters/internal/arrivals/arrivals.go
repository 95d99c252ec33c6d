// Package arrivals is the Accept of a listener that queues its connections.
package arrivals

import (
	"context"
	"net"

	"snaprelay/adapters"
)

// Accept waits for the next connection. Once the listener has closed it gives none, even if some are queued.
func Accept[C adapters.Conn](ctx context.Context, queue <-chan C, closed <-chan struct{}) (adapters.Conn, error) {
	select {
	case <-closed:
		return nil, net.ErrClosed
	default:
	}
	select {
	case c := <-queue:
		return c, nil
	case <-closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
