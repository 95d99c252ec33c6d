package integration

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// peer is a host's or a client's end of a connection. It keeps what arrives, and is safe for concurrent use.
type peer struct {
	t     testing.TB
	hello adapters.Hello
	leave func(timeout time.Duration, data uint32)

	mu       sync.Mutex
	conn     adapters.Conn
	inbox    []world.Message
	observer func(world.Message)
	ended    *adapters.Ended
}

func newPeer(t testing.TB, conn adapters.Conn) *peer {
	p := &peer{t: t, conn: conn, hello: conn.Hello()}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-conn.Ready():
				p.receive()
			case <-stop:
				return
			}
		}
	}()
	var once sync.Once
	p.leave = func(timeout time.Duration, data uint32) {
		once.Do(func() {
			close(stop)
			<-stopped
			ctx, cancel := context.WithTimeout(context.Background(), timeout)
			defer cancel()
			p.mu.Lock()
			defer p.mu.Unlock()
			conn.Close(ctx, data)
		})
	}
	t.Cleanup(func() { p.leave(time.Second, 0) })
	return p
}

func (p *peer) receive() {
	p.mu.Lock()
	defer p.mu.Unlock()
	messages, err := p.conn.Receive(nil)
	for _, m := range messages {
		if p.observer != nil {
			p.observer(m)
		}
	}
	p.inbox = append(p.inbox, messages...)
	errors.As(err, &p.ended)
}

// observe shows each message to f as it arrives. f must not call the peer.
func (p *peer) observe(f func(world.Message)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.observer = f
}

// send waits while the transport is full. An ended connection shows in end, so it is no error here.
func (p *peer) send(messages ...world.Message) {
	for _, m := range messages {
		err := p.offer(m)
		for errors.Is(err, adapters.ErrFull) && p.t.Context().Err() == nil {
			time.Sleep(time.Millisecond)
			err = p.offer(m)
		}
		if errors.Is(err, adapters.ErrUnsendable) {
			p.t.Errorf("cannot send %s", describe(m))
		}
	}
}

func (p *peer) offer(m world.Message) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.conn.Flush()
	return p.conn.Send(m)
}

func (p *peer) stats() adapters.Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.conn.Stats()
}

func (p *peer) received() []world.Message {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clip(p.inbox)
}

func (p *peer) receivedOn(channel uint8) []world.Message {
	return where(p.received(), func(m world.Message) bool { return m.Channel == channel })
}

// end returns how the other side ended the connection, or nil.
func (p *peer) end() *adapters.Ended {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ended
}

func (p *peer) awaitEnd() {
	p.t.Helper()
	await(p.t, "the connection ends", func() bool { return p.end() != nil })
}

// expectGoodbye waits for an orderly disconnect with the given data.
func (p *peer) expectGoodbye(data uint32) {
	p.t.Helper()
	p.awaitEnd()
	if ended := p.end(); ended.Cause != nil || ended.Data != data {
		p.t.Errorf("%v, want a disconnect with data %d", ended, data)
	}
}

// expect waits for exactly these messages, in this order.
func (p *peer) expect(want ...world.Message) {
	p.t.Helper()
	awaitWithin(p.t, transferPatience, fmt.Sprintf("%d messages arrive", len(want)), func() bool { return len(p.received()) >= len(want) || p.end() != nil })
	expectSame(p.t, p.received(), want)
}

// expectAmong waits for one message, whatever else arrives.
func (p *peer) expectAmong(want world.Message) {
	p.t.Helper()
	await(p.t, describe(want)+" arrives", func() bool {
		return slices.ContainsFunc(p.received(), func(m world.Message) bool { return same(m, want) })
	})
}

func same(a, b world.Message) bool {
	return a.Channel == b.Channel && a.Delivery == b.Delivery && a.StaysUnreliable == b.StaysUnreliable && bytes.Equal(a.Data, b.Data)
}

func expectSame(t testing.TB, got, want []world.Message) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if !same(got[i], want[i]) {
			t.Fatalf("message %d is %s, want %s", i, describe(got[i]), describe(want[i]))
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%d messages arrived, want %d", len(got), len(want))
	}
}

func describe(m world.Message) string {
	return fmt.Sprintf("{%d bytes from %.12x, channel %d, delivery %d, stays unreliable %v}",
		len(m.Data), m.Data, m.Channel, m.Delivery, m.StaysUnreliable)
}

func reliable(data []byte) world.Message { return world.Message{Data: data} }

func unreliable(data []byte) world.Message {
	return world.Message{Data: data, Channel: 1, Delivery: world.Sequenced}
}

// numbered returns size bytes, at least 6, that differ for each n. To Tessera they are a game's Custom message.
func numbered(n, size int) []byte {
	unit := binary.LittleEndian.AppendUint32([]byte{6, 10}, uint32(n))
	return bytes.Repeat(unit, size/len(unit)+1)[:size]
}

// series returns n numbered reliable messages, which take the sizes in turn.
func series(n int, sizes ...int) []world.Message {
	messages := make([]world.Message, n)
	for i := range messages {
		messages[i] = reliable(numbered(i, sizes[i%len(sizes)]))
	}
	return messages
}

func where[T any](all []T, keep func(T) bool) (kept []T) {
	for _, x := range all {
		if keep(x) {
			kept = append(kept, x)
		}
	}
	return kept
}
