package recording

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// Tap returns a dialer to the same host, whose connections are recorded. Times count from started.
func Tap(host adapters.Dialer, w *Writer, started time.Time) adapters.Dialer {
	var players atomic.Uint32
	return func(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
		conn, err := host(ctx, hello)
		if err != nil {
			return nil, err
		}
		t := &tapped{Conn: conn, writer: w, started: started, players: &players}
		if n, ok := adapters.As[adapters.Negotiator](conn); !ok || n.Open() {
			t.join()
		}
		return t, nil
	}
}

type tapped struct {
	adapters.Conn
	writer  *Writer
	started time.Time
	players *atomic.Uint32
	player  uint32 // zero until it has joined
	left    bool
}

// Unwrap lets adapters.As find the host's connection.
func (t *tapped) Unwrap() adapters.Conn { return t.Conn }

// join begins the player's record. A held connection has none until it is used, since it may never be completed.
func (t *tapped) join() {
	if t.player == 0 {
		t.player = t.players.Add(1)
		t.add(Entry{Kind: Joined, Hello: t.Hello()})
	}
}

func (t *tapped) add(e Entry) {
	if t.left || t.player == 0 {
		return
	}
	e.Player, e.At = t.player, time.Since(t.started)
	t.left = e.Kind == HostLeft || e.Kind == PlayerLeft
	t.writer.Add(e)
}

func (t *tapped) Receive(into []world.Message) ([]world.Message, error) {
	t.join()
	all, err := t.Conn.Receive(into)
	for _, m := range all[len(into):] {
		t.add(Entry{Kind: FromHost, Message: m})
	}
	if ended, ok := errors.AsType[*adapters.Ended](err); ok {
		t.add(Entry{Kind: HostLeft, Goodbye: ended.Data})
	}
	return all, err
}

// Send records a message once it is accepted, since a refused one may be offered again.
func (t *tapped) Send(m world.Message) error {
	t.join()
	err := t.Conn.Send(m)
	if err == nil {
		t.add(Entry{Kind: FromPlayer, Message: m})
	}
	return err
}

func (t *tapped) Close(ctx context.Context, data uint32) {
	t.add(Entry{Kind: PlayerLeft, Goodbye: data})
	t.Conn.Close(ctx, data)
}
