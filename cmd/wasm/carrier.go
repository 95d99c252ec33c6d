//go:build js && wasm

package main

import (
	"context"
	"net/netip"
	"sync"

	"snaprelay/adapters"
	"snaprelay/world"
)

// unreliableBytes is the most that the page's framing fits in one datagram.
const unreliableBytes = 1142

// carrier is the page's data channels as an adapters.Conn.
type carrier struct {
	page  page
	hello adapters.Hello
	ready chan struct{}
	over  chan struct{} // closed at the end

	mu       sync.Mutex
	inbox    []world.Message
	ended    error
	reliable uint64
}

func newCarrier(page page) *carrier {
	return &carrier{page: page, ready: make(chan struct{}, 1), over: make(chan struct{})}
}

// dial only notes the hello: the page has already connected with it.
func (c *carrier) dial(_ context.Context, hello adapters.Hello) (adapters.Conn, error) {
	c.hello = hello
	return c, nil
}

func (c *carrier) arrive(m world.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inbox = append(c.inbox, m)
	c.signal()
}

// end leaves the disconnect data with the page, which reports it.
func (c *carrier) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended == nil {
		c.ended = &adapters.Ended{}
		close(c.over)
		c.signal()
	}
}

func (c *carrier) signal() {
	select {
	case c.ready <- struct{}{}:
	default:
	}
}

func (c *carrier) Hello() adapters.Hello    { return c.hello }
func (c *carrier) Remote() netip.AddrPort   { return netip.AddrPort{} }
func (c *carrier) Overhead() world.Overhead { return world.Overhead{Payload: unreliableBytes} }
func (c *carrier) Ready() <-chan struct{}   { return c.ready }

func (c *carrier) Receive(into []world.Message) ([]world.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	into = append(into, c.inbox...)
	c.inbox = nil
	return into, c.ended
}

// Send never finds the buffer full: the page checks for room before it takes a message, and loses a bundle that finds none.
func (c *carrier) Send(m world.Message) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended != nil {
		return c.ended
	}
	if m.Delivery == world.Reliable {
		c.reliable++
	}
	c.page.pass("write", m)
	return nil
}

// Stats takes a message for delivered once the browser has it. Without bundles the envelope
// then holds no piece back, and what waits is all in the page's bufferedAmount.
func (c *carrier) Stats() adapters.Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	return adapters.Stats{Delivered: c.reliable}
}

// Queued returns the bytes that the browser has yet to send, so that bundles do not pile up there.
func (c *carrier) Queued() int { return c.page.call("queued").Int() }

// Flush has nothing to do, because the browser sends at once.
func (c *carrier) Flush() {}

// Close has nothing to do, because the page closes its channels when the session ends.
func (c *carrier) Close(context.Context, uint32) {}
