package inspect

import (
	"bytes"
	"context"
	"errors"
	"net/netip"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/world"
)

// station is a program at one end of a player's link.
type station interface {
	// offer gives it a message from the game at its end.
	offer(world.Message)
	// turn does what can be done now, and returns when more is due, or zero for never.
	turn(now time.Time) (time.Time, error)
	// received returns what a player's game got in the last turn.
	received() []world.Message
	close()
}

// stock is the game's own host or client.
type stock struct {
	conn               adapters.Conn
	flushesEachMessage bool
	waiting, arrived   []world.Message
}

func (s *stock) offer(m world.Message)     { s.waiting = append(s.waiting, m) }
func (s *stock) received() []world.Message { return s.arrived }
func (s *stock) close()                    {}

func (s *stock) turn(time.Time) (_ time.Time, err error) {
	for len(s.waiting) > 0 && !errors.Is(s.conn.Send(s.waiting[0]), adapters.ErrFull) {
		if s.waiting = s.waiting[1:]; s.flushesEachMessage {
			s.conn.Flush()
		}
	}
	s.conn.Flush()
	s.arrived, err = s.conn.Receive(s.arrived[:0])
	return time.Time{}, err
}

// relayed is the game behind a relay, or behind relay connect.
type relayed struct {
	loop pipeline.Stepper
	game *loopback
}

func (r relayed) offer(m world.Message)                 { r.game.inbox = append(r.game.inbox, m) }
func (r relayed) turn(now time.Time) (time.Time, error) { return r.loop.Turn(now) }
func (r relayed) received() []world.Message             { return r.game.take() }
func (r relayed) close()                                { r.loop.Close() }

// tunnelled is a station whose end of the link is the envelope.
type tunnelled struct {
	station
	conn *tunnel.Conn
}

func (t tunnelled) turn(now time.Time) (time.Time, error) {
	t.conn.Step()
	wake, err := t.station.turn(now)
	if due := now.Add(min(t.conn.Idle(), settling)); wake.IsZero() || due.Before(wake) {
		wake = due
	}
	return wake, err
}

// loopback is a connection to a game on the same machine, which costs nothing and takes no time.
type loopback struct {
	hello         adapters.Hello
	inbox, outbox []world.Message
	keeps         bool // what it is sent, until that is taken
	delivered     uint64
}

func (l *loopback) Hello() adapters.Hello         { return l.hello }
func (l *loopback) Remote() netip.AddrPort        { return netip.AddrPort{} }
func (l *loopback) Ready() <-chan struct{}        { return nil }
func (l *loopback) Close(context.Context, uint32) {}
func (l *loopback) Flush()                        {}
func (l *loopback) Overhead() world.Overhead      { return stockOverhead }
func (l *loopback) Stats() adapters.Stats         { return adapters.Stats{Delivered: l.delivered} }

func (l *loopback) Receive(into []world.Message) ([]world.Message, error) {
	into = append(into, l.inbox...)
	l.inbox = nil
	return into, nil
}

func (l *loopback) take() (sent []world.Message) {
	sent, l.outbox = l.outbox, nil
	return sent
}

func (l *loopback) Send(m world.Message) error {
	if l.keeps {
		m.Data = bytes.Clone(m.Data)
		l.outbox = append(l.outbox, m)
	}
	if m.Delivery == world.Reliable {
		l.delivered++
	}
	return nil
}

var stockOverhead = enet.Overhead(1400, false)
