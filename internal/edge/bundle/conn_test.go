package bundle

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/internal/edge/lossless"
	"snaprelay/world"
)

// connect returns the two ends of a connection, which are closed with the test.
func connect(t *testing.T, l *memory.Listener) (relay, player *Conn) {
	t.Helper()
	dialed := make(chan adapters.Conn)
	go func() {
		conn, err := l.Dial(t.Context(), adapters.Hello{Channels: 1})
		if err != nil {
			t.Error(err)
		}
		dialed <- conn
	}()
	accepted, err := l.Accept(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	relay, player = Over(accepted, nil, testConfig(true, true)), Over(<-dialed, nil, testConfig(false, true))
	t.Cleanup(func() {
		relay.Close(t.Context(), 0)
		player.Close(t.Context(), 0)
	})
	return relay, player
}

func listen(t *testing.T, link memory.Link, seed uint64) *memory.Listener {
	l := memory.Listen(memory.Options{ToListener: link, ToDialer: link, Seed: seed})
	t.Cleanup(func() { l.Close() })
	return l
}

// await receives until it has so many messages, the connection ends, or a minute has passed.
func await(c *Conn, count int) (got []world.Message, err error) {
	for timeout := time.After(time.Minute); ; {
		if got, err = c.Receive(got); err != nil || len(got) >= count {
			return got, err
		}
		select {
		case <-c.Ready():
		case <-timeout:
			return got, context.DeadlineExceeded
		}
	}
}

func sendAll(t *testing.T, c *Conn, messages ...world.Message) {
	t.Helper()
	for _, m := range messages {
		if err := c.Send(m); err != nil {
			t.Fatal(err)
		}
	}
	c.Flush()
}

func TestADamagedBundleEndsItsConnectionAlone(t *testing.T) {
	for want, datagram := range map[error][]byte{errHeader: {0, 1}, lossless.ErrMalformed: {0xc0, 1, 1, 0, 0xff, 0xff, 0xff}} {
		synctest.Test(t, func(t *testing.T) {
			l := listen(t, memory.Link{Delay: 10 * ms}, 1)
			relay, player := connect(t, l)
			otherRelay, otherPlayer := connect(t, l)
			player.send(datagram)
			var ended *adapters.Ended
			if _, err := await(relay, 1); !errors.As(err, &ended) || !errors.Is(ended.Cause, want) {
				t.Fatalf("it ends with %v, want %v", err, want)
			}
			if err := relay.Carry(world.Message{Data: []byte("why")}); err != nil {
				t.Fatal(err)
			}
			if got, _ := await(player, 1); len(got) != 1 || string(got[0].Data) != "why" {
				t.Errorf("the player gets %v in place of the reason", got)
			}
			sendAll(t, otherPlayer, world.Message{Data: []byte("hello")})
			if _, err := await(otherRelay, 1); err != nil {
				t.Errorf("another connection: %v", err)
			}
		})
	}
}

// The other end closes as soon as it has the last message, so that its acknowledgement is often lost or never sent.
func TestCloseDeliversAndDoesNotWaitOutItsContext(t *testing.T) {
	for seed := range seeds(20, 200) {
		synctest.Test(t, func(t *testing.T) {
			l := listen(t, memory.Link{Delay: 20 * ms, Loss: 0.3}, seed)
			relay, player := connect(t, l)
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			messages, closed := numbered(0, 1000, world.Reliable), make(chan struct{})
			sendAll(t, relay, messages...)
			go func() {
				defer close(closed)
				relay.Close(ctx, 0)
			}()
			got, _ := await(player, len(messages))
			if err := checkOrder(messages, got); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
			if seed%2 == 0 {
				sendAll(t, player, world.Message{Data: []byte("goodbye")})
			}
			player.Close(ctx, 0)
			if <-closed; ctx.Err() != nil {
				t.Errorf("seed %d: closing took the whole context", seed)
			}
		})
	}
}

func TestAnOwnerThatDoesNotReadHoldsUpDecoding(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		relay, player := connect(t, listen(t, memory.Link{Delay: ms}, 1))
		var messages []world.Message
		for tick := range 60 {
			messages = append(messages, world.Message{Data: snapshot(tick, 50_000)})
		}
		sendAll(t, relay, messages...)
		time.Sleep(5 * time.Second)
		first, _ := player.Receive(nil)
		if len(first)*50_000 > mostUnread+2*50_000 {
			t.Errorf("%d messages were decoded ahead", len(first))
		}
		rest, _ := await(player, len(messages)-len(first))
		if err := checkOrder(messages, append(first, rest...)); err != nil {
			t.Error(err)
		}
	})
}
