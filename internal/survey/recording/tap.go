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
		t := &tapped{Conn: conn, writer: w, started: started, player: players.Add(1)}
		t.add(Entry{Kind: Joined, Hello: conn.Hello()})
		return t, nil
	}
}

type tapped struct {
	adapters.Conn
	writer  *Writer
	started time.Time
	player  uint32
	left    bool
}

func (t *tapped) add(e Entry) {
	if t.left {
		return
	}
	e.Player, e.At = t.player, time.Since(t.started)
	t.left = e.Kind == HostLeft || e.Kind == PlayerLeft
	t.writer.Add(e)
}

func (t *tapped) Receive(into []world.Message) ([]world.Message, error) {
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
