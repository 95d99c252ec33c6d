package enet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"snaprelay/adapters"
	"snaprelay/world"
)

const patience = 30 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	return ctx
}

func expired() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listening(t testing.TB, o Options) adapters.Listener {
	t.Helper()
	l, err := Listen("127.0.0.1:0", o)
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	return l
}

func dialing(t testing.TB, address string, o Options) adapters.Conn {
	t.Helper()
	c, err := Dialer(address, o)(patient(t), adapters.Hello{Data: 0xfeedface, Channels: 255})
	must(t, err)
	t.Cleanup(func() { c.Close(expired(), 0) })
	return c
}

func accepted(t testing.TB, l adapters.Listener) adapters.Conn {
	t.Helper()
	c, err := l.Accept(patient(t))
	must(t, err)
	t.Cleanup(func() { c.Close(expired(), 0) })
	return c
}

func pair(t testing.TB, serverOptions, clientOptions Options) (server, client adapters.Conn) {
	t.Helper()
	l := listening(t, serverOptions)
	client = dialing(t, l.Addr().String(), clientOptions)
	return accepted(t, l), client
}

func send(t testing.TB, c adapters.Conn, messages ...world.Message) {
	t.Helper()
	for _, m := range messages {
		must(t, c.Send(m))
	}
	c.Flush()
}

// collect receives until it has n messages or the connection ends.
func collect(t testing.TB, c adapters.Conn, n int) (got []world.Message, ended *adapters.Ended) {
	t.Helper()
	for deadline := time.After(patience); ; {
		var err error
		if got, err = c.Receive(got); errors.As(err, &ended) || len(got) >= n {
			return got, ended
		}
		select {
		case <-c.Ready():
		case <-deadline:
			t.Fatalf("still waiting after %d messages", len(got))
		}
	}
}

func receive(t testing.TB, c adapters.Conn, n int) []world.Message {
	t.Helper()
	got, ended := collect(t, c, n)
	if len(got) != n {
		t.Fatalf("got %d messages, want %d (ended: %v)", len(got), n, ended)
	}
	return got
}

func untilEnded(t testing.TB, c adapters.Conn) ([]world.Message, *adapters.Ended) {
	t.Helper()
	return collect(t, c, 1<<30)
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func numbered(n, size int, delivery world.Delivery) world.Message {
	data := bytes.Repeat([]byte{byte(n)}, size)
	binary.BigEndian.PutUint32(data, uint32(n))
	return world.Message{Data: data, Delivery: delivery}
}

func wantInOrder(t testing.TB, got []world.Message, n int) {
	t.Helper()
	if len(got) != n {
		t.Fatalf("got %d messages, want %d", len(got), n)
	}
	for i, m := range got {
		if !bytes.Equal(m.Data, numbered(i, len(m.Data), m.Delivery).Data) {
			t.Fatalf("message %d is number %d, or damaged", i, binary.BigEndian.Uint32(m.Data))
		}
	}
}

func wantError(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v, want one with %q", err, words)
	}
}

type logBook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBook) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBook) count(words string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Count(b.text.String(), words)
}
