package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"snaprelay/adapters"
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
