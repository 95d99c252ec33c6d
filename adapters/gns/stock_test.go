package gns

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/link"
	"snaprelay/internal/lab/gnspeer"
	"snaprelay/world"
)

func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// closedAtEnd closes without waiting, since the test's context has ended by then.
func closedAtEnd(t *testing.T, c adapters.Conn) adapters.Conn {
	t.Cleanup(func() { c.Close(t.Context(), 0) })
	return c
}

func listening(t *testing.T, e link.Endpoint, o link.Options) adapters.Listener {
	gnspeer.Require(t)
	l := must(listen(e, o))
	t.Cleanup(func() { l.Close() })
	return l
}

func dialed(t *testing.T, to netip.AddrPort, sendRate int) adapters.Conn {
	return closedAtEnd(t, must(dialer(endpoint(to.String(), sendRate), link.Options{})(patiently(t), adapters.Hello{Channels: 20})))
}

// receive returns so many messages, or fewer and the end.
func receive(t *testing.T, c adapters.Conn, count int) (got []world.Message, err error) {
	for ctx := patiently(t); len(got) < count && err == nil; {
		select {
		case <-c.Ready():
			got, err = c.Receive(got)
		case <-ctx.Done():
			t.Fatalf("received %d messages of %d", len(got), count)
		}
	}
	return got, err
}

func TestAStockHostSeesAStockClient(t *testing.T) {
	host := gnspeer.Start(t)
	c := dialed(t, host.Listen(), 1<<20)
	if identity := host.Await("request", 0).Text; !strings.HasPrefix(identity, "ip:") {
		t.Errorf("the host is asked by %q", identity)
	}
	for lane := range uint8(lanes) {
		for i, mode := range []world.Delivery{world.Reliable, world.Unsequenced} {
			m, count := world.Message{Data: []byte{lane, 0xff}[:2*i], Channel: lane, Delivery: mode}, 2*int(lane)+i+1
			if err := c.Send(m); err != nil {
				t.Fatal(err)
			}
			c.Flush()
			host.Send(0, m)
			for _, got := range []world.Message{host.AwaitMessages(count)[count-1].Message, must(receive(t, c, 1))[0]} {
				if string(got.Data) != string(m.Data) || got.Channel != lane || got.Delivery != mode {
					t.Fatalf("%+v arrived as %+v", m, got)
				}
			}
		}
	}
	if err := c.Send(world.Message{Channel: lanes}); !errors.Is(err, adapters.ErrUnsendable) || !strings.Contains(err.Error(), "lanes 0 to 7") {
		t.Errorf("sending on a ninth lane: %v", err)
	}
	host.Until("Delivered", func() bool { return c.Stats().Delivered == lanes })
	c.Close(adapters.WithFarewell(patiently(t), "so long"), 2345)
	if told := host.Await("disconnect", 0).Text; told != "2345 so long" {
		t.Errorf("the host was told %q", told)
	}
}

func TestAMessageThatNeverArrivedIsNotDelivered(t *testing.T) {
	host := gnspeer.Start(t)
	c := dialed(t, host.Listen(), 1<<10)
	if err := c.Send(world.Message{Data: make([]byte, 400_000)}); err != nil {
		t.Fatal(err)
	}
	host.Do("close 0 1001 enough")
	if _, err := receive(t, c, 1); err == nil || c.Stats().Delivered != 0 {
		t.Errorf("%d delivered, and the end is %v", c.Stats().Delivered, err)
	}
}

func TestASlowReaderLosesNoReliableMessageAndHoldsLittle(t *testing.T) {
	const size, count = 100_000, 26
	l := listening(t, endpoint("[::1]:0", 1<<20), link.Options{})
	client := gnspeer.Start(t)
	client.SetRate(rate)
	client.Do("set 9 %d\nconnect %v", 2*size*count, l.Addr())
	c := must(l.Accept(patiently(t))).(*conn)
	client.Await("connect", 0)
	for i := range byte(count) {
		client.Send(0, world.Message{Data: append(make([]byte, size), i)})
	}
	unread := func() int {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.unread
	}
	client.Until("the inbox to fill", func() bool { return unread() > mostUnread })
	if time.Sleep(2 * time.Second); unread() > 2*mostUnread+size {
		t.Errorf("%d bytes are waiting", unread())
	}
	for i, m := range must(receive(t, c, count)) {
		if m.Data[size] != byte(i) {
			t.Fatalf("message %d came as number %d", m.Data[size], i)
		}
	}
}

func TestAListenerKeepsItsLimits(t *testing.T) {
	l := listening(t, endpoint("127.0.0.1:0", 1<<20), link.Options{MaxPeers: 1, MaxMessageBytes: 100})
	client := gnspeer.Join(t, l.Addr())
	client.Do("connect %v", l.Addr())
	if told := client.Await("disconnect", 1).Text; !strings.Contains(told, "full") {
		t.Errorf("a second client was told %q", told)
	}
	client.Send(0, world.Message{Data: make([]byte, 101)})
	if _, err := receive(t, must(l.Accept(patiently(t))), 1); err == nil || !strings.Contains(err.Error(), "limit of 100") {
		t.Errorf("after too large a message: %v", err)
	}
	if _, err := listen(endpoint(l.Addr().String(), 1<<20), link.Options{}); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("listening on a port that is taken: %v", err)
	}
}

func TestAnUnsuitableLibraryIsExplained(t *testing.T) {
	gnspeer.Require(t)
	text := filepath.Join(t.TempDir(), "text.so")
	if err := os.WriteFile(text, []byte("no library"), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{text + ".absent": "No such file", text: "cannot load", "libm.so.6": "has no GameNetworkingSockets_Init"} {
		if _, err := load(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
