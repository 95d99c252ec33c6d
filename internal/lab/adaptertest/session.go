package adaptertest

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

const (
	patience      = time.Minute // bounds every wait; it is no claim about speed
	retryInterval = 20 * time.Millisecond
)

var defaultHello = adapters.Hello{Data: 7, Channels: 3}

// session is one case's listener and connections, all driven from the test's goroutine.
type session struct {
	*testing.T
	Transport
	listener adapters.Listener
	dial     adapters.Dialer
}

// end is a connection with what it has reported. It is only asked after Ready,
// so a missing signal fails the case.
type end struct {
	adapters.Conn
	other     *end
	received  []world.Message
	delivered uint64
	ended     *adapters.Ended
	signals   int
	closed    bool
}

func (s *session) context() context.Context {
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	s.Cleanup(cancel)
	return ctx
}

func endedContext() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func (s *session) connect(hello adapters.Hello) (dialing, listening *end) {
	s.Helper()
	dialing, listening = &end{}, &end{}
	dialing.other, listening.other = listening, dialing
	s.Cleanup(func() {
		dialing.close(endedContext(), 0)
		listening.close(endedContext(), 0)
	})
	ctx := s.context()
	accepted := make(chan error)
	go func() {
		conn, err := s.listener.Accept(ctx)
		if err == nil {
			listening.Conn = conn
		}
		accepted <- err
	}()
	conn, err := s.dial(ctx, hello)
	if err == nil {
		dialing.Conn = conn
	}
	if err := errors.Join(err, <-accepted); err != nil {
		s.Fatalf("connecting: %v", err)
	}
	return dialing, listening
}

func (e *end) close(ctx context.Context, data uint32) {
	if e.Conn != nil && !e.closed {
		e.closed = true
		e.Close(ctx, data)
	}
}

func (e *end) ready() <-chan struct{} {
	if e.closed || e.ended != nil {
		return nil
	}
	return e.Ready()
}

func (s *session) collect(e *end) {
	s.Helper()
	e.signals++
	var err error
	if e.received, err = e.Receive(e.received); err != nil && !errors.As(err, &e.ended) {
		s.Fatalf("Receive returned %v, which is no *Ended", err)
	}
	if e.ended != nil {
		return
	}
	delivered := e.Stats().Delivered
	if delivered < e.delivered {
		s.Fatalf("Delivered fell from %d to %d", e.delivered, delivered)
	}
	e.delivered = delivered
}

// serve reads both ends of e's connection until done, or returns false when time is up.
func (s *session) serve(e *end, limit time.Duration, done func() bool) bool {
	s.Helper()
	timeout := time.After(limit)
	for !done() {
		select {
		case <-e.ready():
			s.collect(e)
		case <-e.other.ready():
			s.collect(e.other)
		case <-timeout:
			return false
		}
	}
	return true
}

// await waits for something that Ready announces.
func (s *session) await(e *end, what string, done func() bool) {
	s.Helper()
	if !s.serve(e, patience, done) {
		s.Fatalf("gave up waiting for %s, with %d messages received (ended: %v)", what, len(e.received), e.ended)
	}
}

// retry repeats an attempt at something that may be lost, or that Ready does not announce.
func (s *session) retry(e *end, what string, attempt func(), done func() bool) {
	s.Helper()
	for range patience / retryInterval {
		if attempt(); s.serve(e, retryInterval, done) {
			return
		}
	}
	s.Fatalf("gave up waiting for %s (ended: %v)", what, e.ended)
}

// send waits out ErrFull, and then spoils the buffer that Send should have copied.
func (s *session) send(from *end, m world.Message) {
	s.Helper()
	m.Data = bytes.Clone(m.Data)
	err := from.Send(m)
	for ; errors.Is(err, adapters.ErrFull); err = from.Send(m) {
		from.Flush()
		signals := from.signals
		s.await(from, "Ready after ErrFull", func() bool { return from.signals > signals })
	}
	if err != nil {
		s.Fatalf("sending %d bytes on channel %d: %v", len(m.Data), m.Channel, err)
	}
	clear(m.Data)
}

// exchange sends reliable messages of one channel, and expects exactly those.
func (s *session) exchange(from *end, messages ...world.Message) {
	s.Helper()
	from.other.received = nil
	for _, m := range messages {
		s.send(from, m)
	}
	from.Flush()
	s.expect(from.other, messages)
}

func (s *session) expect(to *end, want []world.Message) {
	s.Helper()
	s.await(to, "the messages", func() bool { return len(to.received) >= len(want) || to.ended != nil })
	if len(to.received) != len(want) {
		s.Fatalf("received %d messages, want %d (ended: %v)", len(to.received), len(want), to.ended)
	}
	for i, m := range to.received {
		s.compare(m, want[i])
	}
}

func (s *session) compare(got, want world.Message) {
	s.Helper()
	if got.Channel != want.Channel || got.Delivery != want.Delivery || !bytes.Equal(got.Data, want.Data) {
		s.Fatalf("received %d bytes %.8x on channel %d in mode %d, want %d bytes %.8x on channel %d in mode %d",
			len(got.Data), got.Data, got.Channel, got.Delivery, len(want.Data), want.Data, want.Channel, want.Delivery)
	}
}

// largest returns size, or the transport's limit if that is less.
func (s *session) largest(size int) int {
	if testing.Short() {
		size = min(size, 200_000)
	}
	if s.MaxMessage > 0 {
		return min(size, s.MaxMessage)
	}
	return size
}

// numbered returns incompressible data that starts with its number, as far as that fits.
func numbered(number, size int) []byte {
	var seed [32]byte
	binary.LittleEndian.PutUint32(seed[:], uint32(number))
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(seed).Read(data)
	copy(data, seed[:4])
	return data
}

func (s *session) numberOf(m world.Message, count int) int {
	s.Helper()
	if len(m.Data) < 4 || binary.LittleEndian.Uint32(m.Data) >= uint32(count) {
		s.Fatalf("received %d bytes %.8x that were never sent", len(m.Data), m.Data)
	}
	return int(binary.LittleEndian.Uint32(m.Data))
}
