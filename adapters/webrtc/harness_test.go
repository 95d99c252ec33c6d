package webrtc_test

import (
	"bytes"
	"context"
	"sync"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

// patience bounds every wait; it is no claim about speed.
const patience = time.Minute

var hello = adapters.Hello{Data: 7, Channels: 2}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func listen(t testing.TB, o webrtc.Options) adapters.Listener {
	t.Helper()
	listener := must(webrtc.Listen("127.0.0.1:0", o))(t)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func urlOf(listener adapters.Listener) string { return "http://" + listener.Addr().String() }

func proxyTo(t testing.TB, listener adapters.Listener, link netem.Link) *netem.Proxy {
	t.Helper()
	proxy := must(netem.NewProxy(listener.Addr(), link, link, 1))(t)
	t.Cleanup(proxy.Close)
	return proxy
}

// owned closes a connection when the test ends.
func owned(t testing.TB, conn adapters.Conn) adapters.Conn {
	t.Cleanup(func() { conn.Close(t.Context(), 0) })
	return conn
}

func connect(t testing.TB, listener adapters.Listener, dial adapters.Dialer) (client, server adapters.Conn) {
	t.Helper()
	client = owned(t, must(dial(patient(t), hello))(t))
	return client, owned(t, must(listener.Accept(patient(t)))(t))
}

// receive waits for count messages, or for the end.
func receive(t testing.TB, conn adapters.Conn, count int) (messages []world.Message, err error) {
	t.Helper()
	for ctx := patient(t); len(messages) < count && err == nil; messages, err = conn.Receive(messages) {
		select {
		case <-conn.Ready():
		case <-ctx.Done():
			t.Fatalf("gave up with %d of %d messages", len(messages), count)
		}
	}
	return messages, err
}

func send(t testing.TB, conn adapters.Conn, messages ...world.Message) {
	t.Helper()
	for _, m := range messages {
		if err := conn.Send(m); err != nil {
			t.Fatal(err)
		}
	}
	conn.Flush()
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for ctx := patient(t); !done(); time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
