//go:build js && wasm

package main

import (
	"context"
	"errors"
	"sync"

	"snaprelay/adapters"
	"snaprelay/cmd/wasm/internal/outbox"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/world"
)

// session is one connection.
type session struct {
	page    page
	carrier *carrier
	leaving chan uint32 // the page's disconnect data

	// A timer may wake run in the middle of a call from the page.
	mu      sync.Mutex
	outbox  *outbox.Outbox // nil unless the page may send
	bundled bool
}

func newSession(page page) *session {
	return &session{page: page, carrier: newCarrier(page), leaving: make(chan uint32, 1)}
}

// run has no time limits: the page keeps them, and ends the carrier when it gives up.
func (s *session) run(hello adapters.Hello, maxMessage int) {
	conn, welcome, err := tunnel.Dial(context.Background(), s.carrier.dial, hello, maxMessage)
	if err != nil {
		s.page.call("ended", reasonOf(err))
		return
	}
	game, err := rebuild.Wrap(conn, welcome, func(err error) { s.page.call("dropped", err.Error()) })
	if err == nil {
		s.outbox, s.bundled = outbox.New(game), conn.Bundles()
		s.page.call("joined", rebuild.TakesDivisors(welcome))
		var data uint32
		if data, err = s.play(game); err == nil {
			conn.Close(context.Background(), data)
			s.page.call("close", data)
			<-s.carrier.over
			s.page.call("ended", "")
			return
		}
	}
	// Bundles would otherwise go on resending, and their timer would keep this instance alive.
	s.carrier.end()
	if errors.Is(err, rebuild.ErrGameLeftOut) {
		s.page.call("lacksGame")
		return
	}
	s.page.call("ended", reasonOf(err))
}

// play returns at the connection's end, or with the page's disconnect data once its last message is on its way.
func (s *session) play(game adapters.Conn) (data uint32, err error) {
	var messages []world.Message
	for leaving := false; ; {
		s.mu.Lock()
		messages, err = game.Receive(messages[:0])
		s.outbox.Flush()
		done := err != nil || leaving && s.outbox.Empty()
		if done {
			s.outbox = nil
		}
		ready := game.Ready()
		s.mu.Unlock()
		for _, m := range messages {
			s.page.pass("deliver", m)
		}
		if done {
			return data, err
		}
		select {
		case <-ready:
		case data = <-s.leaving:
			leaving = true
		}
	}
}

// withOutbox makes a call for the page, which gets the zero value if it is too late.
func withOutbox[T any](s *session, f func(*outbox.Outbox) T) (result T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outbox != nil {
		result = f(s.outbox)
	}
	return result
}

// mode makes a message reliable if no ENet datagram would hold it. Without bundles the page's framing does that.
func (s *session) mode(size int, delivery world.Delivery) world.Delivery {
	const largestENetDatagram = 4096
	if s.bundled && size > largestENetDatagram {
		return world.Reliable
	}
	return delivery
}

func (s *session) hasRoom(size int, delivery world.Delivery) bool {
	return withOutbox(s, func(o *outbox.Outbox) bool { return o.HasRoom(size, s.mode(size, delivery)) })
}

func (s *session) send(m world.Message) bool {
	m.Delivery = s.mode(len(m.Data), m.Delivery)
	return withOutbox(s, func(o *outbox.Outbox) bool { return o.Send(m) })
}

// reasonOf is empty when there is nothing to add to what the page knows of the carrier's end.
func reasonOf(err error) string {
	ended, ok := errors.AsType[*adapters.Ended](err)
	switch {
	case !ok:
		return err.Error()
	case ended.Cause != nil:
		return ended.Cause.Error()
	}
	return ""
}
