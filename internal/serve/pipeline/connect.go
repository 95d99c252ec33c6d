package pipeline

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/shaping"
	"snaprelay/world"
)

// messageCost makes empty messages count toward the limits on bytes too.
const messageCost = 64

var (
	errUnreachable = errors.New("cannot reach the")
	errKicked      = errors.New("the relay's operator has disconnected this player")
)

// connect opens the player's own connection to the host, and returns what the player sent meanwhile.
func (p *Player) connect(ctx context.Context) ([]world.Message, error) {
	limits := p.options.Limits
	ctx, cancel := context.WithTimeout(ctx, limits.ConnectTimeout)
	dialErr := ErrPanic // unless Dial returns
	dialed := make(chan struct{})
	go func(hello adapters.Hello) {
		defer close(dialed)
		Contain(p.options.Log, func() {
			if conn, err := p.options.Dial(ctx, hello); err != nil {
				dialErr = fmt.Errorf("upstream link: %w %s: %w", errUnreachable, p.host.name, err)
			} else {
				p.host.conn, dialErr = conn, nil
			}
		})
	}(p.client.conn.Hello())
	defer func() {
		cancel()
		<-dialed
	}()

	var early []world.Message
	bytes := 0
	keep := func(_ time.Time, m world.Message) error {
		if bytes += len(m.Data) + messageCost; bytes > limits.EarlyBytes {
			return fmt.Errorf("the player sent more than %d bytes before the host answered (limits.early_bytes)", limits.EarlyBytes)
		}
		early = append(early, m)
		return nil
	}
	for p.client.ended == nil {
		select {
		case <-dialed:
			return early, dialErr
		case <-p.client.conn.Ready():
			if err := p.receive(&p.client, time.Time{}, keep); err != nil {
				return nil, err
			}
		}
	}
	<-dialed // the host is still owed the player's last messages
	return early, dialErr
}

// explain tells a player why the connection is about to end, if the player's end can be told.
func (p *Player) explain(reason string) {
	if conn, ok := p.client.conn.(*tunnel.Conn); ok {
		conn.Explain(reason)
	}
}

// publicReason leaves out the addresses and settings that the log may name.
func publicReason(err error) string {
	switch {
	case errors.Is(err, errUnreachable):
		return "the game host is not answering"
	case errors.Is(err, shaping.ErrOverflow):
		return "the connection is too slow for the game's messages"
	}
	return "the connection passed one of the relay's limits, or failed; the relay's log has the cause"
}

// close ends both connections, each with the other's disconnect data. In an
// orderly close, the messages that still wait go first.
func (p *Player) close(ctx context.Context, orderly bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), p.options.Limits.CloseTimeout)
	defer cancel()
	log := p.options.Log
	if p.state != nil {
		Contain(log, func() { p.state.close(p.client.shaper) })
	}
	var closing sync.WaitGroup
	for _, pair := range [][2]*side{{&p.host, &p.client}, {&p.client, &p.host}} {
		s, other := pair[0], pair[1]
		if s.conn == nil {
			continue
		}
		Contain(log, func() {
			if orderly && s.ended == nil && !s.drain(ctx) {
				log.Warn().Int("bytes", s.shaper.Waiting()).Msgf("the last messages could not be sent to the %s", s.name)
			}
		})
		var data uint32
		if other.ended != nil {
			data = other.ended.Data
		}
		closing.Go(func() { Contain(log, func() { s.conn.Close(ctx, data) }) })
	}
	closing.Wait()
}

// drain reports whether every waiting message was given to the transport before ctx ended.
func (s *side) drain(ctx context.Context) bool {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		wake, err := s.shaper.Pump(time.Now())
		if err != nil || s.shaper.Waiting() == 0 {
			return err == nil
		}
		if _, err := s.conn.Receive(nil); err != nil {
			return false
		}
		setTimer(timer, wake)
		select {
		case <-s.conn.Ready():
		case <-timer.C:
		case <-ctx.Done():
			return false
		}
	}
}
